"""Marks the folders that we write results and exports to, so that a withdrawal can find them."""

import json
from collections.abc import Iterator
from pathlib import Path

from hci_collect.common.errors import UserError
from hci_collect.common.files import make_private_folder

MARK = ".hci-collect-output"


def claim_folder(folder: Path, kind: str, study: str = "") -> None:
    if folder.is_file():
        raise UserError(f"{folder} is a file. Name a folder with --out.")
    make_private_folder(folder)
    (folder / MARK).write_text(json.dumps(_marks(folder / MARK) | {kind: study}), encoding="utf-8")


def _marks(file: Path) -> dict[str, str]:
    try:
        return dict(json.loads(file.read_text(encoding="utf-8")))
    except (OSError, ValueError):
        return {}


def claimed_folders(top: Path) -> Iterator[tuple[Path, str, str]]:
    """Each folder with output, the kind of output, and its study."""
    for file in sorted(top.rglob(MARK)):
        yield from ((file.parent, kind, study) for kind, study in _marks(file).items())
