"""Finalises the recordings that a crash left behind."""

from collections.abc import Iterator
from pathlib import Path

from hci_collect.common.errors import UserError
from hci_collect.store.finalise import finalise
from hci_collect.store.paths import find_recordings
from hci_collect.store.register import note_copy


def recover(folder: Path, out: Path | None = None) -> Iterator[Path | UserError]:
    """Each session file that was written, or why one was not."""
    if not folder.is_dir():
        raise UserError(f"{folder}: there is no such folder. Name the one that run wrote to.")
    for paths in find_recordings(folder):
        try:
            with paths.lock():
                paths.live.unlink(missing_ok=True)
                if file := finalise(paths, out and out / paths.file.parent.name / paths.file.name):
                    if out:
                        note_copy({paths.file.stem: paths.file}, file.parent, "recovered session")
                    yield file
        except UserError as error:
            yield error
