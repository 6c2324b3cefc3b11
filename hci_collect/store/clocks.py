"""Moves a source's stamps onto the recording PC's clock."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from hci_collect.store.curves import Curve, fit_curve, robust_slope, spread
from hci_collect.store.records import ClockOffset, Floats, Integers

RESET_S = 0.5  # A larger step, in the stamps and in their delay alike, is a clock that was reset.
SAME_CLOCK_S = 0.05  # Offsets of one clock differ by less from one measurement to the next.
# A sample cannot arrive before it was taken, and none is underway for half a minute.
PLAUSIBLE_DELAY_S = (-1.0, 30.0)


@dataclass(frozen=True)
class MeasuredClock:
    """The offsets measured between two resets of the source's clock."""

    source_times: Floats
    offset: Curve
    uncertainty: float


@dataclass(frozen=True)
class Arrivals:
    """When each batch of samples came. `ends[i]` is one past the last sample of batch i."""

    ends: Integers
    times: Floats

    def of(self, samples: Integers) -> Floats:
        return self.times[np.searchsorted(self.ends, samples, side="right")]


@dataclass(frozen=True)
class OnOurClock:
    times: Floats
    resets: list[int]  # The first sample after each reset.
    uncertainty: float
    by_arrival: bool


def fit_clocks(offsets: list[ClockOffset]) -> list[MeasuredClock]:
    """One fit per run of agreeing offsets. A wild measurement becomes a run of its own, and is outvoted."""
    runs: list[list[ClockOffset]] = []
    for measured in offsets:
        for run in reversed(runs[-5:]):
            elapsed = measured.source_time - run[-1].source_time
            if elapsed >= 0 and abs(measured.offset - run[-1].offset) < SAME_CLOCK_S + 2e-4 * elapsed:
                run.append(measured)
                break
        else:
            runs.append([measured])
    clocks = []
    for run in runs:
        x, y = np.array([(measured.source_time, measured.offset) for measured in run]).T
        curve = fit_curve(x, y, robust_slope(x, y) if len(run) >= 5 else 0.0, per_knot=30)
        # Half the round trip bounds what a one-sided network delay could hide.
        hidden = float(np.median([measured.round_trip for measured in run])) / 2
        clocks.append(MeasuredClock(x, curve, float(np.hypot(spread(y - curve(x)), hidden))))
    return clocks


def to_our_clock(
    stamps: Floats, arrivals: Arrivals, clocks: list[MeasuredClock], continuous: bool
) -> OnOurClock:
    """Each stretch between resets goes by the measured clock that explains it, or else by its arrivals."""
    times = np.empty_like(stamps)
    resets = _resets(stamps, arrivals)
    uncertainty, by_arrival, first_clock = 0.0, False, 0
    for start, stop in pairwise([0, *resets, len(stamps)]):
        first, last = np.searchsorted(arrivals.ends, [start, stop - 1], side="right")
        batch_stamps = stamps[np.minimum(arrivals.ends[first : last + 1], stop) - 1]
        delays = arrivals.times[first : last + 1] - batch_stamps
        if np.isnan(delays[0]):  # An imported file has no arrivals, but its clocks come in order.
            clock = _nearest_clock(stamps[start], stamps[stop - 1], clocks[first_clock:])
            first_clock = next((index for index, known in enumerate(clocks) if known is clock), 0)
        else:
            clock = _explaining_clock(batch_stamps, delays, clocks)
            if clock and continuous and start:
                begins = stamps[start] + clock.offset(stamps[start : start + 1])[0]
                clock = clock if begins > times[start - 1] - RESET_S else None
            if clock is None:
                clock, by_arrival = _clock_from_arrivals(batch_stamps, delays), True
        times[start:stop] = stamps[start:stop]
        if clock:
            times[start:stop] += clock.offset(stamps[start:stop])
            uncertainty = max(uncertainty, clock.uncertainty)
    return OnOurClock(times, resets, uncertainty, by_arrival)


def _resets(stamps: Floats, arrivals: Arrivals) -> list[int]:
    steps = np.diff(stamps)
    jumps = np.flatnonzero(np.abs(steps) > RESET_S) + 1
    waited = arrivals.of(jumps) - arrivals.of(jumps - 1)
    unexplained = np.abs(steps[jumps - 1] - waited) > RESET_S
    resets: list[int] = jumps[unexplained | (steps[jumps - 1] < 0)].tolist()
    return resets


def _explaining_clock(stamps: Floats, delays: Floats, clocks: list[MeasuredClock]) -> MeasuredClock | None:
    def plausible(clock: MeasuredClock) -> bool:
        delay = np.min(delays[:20] - clock.offset(stamps[:20]))
        return bool(PLAUSIBLE_DELAY_S[0] < delay < PLAUSIBLE_DELAY_S[1])

    def support(clock: MeasuredClock) -> tuple[int, int]:
        during = np.searchsorted(clock.source_times, [stamps[0] - 10, stamps[-1] + 10])
        return int(during[1] - during[0]), len(clock.source_times)

    return max(filter(plausible, clocks), key=support, default=None)


def _nearest_clock(first: float, last: float, clocks: list[MeasuredClock]) -> MeasuredClock | None:
    def distance(clock: MeasuredClock) -> tuple[bool, float]:
        apart = max(clock.source_times[0] - last, first - clock.source_times[-1], 0)
        return len(clock.source_times) == 1, float(apart)

    return min(clocks, key=distance, default=None)


def _clock_from_arrivals(stamps: Floats, delays: Floats) -> MeasuredClock:
    """Delays only ever add, so the shortest ones show the offset."""
    groups = np.array_split(np.arange(len(stamps)), max(1, min(len(stamps) // 10, int(np.ptp(stamps) / 2))))
    quickest = [group[np.argmin(delays[group])] for group in groups]
    x, y = stamps[quickest], delays[quickest]
    curve = fit_curve(x, y, robust_slope(x, y) if len(x) >= 10 else 0.0, per_knot=15, level=np.min)
    slack = y - curve(x) if len(x) > 2 else delays - curve(stamps)
    return MeasuredClock(x, curve, float(np.median(np.abs(slack))))
