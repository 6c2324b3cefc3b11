"""Exporting a study's sessions, and importing another recorder's."""

import secrets
from collections import Counter
from pathlib import Path

from hci_collect.analysis.selection import select_sessions
from hci_collect.common.errors import UserError, suggest
from hci_collect.common.files import make_private_folder
from hci_collect.common.outputs import claim_folder
from hci_collect.common.progress import Progress, silent
from hci_collect.common.settings import require_plain_name
from hci_collect.interop import bids, plain_files, shareable, xdf
from hci_collect.store import register
from hci_collect.store.paths import SessionPaths, participant_of
from hci_collect.store.reader import SessionFile
from hci_collect.study import enrolment

FORMATS = {
    "bids": lambda file, out, _: bids.write_bids(file, out),
    "csv": plain_files.write_tables,
    "video": plain_files.write_videos,
    "share": shareable.write_shareable,
}


def export(path: Path, kind: str, out: Path, progress: Progress = silent) -> tuple[int, list[str], list[str]]:
    """Returns how many sessions were written, who was left out and why, and which files are damaged."""
    if (kind := kind.lower()) not in FORMATS:
        raise UserError(f'"{kind}" is not a format. {suggest(kind, FORMATS)}')
    selection = select_sessions(path)
    if out.resolve() in {file.parent.resolve() for file in selection.sessions.values()}:
        raise UserError(f"{out} holds the sessions themselves. Name another folder with --out.")
    labels = Counter(
        bids.label(name).lower() for name in {participant_of(name) for name in selection.sessions}
    )
    if kind == "bids" and (same := [name for name, count in labels.items() if count > 1]):
        raise UserError(
            f'Several participants would be "sub-{same[0]}", as BIDS keeps only letters and digits. '
            "Export them apart."
        )
    claim_folder(out, kind, selection.study)
    written, refusing = {}, set()
    for session in selection.sessions.values():
        with SessionFile(session) as file:
            refusing |= {file.attributes["participant"]} if "sharing" in file.refused_scopes else set()
    for number, (name, session) in enumerate(selection.sessions.items(), 1):
        try:
            with SessionFile(session) as file:
                if file.attributes["participant"] in refusing:
                    selection.exclude(session, "the participant refused sharing")
                    continue
                if kind == "video" and not any(s.header.content == "video" for s in file.streams.values()):
                    selection.exclude(session, "it has no video")
                    continue
                if kind == "share" and (out / f"{name}.h5").exists():
                    _require_shared(out / f"{name}.h5")
                file.verify()
                register.note_copy({name: session}, out, kind)
                FORMATS[kind](file, out, name)
                written[name] = session
        except UserError as error:
            selection.exclude(session, str(error), is_damage=True)
        progress(number / len(selection.sessions))
    if kind == "bids" and written:
        bids.write_overview(out, selection.study)
    return (
        len(written),
        [f"{row['participant']}: {row['reason']}" for row in selection.exclusions],
        selection.damaged,
    )


def _require_shared(path: Path) -> None:
    with SessionFile(path) as existing:
        if not existing.attributes.get("shared"):
            raise UserError(
                f"{path} is a whole session, and is never overwritten. Name another folder with --out."
            )


def import_recording(
    file: Path, out: Path, study: str, participant: str, session: int, markers: str | None
) -> Path:
    require_plain_name("participant", participant)
    require_plain_name("study", study)
    paths = SessionPaths.of(out, study, participant, session)
    make_private_folder(paths.file.parent)
    register.read_register(paths.file.parent).check_name(participant)
    with paths.lock():
        if paths.file.exists() or paths.recording.exists():
            raise UserError(
                f"{paths.file} already exists, and is never overwritten. "
                "Use another --participant or --session."
            )
        attributes = {"study": study, "participant": participant, "session": session}
        attributes |= {"recording_id": secrets.token_hex(16), "software": enrolment.software_versions()}
        xdf.import_xdf(file, paths.file, attributes, markers)
    return paths.file
