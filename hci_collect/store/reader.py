"""Lazy access to a session file."""

import bisect
import dataclasses
import io
import json
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import h5py
import numpy as np
from numpy.typing import NDArray

from hci_collect.common.errors import UserError
from hci_collect.store.datasets import DatasetFile, checksum, read_table
from hci_collect.store.records import (
    FORMAT_VERSION,
    PLAN,
    ClockSegment,
    Event,
    Floats,
    Integers,
    Response,
    StepRow,
    StreamHeader,
)

if TYPE_CHECKING:
    import pandas as pd

_PARTS = ("steps", "responses", "events", "clock_segments", "streams", "protocol")


def rows_table(rows: Sequence[Any], kind: Any) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame(map(vars, rows), columns=[column.name for column in dataclasses.fields(kind)])


class StoredStream:
    def __init__(self, group: h5py.Group) -> None:
        self.group = group
        self.name: str = group.name.rpartition("/")[2]
        self._time = group["time"]

    def __len__(self) -> int:
        return len(self._time)

    @cached_property
    def header(self) -> StreamHeader:
        return StreamHeader(**json.loads(self.group["header"][()]))

    @cached_property
    def gaps(self) -> Floats:
        """Rows of the last time before and the first time after each gap."""
        gaps: Floats = self.group["gaps"][()]
        return gaps

    @property
    def rate(self) -> float:
        """Measured samples per second, gaps left out."""
        return float(self.group.attrs["measured_rate"])

    @property
    def uncertainty(self) -> float:
        return float(self.group.attrs["time_uncertainty"])

    @property
    def flags(self) -> list[str]:
        return str(self.group.attrs["flags"]).split()

    @cached_property
    def span(self) -> tuple[float, float] | None:
        return (float(self._time[0]), float(self._time[-1])) if len(self) else None

    def unbroken(self, longest_gap: float = -np.inf) -> Floats:
        """Rows of the first and last time between gaps. Gaps up to `longest_gap` are passed over."""
        if not self.span:
            return np.empty((0, 2))
        breaks = self.gaps[self.gaps[:, 1] - self.gaps[:, 0] > longest_gap]
        return np.array([self.span[0], *breaks.ravel(), self.span[1]]).reshape(-1, 2)

    def rows(self, start: float, end: float) -> slice | Integers:
        """The samples whose time is in [start, end)."""
        if not self.group.attrs["in_order"]:
            times = self.times()
            return np.flatnonzero((times >= start) & (times < end))
        return slice(self._first_at(start), self._first_at(end))

    def _first_at(self, time: float) -> int:
        """Reads a few chunks rather than all the times."""
        if not self.span or time <= self.span[0]:
            return 0
        if time > self.span[1]:
            return len(self)
        size = self._time.chunks[0]
        chunk = bisect.bisect_left(range(0, len(self), size), time, key=self._time.__getitem__) - 1
        return int(chunk * size + np.searchsorted(self._time[chunk * size : (chunk + 1) * size], time))

    def times(self, rows: slice | Integers = slice(None)) -> Floats:
        times: Floats = self._time[rows]
        return times

    def values(self, rows: slice | Integers = slice(None)) -> NDArray[Any]:
        if self.header.content == "video":
            raise UserError(f'"{self.name}" is a video. Read its frames instead of its values.')
        data = self.group["data"]
        values: NDArray[Any] = (data.asstr() if self.header.content == "text" else data)[rows]
        return values

    def video(self) -> io.RawIOBase:
        """The MP4, as a file."""
        if self.header.content != "video":
            raise UserError(f'"{self.name}" is not a video. Read its values instead.')
        return DatasetFile(self.group["video"])


class SessionFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        if not path.is_file():
            raise UserError(f"{path}: there is no such file. Check the name and the folder.")
        try:
            self._file = h5py.File(path, "r")
            stored = dict(self._file.attrs)
        except (OSError, RuntimeError, KeyError) as error:
            remedy = "Restore it from a copy." if path.suffix == ".h5" else "Name an .h5 file."
            raise UserError(f"{path}: this is not a readable session ({error}). {remedy}") from None
        self.attributes: dict[str, Any] = {
            k: v.item() if isinstance(v, np.generic) else v for k, v in stored.items()
        }
        version = self.attributes.get("format_version")
        if isinstance(version, int) and version > FORMAT_VERSION:
            self.close()
            raise UserError(
                f"{path}: this session has format version {version}, and this hci-collect reads up to "
                f"{FORMAT_VERSION}. Upgrade hci-collect."
            )
        if version is None or not all(part in self._file for part in _PARTS):
            self.close()
            raise UserError(f"{path}: this HDF5 file is not an hci-collect session. Move it elsewhere.")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._file.close()

    @property
    def is_open(self) -> bool:
        return bool(self._file)

    @property
    def can_resume(self) -> bool:
        """An import or a shared copy has no plan to go on with."""
        return self.attributes["status"] != "complete" and PLAN in self._file["protocol"]

    @cached_property
    def steps(self) -> list[StepRow]:
        return read_table(self._file["steps"], StepRow)

    @cached_property
    def responses(self) -> list[Response]:
        return read_table(self._file["responses"], Response)

    @cached_property
    def events(self) -> list[Event]:
        return read_table(self._file["events"], Event)

    @cached_property
    def segments(self) -> list[ClockSegment]:
        return read_table(self._file["clock_segments"], ClockSegment)

    @cached_property
    def streams(self) -> dict[str, StoredStream]:
        return {name: StoredStream(group) for name, group in self._file["streams"].items()}

    @property
    def refused_scopes(self) -> list[str]:
        asked = (response for response in self.responses if response.item.startswith("scope:"))
        return [response.item.removeprefix("scope:") for response in asked if not response.value]

    @cached_property
    def _pauses(self) -> dict[int, list[float]]:
        edges: dict[int, list[float]] = {}
        for event in self.events:
            if event.kind in ("pause", "continue"):
                edges.setdefault(event.step_id, []).append(event.time)
        return edges

    def active_spans(self, step: StepRow) -> list[tuple[float, float]]:
        """The step's time without its pauses."""
        edges = [step.start, *self._pauses.get(step.step_id, []), step.end]
        return list(zip(edges[::2], edges[1::2], strict=False))

    def documents(self) -> dict[str, str]:
        """The protocol, device file and plan as they were run."""
        return {name: dataset.asstr()[()] for name, dataset in self._file["protocol"].items()}

    def verify(self) -> None:
        """Read everything, and compare it with the checksums of what was recorded."""
        from hci_collect.store.video import count_frames

        try:
            _ = self.steps, self.responses, self.events, self.segments, self.documents()
            for name, stream in self.streams.items():
                for dataset in stream.group.values():
                    if "xxh3" in dataset.attrs and checksum(dataset) != dataset.attrs["xxh3"]:
                        raise ValueError(f"{dataset.name} differs from its checksum")
                if stream.header.content == "video":
                    count = count_frames(stream.video()) if len(stream) else 0
                else:
                    count = len(stream.group["data"])
                if count != len(stream):
                    raise ValueError(f"{name} has {count} samples but {len(stream)} times")
        except (OSError, ValueError, KeyError, RuntimeError) as error:
            raise UserError(f"{self.path}: the file is damaged ({error}). Restore it from a copy.") from None
