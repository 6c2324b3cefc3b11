"""Builds a session file, reads it back, and only then puts it in place."""

import bisect
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from hci_collect.common.files import replacing
from hci_collect.store.datasets import storable, write_table
from hci_collect.store.reader import SessionFile
from hci_collect.store.records import (
    FORMAT_VERSION,
    NO_STEP,
    ClockSegment,
    Event,
    Response,
    StepRow,
    StreamHeader,
)
from hci_collect.store.stream_writer import StreamWriter, Stretch

LIBVER = ("v108", "v110")  # What MATLAB's and R's HDF5 can read; 1.8 lifts the size limit on attributes.


@dataclass
class Contents:
    """Everything in a session but its streams. An open end is NaN."""

    attributes: dict[str, Any] = field(default_factory=dict)
    documents: dict[str, str] = field(default_factory=dict)
    steps: list[StepRow] = field(default_factory=list)
    responses: list[Response] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
    segments: list[ClockSegment] = field(default_factory=list)

    @classmethod
    def of(cls, file: SessionFile) -> "Contents":
        tables = [*file.steps], [*file.responses], [*file.events], [*file.segments]
        return cls(dict(file.attributes), file.documents(), *tables)


def write_session(
    path: Path,
    contents: Contents,
    stretches: Iterable[Stretch] = (),
    earlier: SessionFile | None = None,
    revise: Callable[[StreamHeader], StreamHeader | None] = lambda header: header,
) -> None:
    """`earlier` gives the streams to start from, but for those that `revise` turns down. It gets closed."""
    with replacing(path) as draft:
        # Without a chunk cache, a full disk fails the write itself and not some later clean-up.
        with h5py.File(draft, "w", libver=LIBVER, rdcc_nbytes=0) as file:
            streams = _Streams(file.create_group("streams"))
            for name, stream in earlier.streams.items() if earlier else ():
                if header := revise(stream.header):
                    streams.writer(name, header).copy(stream.group)
            for stretch in stretches:
                contents.events += streams.writer(stretch.device, stretch.header).add(stretch)
            streams.close()
            _close_open_ends(contents, file["streams"])
            _write_contents(file, contents)
        if earlier:
            earlier.close()  # Windows cannot replace an open file.
        with SessionFile(draft) as written:
            written.verify()


class _Streams:
    def __init__(self, group: h5py.Group) -> None:
        self._group = group
        self._writers: dict[str, tuple[StreamHeader, StreamWriter]] = {}

    def writer(self, device: str, header: StreamHeader) -> StreamWriter:
        """A device that came back with other channels or another frame size becomes a second stream."""
        name, number = device, 1
        while name in self._writers and self._writers[name][0].shape != header.shape:
            name, number = f"{device}.{number + 1}", number + 1
        if name not in self._writers:
            self._writers[name] = header, StreamWriter(self._group.create_group(name), header)
        return self._writers[name][1]

    def close(self) -> None:
        for _, writer in self._writers.values():
            writer.close()


def _close_open_ends(contents: Contents, streams: h5py.Group) -> None:
    """What a crash left open ends at the last sign of life before the next segment."""
    limits = [segment.start for segment in contents.segments[1:]] + [np.inf]
    for index, (segment, limit) in enumerate(zip(contents.segments, limits, strict=True)):
        if not np.isnan(segment.end):
            continue
        signs = [segment.start, *(event.time for event in contents.events)]
        signs += [time for step in contents.steps for time in (step.start, step.end)]
        for stream in streams.values():
            if before := bisect.bisect_left(stream["time"], limit):
                signs.append(float(stream["time"][before - 1]))
        end = max(time for time in signs if time < limit)
        contents.segments[index] = replace(segment, end=end)
        contents.steps = [
            replace(step, end=end) if np.isnan(step.end) and step.start < limit else step
            for step in contents.steps
        ]


def _write_contents(file: h5py.File, contents: Contents) -> None:
    file.attrs.update(contents.attributes, format_version=FORMAT_VERSION)
    protocol = file.create_group("protocol")
    for name, text in contents.documents.items():
        protocol[name] = storable(text)
    starts = [step.start for step in contents.steps]

    def in_its_step(event: Event) -> Event:
        index = bisect.bisect_right(starts, event.time) - 1
        if event.step_id != NO_STEP or index < 0 or event.time >= contents.steps[index].end:
            return event
        return replace(event, step_id=contents.steps[index].step_id)

    write_table(file, "steps", StepRow, contents.steps)
    write_table(file, "responses", Response, contents.responses)
    write_table(
        file, "events", Event, sorted(map(in_its_step, contents.events), key=lambda event: event.time)
    )
    write_table(file, "clock_segments", ClockSegment, contents.segments)
