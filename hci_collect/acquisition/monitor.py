"""How a stream is doing right now, for alarms, preflight and live display."""

from collections import deque
from dataclasses import dataclass
from typing import Any

import numpy as np

from hci_collect.acquisition.network import now
from hci_collect.store.clocks import PLAUSIBLE_DELAY_S
from hci_collect.store.records import ClockOffset, Samples, StreamHeader, StreamItem

SILENCE_S = 1.8  # With the half-second status round, the alarm comes within 3 s.
RATE_WINDOW_S = 4.0
TRACE_CHANNELS = 4
TRACE_RATE = 100
TRACE_S = 10.0


@dataclass(frozen=True)
class _Batch:
    arrival: float
    last_stamp: float
    total: int


class Monitor:
    def __init__(self, header: StreamHeader, earlier: "Monitor | None" = None) -> None:
        """`earlier` watched the same device before it was opened again."""
        self.header = header
        self.opened = now()
        self.last_arrival: float = earlier.last_arrival if earlier else self.opened
        self.silences: int = earlier.silences if earlier else 0
        self.count = 0
        self.picture: Any = None
        self.trace: deque[tuple[Any, Any]] = deque()  # Thinned times and values of recent batches.
        self._batches: deque[_Batch] = deque()
        self._measured_offset = 0.0

    def see(self, item: StreamItem) -> None:
        if isinstance(item, ClockOffset):
            self._measured_offset = item.offset
        if not isinstance(item, Samples):
            return
        self.silences += bool(self.header.continuous and not self.header.tasks_only and self.is_silent)
        self.count, self.last_arrival = self.count + len(item.stamps), item.arrival
        self._batches.append(_Batch(item.arrival, float(item.stamps[-1]), self.count))
        while len(self._batches) > 2 and self._batches[0].arrival < item.arrival - RATE_WINDOW_S:
            self._batches.popleft()
        if self.header.content == "video":
            self.picture = item.values
        elif self.header.content == "numbers":
            thinned = slice(None, None, max(1, int(self.header.nominal_rate / TRACE_RATE)))
            times = item.stamps[thinned] + (item.arrival - item.stamps[-1])
            self.trace.append((times, item.values[thinned, :TRACE_CHANNELS].copy()))
            while self.trace[0][0][-1] < times[-1] - TRACE_S:
                self.trace.popleft()

    @property
    def silence_limit(self) -> float:
        return max(SILENCE_S, 2.5 / self.header.nominal_rate if self.header.nominal_rate else 0)

    @property
    def is_silent(self) -> bool:
        return now() - self.last_arrival > self.silence_limit

    @property
    def rate(self) -> float:
        batches = list(self._batches)
        span = batches[-1].last_stamp - batches[0].last_stamp if batches else 0
        return (batches[-1].total - batches[0].total) / span if span > 0 else 0.0

    @property
    def clock_error(self) -> float:
        """How far the source's stamps lie behind their arrival, beyond what LSL measured."""
        delays = [batch.arrival - batch.last_stamp for batch in list(self._batches)]
        return min(delays) - self._measured_offset if delays else 0.0

    @property
    def clock_is_sane(self) -> bool:
        return PLAUSIBLE_DELAY_S[0] < self.clock_error < PLAUSIBLE_DELAY_S[1]

    @property
    def clock_offset(self) -> float:
        """Roughly what to add to a stamp to get our clock. Finalising does this properly."""
        if self.header.stamps == "device" or (self.header.stamps == "lsl" and not self.clock_is_sane):
            return self._measured_offset + self.clock_error
        return self._measured_offset

    def recent(self) -> tuple[Any, Any] | None:
        batches = list(self.trace)
        return (
            (np.concatenate([t for t, _ in batches]), np.concatenate([v for _, v in batches]))
            if batches
            else None
        )
