"""From journals to the session file. A normal end, a recovery and a resume all come through here."""

import math
import shutil
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from hci_collect.common.errors import UserError
from hci_collect.common.files import make_private_folder
from hci_collect.store import stream_journal
from hci_collect.store.paths import SessionPaths
from hci_collect.store.reader import SessionFile
from hci_collect.store.records import ClockSegment
from hci_collect.store.session_log import LoggedSegment, read_log
from hci_collect.store.stream_writer import Stretch
from hci_collect.store.writer import Contents, write_session

SAME_BOOT_S = 1.0  # The LSL clock and UTC agree this well unless the PC restarted or slept.
UTC_UNCERTAINTY_S = 1.0


def finalise(paths: SessionPaths, target: Path | None = None) -> Path | None:
    """The session file, or None if the recording held nothing. The caller holds the session's lock."""
    target = target or paths.file
    with ExitStack() as stack:
        existing = next((path for path in (target, paths.file) if path.exists()), None)
        earlier = stack.enter_context(SessionFile(existing)) if existing else None
        contents = Contents.of(earlier) if earlier else Contents()
        logs = list(_unmerged_logs(paths.recording, contents))
        if logs:
            stretches: list[Stretch] = []
            for log in logs:
                stretches += _stretches(log.folder, _add_segment(contents, log, target))
            try:
                make_private_folder(target.parent)
                _require_space(
                    target.parent, [*paths.recording.rglob("*.journal"), *filter(None, [existing])]
                )
                write_session(target, contents, stretches, earlier)
            except (OSError, RuntimeError, UserError) as error:
                raise UserError(
                    f"{target} could not be written ({error}). The recording is safe in {paths.recording}. "
                    f'Free some disk space, or name another disk with --out, and run "hci-collect recover".'
                ) from None
    shutil.rmtree(paths.recording)
    return target if logs else existing


def _require_space(folder: Path, sources: list[Path]) -> None:
    if (needed := sum(path.stat().st_size for path in sources) + 1_000_000) > shutil.disk_usage(folder).free:
        raise UserError(f"it needs {needed / 1e6:.0f} MB of free space")


def _unmerged_logs(recording: Path, contents: Contents) -> Iterator[LoggedSegment]:
    merged = {segment.segment for segment in contents.segments}
    for folder in sorted(path for path in recording.iterdir() if path.is_dir() and path.name not in merged):
        if log := read_log(folder):
            yield log
        elif any(folder.glob(f"*{stream_journal.SUFFIX}")):
            raise UserError(
                f"{folder}: the runner's journal is missing or unreadable. Restore it from a copy."
            )


def _add_segment(contents: Contents, log: LoggedSegment, target: Path) -> float:
    """Add a segment's rows in session time, and return its clock at time 0."""
    clock, utc = log.anchor["clock"], log.anchor["utc"]
    started = datetime.fromtimestamp(utc, UTC).isoformat()
    clock_zero, uncertainty = clock, 0.0
    if contents.segments:
        if log.attributes["recording_id"] != contents.attributes["recording_id"]:
            raise UserError(
                f"{target} is another recording than {log.folder.parent}. Name another folder with --out."
            )
        last = contents.segments[-1]
        start = last.start + utc - datetime.fromisoformat(last.started_utc).timestamp()
        clock_zero, uncertainty = last.clock_zero, last.uncertainty
        if abs(clock - clock_zero - start) > SAME_BOOT_S:
            # A clock that was set back must not fold the session onto itself.
            latest = max(
                [
                    last.start,
                    *(t for t in (last.end, *(s.start for s in contents.steps)) if not math.isnan(t)),
                ]
            )
            clock_zero, uncertainty = clock - max(start, latest + 1), uncertainty + UTC_UNCERTAINTY_S
        contents.documents |= {
            name: text for name, text in log.documents.items() if name not in contents.documents
        }
    else:
        contents.attributes = {"started_utc": started, "clock_zero": clock}
        contents.documents = log.documents
    simulated = contents.attributes.get("simulated", False) or log.attributes["simulated"]
    contents.attributes |= {"status": "recovered"} | log.attributes | {"simulated": simulated}
    end = contents.attributes.pop("ended_at", math.nan) - clock_zero
    contents.segments.append(
        ClockSegment(log.folder.name, clock - clock_zero, end, clock_zero, started, uncertainty)
    )
    contents.steps += [
        replace(s, start=s.start - clock_zero, end=s.end - clock_zero) for s in log.steps.values()
    ]
    contents.responses += [replace(response, time=response.time - clock_zero) for response in log.responses]
    contents.events += [replace(event, time=event.time - clock_zero) for event in log.events]
    return clock_zero


def _stretches(folder: Path, clock_zero: float) -> Iterator[Stretch]:
    for path in sorted(folder.glob(f"*{stream_journal.SUFFIX}")):
        if header := stream_journal.read_header(path):
            yield Stretch(
                stream_journal.device_of(path), header, stream_journal.read_items(path, header), clock_zero
            )
