"""LabRecorder's XDF as a session. pyxdf reads the bytes; the alignment is our own."""

import logging
import math
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from hci_collect.common.errors import UserError, suggest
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
    header_of_lsl,
)
from hci_collect.store.stream_writer import Stretch
from hci_collect.store.writer import Contents, write_session

BATCH = 100_000
_EDGES = {"start": r"start(?:ed|s)?|begin|onset", "end": r"end(?:ed|s)?|stop(?:ped)?|offset"}


class _Complaints(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.ERROR)
        self.count = 0

    def emit(self, record: logging.LogRecord) -> None:
        self.count += 1


def _load(path: Path) -> tuple[list[Any], dict[str, Any], bool]:
    import pyxdf

    if not path.is_file():
        raise UserError(f"{path}: there is no such file. Check the name and the folder.")
    logger, complaints = logging.getLogger("pyxdf"), _Complaints()
    logger.addHandler(complaints)
    try:
        streams, header = pyxdf.load_xdf(path, synchronize_clocks=False, dejitter_timestamps=False)
    except Exception as error:  # pyxdf passes on whatever its parsers raise.
        raise UserError(f"{path}: this is not a readable XDF file ({error!r:.120}). Copy it again.") from None
    finally:
        logger.removeHandler(complaints)
    if not streams:
        raise UserError(f"{path}: the file holds no streams. Check that it is the right recording.")
    return streams, header or {}, bool(complaints.count) or not all("footer" in stream for stream in streams)


def _first(node: Any, *path: str) -> Any:
    for name in path:
        node = (node.get(name) or [None])[0] if isinstance(node, dict) else None
    return node


def _stretch(stream: dict[str, Any], name: str) -> Stretch:
    info, stamps = stream["info"], stream["time_stamps"]
    count = int(_first(info, "channel_count"))
    listed = (_first(info, "desc", "channels") or {}).get("channel", [])
    described = [
        [_first(channel, part) or "" for part in ("label", "unit", "type")]
        for channel in [*listed, *[None] * count][:count]
    ]
    dtype = _first(info, "channel_format").replace("double64", "float64").replace("string", "str")
    header = header_of_lsl(_first(info, "type") or "", float(_first(info, "nominal_srate")), dtype, described)
    header = replace(header, source=f"{_first(info, 'name')} on {_first(info, 'hostname')}")
    items: list[Any] = [
        ClockOffset(*pair) for pair in zip(stream["clock_times"], stream["clock_values"], strict=True)
    ]
    items += [
        Samples(stamps[i : i + BATCH], stream["time_series"][i : i + BATCH], math.nan)
        for i in range(0, len(stamps), BATCH)
    ]
    return Stretch(name, header, items, 0.0)


def _aligned(stretch: Stretch, stamps: Floats) -> Floats:
    offsets = [item for item in stretch.items if isinstance(item, ClockOffset)]
    unknown = Arrivals(np.array([len(stamps)]), np.array([math.nan]))
    timing = Timing(stretch.header, len(stamps), lambda first, last: stamps[first:last], unknown, offsets)
    return np.concatenate([np.empty(0), *(window.times for window in align(timing))])


def tasks_from_markers(
    markers: list[tuple[float, str]], last_time: float
) -> Iterator[tuple[str, float, float, str]]:
    """Name, start, end and ending: by pairs like `game_start` and `game_end`, or else marker to marker."""

    def edge(text: str) -> tuple[str, str]:
        for side, words in _EDGES.items():
            if found := re.fullmatch(
                rf"(?i)(?:{words})[\s_:/.-]+(.+)|(.+?)[\s_:/.-]+(?:{words})", text.strip()
            ):
                return side, found[1] or found[2]
        return "", text

    edges = [(time, *edge(text)) for time, text in markers]
    started = {name.lower() for _, side, name in edges if side == "start"}
    if not any(side == "end" and name.lower() in started for _, side, name in edges):
        ends = [time for time, _ in markers[1:]] + [last_time]
        yield from (
            (text, start, end, "end")
            for (start, text), end in zip(markers, ends, strict=False)
            if text.strip()
        )
        return
    running: dict[str, tuple[str, float]] = {}
    for time, side, name in edges:
        if side and name.lower() in running:
            yield *running.pop(name.lower()), time, "end" if side == "end" else "interrupted"
        if side == "start":
            running[name.lower()] = name, time
    yield from ((name, start, last_time, "interrupted") for name, start in running.values())


def import_xdf(path: Path, target: Path, attributes: dict[str, Any], marker_stream: str | None) -> None:
    streams, header, is_cut = _load(path)
    stretches: list[Stretch] = []
    for stream in streams:
        name = plain = re.sub(r"[^\w -]+", "_", _first(stream["info"], "name") or "stream")[:60]
        while name in [stretch.device for stretch in stretches]:
            name = f"{plain}-{len(stretches) + 1}"
        stretches.append(_stretch(stream, name))
    times = {
        stretch.device: _aligned(stretch, stream["time_stamps"])
        for stretch, stream in zip(stretches, streams, strict=True)
    }
    ends = [float(end(own)) for own in times.values() if len(own) for end in (np.min, np.max)] or [0.0]
    zero, duration = min(ends), max(ends) - min(ends)
    sparse = {
        s.device: stream
        for s, stream in zip(stretches, streams, strict=True)
        if not s.header.continuous and len(times[s.device])
    }
    if marker_stream and marker_stream not in sparse:
        raise UserError(
            f'{path}: there is no marker stream "{marker_stream}". {suggest(marker_stream, sparse)}'
        )
    chosen = marker_stream or max(
        sparse, key=lambda n: (isinstance(sparse[n]["time_series"], list), len(times[n])), default=""
    )
    texts = [" ".join(map(str, row)) for row in sparse[chosen]["time_series"]] if chosen else []
    markers = (
        sorted(zip((times[chosen] - zero).tolist(), texts, strict=True), key=lambda m: m[0])
        if chosen
        else [(0.0, "recording")]
    )
    tasks = sorted(tasks_from_markers(markers, duration), key=lambda task: task[1])
    started = _first(header.get("info"), "datetime") or ""
    contents = Contents(
        attributes
        | {
            "status": "recovered" if is_cut else "complete",
            "simulated": False,
            "started_utc": started,
            "clock_zero": zero,
        },
        steps=[
            StepRow(n, "task", name[:200], "", 0, 1, "", "{}", start, end, ending, n, 1)
            for n, (name, start, end, ending) in enumerate(tasks)
        ],
        events=[Event(0.0, NO_STEP, "imported", f"from {path.name}; tasks from {chosen or 'no markers'}")],
        segments=[ClockSegment("import", 0.0, duration, zero, started, 0.0)],
    )
    write_session(target, contents, [replace(stretch, clock_zero=zero) for stretch in stretches])
