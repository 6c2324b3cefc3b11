"""Writes one stream's group from its stretches, in bounded memory."""

import io
import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace

import h5py
import numpy as np

from hci_collect.store import video
from hci_collect.store.align import Aligned, Timing, align
from hci_collect.store.clocks import Arrivals
from hci_collect.store.datasets import (
    BLOCK_BYTES,
    TEXT,
    Appender,
    DatasetFile,
    blocks,
    growing_dataset,
    storable,
)
from hci_collect.store.records import ClockOffset, Event, Samples, StreamHeader, StreamItem


@dataclass(frozen=True)
class Stretch:
    """What one device gave from one opening to its closing."""

    device: str
    header: StreamHeader
    items: Iterable[StreamItem]
    clock_zero: float


class StreamWriter:
    def __init__(self, group: h5py.Group, header: StreamHeader) -> None:
        self._group, self._header = group, header
        self._time = Appender(group, "time", np.float64)
        self._raw_time = Appender(group, "raw_time", np.float64)
        self._offsets: list[tuple[float, float]] = []
        self._gaps: list[tuple[float, float]] = []
        self._flags: set[str] = set()
        self._quality = {"time_uncertainty": 0.0, "jitter": 0.0, "smoothed": False, "in_order": True}
        self._last_time = -np.inf
        self._data: Appender | video.VideoJoiner
        if header.content == "video":
            self._data = video.VideoJoiner(
                io.BufferedWriter(DatasetFile(growing_dataset(group, "video", np.uint8)), BLOCK_BYTES),
                header.frame_size,
            )
        else:
            dtype = TEXT if header.content == "text" else header.dtype
            self._data = Appender(group, "data", dtype, (len(header.channels),))

    def copy(self, earlier: h5py.Group) -> None:
        """Start with what an earlier file of the same session holds."""
        for name, appender in (("time", self._time), ("raw_time", self._raw_time), ("data", self._data)):
            if isinstance(appender, Appender):
                for block in blocks(earlier[name]):
                    appender.append(block)
        if len(earlier["time"]):
            self._last_time = float(earlier["time"][-1])
            if isinstance(self._data, video.VideoJoiner):
                stored = video.packets(DatasetFile(earlier["video"]))
                for (content, is_key), time in zip(stored, earlier["time"][()], strict=True):
                    self._data.add(content, is_key, time)
        self._offsets += earlier["clock_offsets"][()].tolist()
        self._gaps += earlier["gaps"][()].tolist()
        self._flags |= set(earlier.attrs["flags"].split())
        self._quality = {name: earlier.attrs[name].item() for name in self._quality}

    def add(self, stretch: Stretch) -> list[Event]:
        """Append a stretch. Returns the events that the device reported, in session time."""
        first = self._raw_time.count
        events, offsets, ends, arrivals, counters = [], [], [], [], []
        for item in stretch.items:
            if isinstance(item, Event):
                events.append(
                    replace(
                        item, time=item.time - stretch.clock_zero, detail=f"{stretch.device}: {item.detail}"
                    )
                )
            elif isinstance(item, ClockOffset):
                offsets.append(item)
            elif len(item.stamps):
                self._append(item, stretch)
                ends.append(self._raw_time.count - first)
                arrivals.append(item.arrival)
                if stretch.header.counter_modulus and item.marks is not None:
                    counters.append(item.marks.copy())
        self._raw_time.flush()
        self._offsets += [(measured.source_time, measured.offset) for measured in offsets]
        timing = Timing(
            stretch.header,
            self._raw_time.count - first,
            lambda start, stop: self._raw_time.dataset[first + start : first + stop],
            Arrivals(np.array(ends, np.int64), np.array(arrivals)),
            offsets,
            np.concatenate(counters) if counters else None,
        )
        for number, window in enumerate(align(timing)):
            if number == 0 and first and stretch.header.continuous:
                window.gaps.insert(0, 0)  # The device was closed and opened in between.
            self._append_times(window, stretch.clock_zero)
        return events

    def _append(self, samples: Samples, stretch: Stretch) -> None:
        self._raw_time.append(samples.stamps.copy())  # A view would keep its whole record in memory.
        if isinstance(self._data, video.VideoJoiner):
            time = samples.stamps[0] - stretch.clock_zero - stretch.header.latency
            self._data.add(samples.values, samples.marks is not None and bool(samples.marks[0]), time)
        elif self._header.content == "text":
            self._data.append([[storable(text) for text in sample] for sample in samples.values])
        else:
            self._data.append(samples.values)

    def _append_times(self, window: Aligned, clock_zero: float) -> None:
        times = window.times - clock_zero
        if window.smoothed:
            times = np.maximum(times, self._last_time)
        self._gaps += [(times[gap - 1] if gap else self._last_time, times[gap]) for gap in window.gaps]
        self._flags |= window.flags
        quality = self._quality
        quality["time_uncertainty"] = max(quality["time_uncertainty"], window.uncertainty)
        quality["jitter"] = max(quality["jitter"], window.jitter)
        quality["smoothed"] = quality["smoothed"] or window.smoothed
        if times[0] < self._last_time or (np.diff(times) < 0).any():
            quality["in_order"] = False
        self._time.append(times)
        self._last_time = float(times[-1])

    def close(self) -> None:
        for part in (self._time, self._raw_time, self._data):
            part.close()
        group, header, count = self._group, self._header, self._time.count
        gaps = np.array(self._gaps, np.float64).reshape(-1, 2)
        group["gaps"] = gaps
        group["gaps"].attrs["columns"] = ["last_time_before", "first_time_after"]
        group["clock_offsets"] = np.array(self._offsets, np.float64).reshape(-1, 2)
        group["clock_offsets"].attrs["columns"] = ["source_time", "offset"]
        flowing = self._last_time - self._time.dataset[0] - np.diff(gaps).sum() if count else 0.0
        rate = (count - 1 - len(gaps)) / flowing if flowing > 0 else 0.0
        if header.nominal_rate and rate and abs(rate / header.nominal_rate - 1) > 0.1:
            self._flags.add("wrong_rate")
        blank = [""] * len(header.channels)
        described = {
            "kind": header.kind,
            "channel_names": np.array(header.channels, TEXT),
            "units": np.array(header.units or blank, TEXT),
            "channel_kinds": np.array(header.channel_kinds or blank, TEXT),
            "nominal_rate": header.nominal_rate,
            "measured_rate": rate,
        }
        for holder in (group, group.get("data", group)):
            holder.attrs.update(described)
        group.attrs.update(self._quality, flags=" ".join(sorted(self._flags)), latency=header.latency)
        group["header"] = json.dumps(asdict(header))
