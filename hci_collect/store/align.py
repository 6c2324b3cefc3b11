"""From a source's stamps to true times on the recording PC's clock, a window at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np

from hci_collect.store import jitter
from hci_collect.store.clocks import Arrivals, fit_clocks, to_our_clock
from hci_collect.store.curves import spread
from hci_collect.store.records import ClockOffset, Floats, Integers, StreamHeader

WINDOW = 600_000  # Samples aligned at once, which bounds the memory.
MARGIN = 150_000  # Seen on both sides of a window, so that a gap at its edge is found.


@dataclass(frozen=True)
class Timing:
    """All that is known about when a stretch of a stream was sampled."""

    header: StreamHeader
    count: int
    read_stamps: Callable[[int, int], Floats]
    arrivals: Arrivals
    offsets: list[ClockOffset]
    counter: Integers | None = None


@dataclass
class Aligned:
    times: Floats
    gaps: list[int] = field(default_factory=list)  # The first sample after each gap, within `times`.
    uncertainty: float = 0.0
    jitter: float = 0.0
    smoothed: bool = False
    flags: set[str] = field(default_factory=set)


def align(timing: Timing) -> Iterator[Aligned]:
    for start in range(0, timing.count, WINDOW):
        low, high = max(0, start - MARGIN), min(timing.count, start + WINDOW + MARGIN)
        window = _align_window(timing, low, high)
        skipped = start - low
        window.times = window.times[skipped : skipped + WINDOW] - timing.header.latency
        window.gaps = [gap - skipped for gap in window.gaps if 0 <= gap - skipped < WINDOW]
        yield window


def _align_window(timing: Timing, low: int, high: int) -> Aligned:
    header = timing.header
    result, resets = Aligned(timing.read_stamps(low, high)), []
    if header.stamps in ("lsl", "device"):
        arrivals = Arrivals(timing.arrivals.ends - low, timing.arrivals.times)
        moved = to_our_clock(result.times, arrivals, fit_clocks(timing.offsets), header.continuous)
        result.times, result.uncertainty, resets = moved.times, moved.uncertainty, moved.resets
        if moved.by_arrival and header.stamps == "lsl":
            result.flags.add("aligned_by_arrival")
    if not header.continuous:
        return result
    if header.content == "numbers":
        counter = None if timing.counter is None else timing.counter[low:high]
        places = jitter.grid_places(result.times, counter, header.counter_modulus)
        if fit := jitter.smooth(
            result.times, places, header.nominal_rate, header.stamps == "arrival", resets
        ):
            result.times, result.gaps, result.jitter, result.smoothed = fit.times, fit.gaps, fit.jitter, True
            result.uncertainty = float(np.hypot(result.uncertainty, fit.uncertainty))
            return result
        if high - low >= jitter.MIN_SAMPLES:
            result.flags.add("irregular")
    result.gaps = jitter.pauses(result.times)
    result.jitter = spread(np.diff(result.times)) / float(np.sqrt(2))
    if header.stamps == "arrival":
        result.uncertainty = result.jitter
    return result
