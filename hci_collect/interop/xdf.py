"""LabRecorder's XDF as a session. pyxdf reads the bytes; the alignment is our own."""

import logging
import math
import re
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from hci_collect.common.errors import UserError, suggest
from hci_collect.interop.grid import BLOCK_VALUES
from hci_collect.interop.marked_tasks import tasks_from_markers
from hci_collect.store.align import Timing, align
from hci_collect.store.clocks import Arrivals
from hci_collect.store.records import (
    NO_STEP,
    ClockOffset,
    ClockSegment,
    Event,
    Floats,
    Samples,
    StepRow,
    StreamHeader,
    StreamItem,
    header_of_lsl,
)
from hci_collect.store.stream_writer import Stretch
from hci_collect.store.writer import Contents, write_session


class _Complaints(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.ERROR)
        self.count = 0

    def emit(self, record: logging.LogRecord) -> None:
        self.count += 1


class _Spool:
    """Takes signals from pyxdf chunk by chunk, so that they wait on the disk and not in memory."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.problem: OSError | None = None  # pyxdf would take it for damage to the file.

    def keep(self, values: Any, stamps: Floats, stream: Any, number: int) -> tuple[Any, Floats, Any]:
        if "spool" not in stream and not _header(stream["info"]).continuous:
            return values, stamps, stream
        try:
            with stream.setdefault("spool", self._folder / str(number)).open("ab") as file:
                file.write(values.data)
        except OSError as error:
            self.problem = error
        return values[:0].copy(), stamps, stream


def _load(path: Path, scratch: Path) -> tuple[list[Any], dict[str, Any], bool]:
    import pyxdf

    if not path.is_file():
        raise UserError(f"{path}: there is no such file. Check the name and the folder.")
    logger, complaints, spool = logging.getLogger("pyxdf"), _Complaints(), _Spool(scratch)
    logger.addHandler(complaints)
    try:
        streams, header = pyxdf.load_xdf(
            path, on_chunk=spool.keep, synchronize_clocks=False, dejitter_timestamps=False
        )
    except Exception as error:  # pyxdf passes on whatever its parsers raise.
        reason = "a part of it is larger than the memory" if isinstance(error, MemoryError) else error
        raise UserError(
            f"{path}: this is not a readable XDF file ({reason!s:.120}). Copy it again."
        ) from None
    finally:
        logger.removeHandler(complaints)
    if spool.problem:
        raise spool.problem
    if not streams:
        raise UserError(f"{path}: the file holds no streams. Check that it is the right recording.")
    # A stream that was lost has no footer either, so only a file without any was cut off.
    return streams, header or {}, bool(complaints.count) or not any("footer" in stream for stream in streams)


def _first(node: Any, *path: str) -> Any:
    for name in path:
        node = (node.get(name) or [None])[0] if isinstance(node, dict) else None
    return node


def _header(info: dict[str, Any]) -> StreamHeader:
    count = int(_first(info, "channel_count"))
    listed = (_first(info, "desc", "channels") or {}).get("channel", [])
    described = [
        [_first(channel, part) or "" for part in ("label", "unit", "type")]
        for channel in [*listed, *[None] * count][:count]
    ]
    dtype = _first(info, "channel_format").replace("double64", "float64").replace("string", "str")
    header = header_of_lsl(_first(info, "type") or "", float(_first(info, "nominal_srate")), dtype, described)
    return replace(header, source=f"{_first(info, 'name')} on {_first(info, 'hostname')}")


def _offsets(stream: dict[str, Any]) -> list[ClockOffset]:
    return [ClockOffset(*pair) for pair in zip(stream["clock_times"], stream["clock_values"], strict=True)]


def _items(stream: dict[str, Any]) -> Iterator[StreamItem]:
    yield from _offsets(stream)
    header, stamps = _header(stream["info"]), stream["time_stamps"]
    if "spool" not in stream:
        yield Samples(stamps, stream["time_series"], math.nan)
        return
    width = len(header.channels)
    size = BLOCK_VALUES // width
    with stream["spool"].open("rb") as file:
        for first in range(0, len(stamps), size):
            values = np.fromfile(file, header.dtype, size * width).reshape(-1, width)
            yield Samples(stamps[first : first + size], values, math.nan)


def _aligned(stream: dict[str, Any]) -> Floats:
    header, stamps = _header(stream["info"]), stream["time_stamps"]
    unknown = Arrivals(np.array([len(stamps)]), np.array([math.nan]))
    timing = Timing(header, len(stamps), lambda first, last: stamps[first:last], unknown, _offsets(stream))
    return np.concatenate([np.empty(0), *(window.times for window in align(timing))])


def import_xdf(path: Path, target: Path, attributes: dict[str, Any], marker_stream: str | None) -> None:
    # Named like the session, so that a withdrawal finds what a crash leaves.
    with tempfile.TemporaryDirectory(prefix=f".{target.stem}.", dir=target.parent) as scratch:
        listed, header, is_cut = _load(path, Path(scratch))
        streams: dict[str, Any] = {}
        for stream in listed:
            name = re.sub(r"[^\w -]+", "_", _first(stream["info"], "name") or "stream")[:60]
            while name in streams:
                name += f"-{len(streams) + 1}"
            streams[name] = stream
        started = _first(header.get("info"), "datetime") or ""
        contents = _contents(path, streams, started, marker_stream)
        contents.attributes |= attributes | {"status": "recovered" if is_cut else "complete"}
        contents.events += [Event(0.0, NO_STEP, "imported", "the XDF file was cut off or damaged")] * is_cut
        zero = contents.attributes["clock_zero"]
        stretches = [Stretch(name, _header(s["info"]), _items(s), zero) for name, s in streams.items()]
        write_session(target, contents, stretches)


def _contents(path: Path, streams: dict[str, Any], started: str, marker_stream: str | None) -> Contents:
    times = {name: _aligned(stream) for name, stream in streams.items()}
    ends = [float(end(own)) for own in times.values() if len(own) for end in (np.min, np.max)] or [0.0]
    zero, duration = min(ends), max(ends) - min(ends)
    sparse = {n: s for n, s in streams.items() if "spool" not in s and len(times[n])}
    if marker_stream and marker_stream not in sparse:
        raise UserError(
            f'{path}: there is no marker stream "{marker_stream}". {suggest(marker_stream, sparse)}'
        )

    def merit(name: str) -> tuple[bool, bool, int]:
        header = _header(sparse[name]["info"])
        return "marker" in header.kind.lower(), header.content == "text", len(times[name])

    chosen = marker_stream or max(sparse, key=merit, default="")
    origin = f'tasks from the stream "{chosen}"' if chosen else "no markers, so it is one task"
    if others := [name for name in sparse if name != chosen and not marker_stream]:
        origin += f" (--markers can name another: {', '.join(others)})"
    texts = [" ".join(map(str, row)) for row in sparse[chosen]["time_series"]] if chosen else []
    markers = (
        sorted(zip((times[chosen] - zero).tolist(), texts, strict=True), key=lambda m: m[0])
        if chosen
        else [(0.0, "recording")]
    )
    tasks = sorted(tasks_from_markers(markers, duration), key=lambda task: task[1])
    return Contents(
        {"simulated": False, "started_utc": started, "clock_zero": zero},
        steps=[
            StepRow(n, "task", name[:200], "", 0, 1, "", "{}", start, end, ending, n, 1)
            for n, (name, start, end, ending) in enumerate(tasks)
        ],
        events=[Event(0.0, NO_STEP, "imported", f"imported from {path.name}; {origin}")],
        segments=[ClockSegment("import", 0.0, duration, zero, started, 0.0)],
    )
