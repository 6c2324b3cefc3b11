"""Finds the gaps in a regularly sampled stream, and removes jitter from each stretch between them.

A stamp's lateness is its time less its place on the sampling grid. Jitter and late delivery raise
it for a moment; only lost samples raise its floor for good. So a gap is a step in that floor.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.ndimage import median_filter, minimum_filter1d

from hci_collect.store.curves import fit_curve, robust_slope, spread
from hci_collect.store.records import Floats, Integers

MIN_SAMPLES = 30
BLOCK_S = 1.0  # Longer than a USB or Bluetooth burst.
CATCH_UP_BLOCKS = 10  # Late samples that catch up within this are not a gap.
BLOCKS_PER_KNOT = 20
MIN_FRAME_GAP_S = 0.15


@dataclass(frozen=True)
class Smoothed:
    times: Floats
    gaps: list[int]  # The first sample after each gap.
    jitter: float
    uncertainty: float


def pauses(times: Floats) -> list[int]:
    """The gaps of a stream with no steady rate, such as a camera's: far longer than nearby intervals."""
    intervals = np.diff(times)
    usual = median_filter(intervals, 9, mode="mirror") if len(intervals) else intervals
    found: list[int] = (np.flatnonzero(intervals > np.maximum(2.5 * usual, MIN_FRAME_GAP_S)) + 1).tolist()
    return found


def grid_places(times: Floats, counter: Integers | None, modulus: int) -> Floats:
    """Each sample's place on the sampling grid, with room for what a packet counter shows as lost."""
    if counter is None or len(times) < 2:
        return np.arange(len(times), dtype=np.float64)
    steps = np.maximum(np.diff(counter) % modulus, 1)
    period = (times[-1] - times[0]) / steps.sum()
    # A device that restarted its counter claims more samples than there was time for.
    steps[steps * period > np.diff(times) + BLOCK_S] = 2
    return np.concatenate([[0.0], np.cumsum(steps)])


def smooth(
    times: Floats, places: Floats, nominal_rate: float, late_only: bool, breaks: list[int]
) -> Smoothed | None:
    """None if the stream is not really regular. `late_only` says that stamps are never early."""
    if len(times) < MIN_SAMPLES or not (period := _rough_period(times, places, nominal_rate)):
        return None
    block = min(max(10, round(BLOCK_S / period)), len(times) // 3)
    for _ in range(2):
        lowest = _lowest_per_block(times - places * period, block)
        period = float(np.median(np.diff(times[lowest]) / np.diff(places[lowest])))
    if period <= 0:
        return None
    in_bursts = np.median(np.diff(times[:100_000])) < period / 2
    for _ in range(2):  # The second round finds gaps with the period that the first one refined.
        lateness = times - places * period
        noise = spread(np.diff(lateness[_lowest_per_block(lateness, block)]))
        gaps = sorted({*_floor_steps(lateness, block, max(0.6 * period, 7 * noise)), *breaks})
        stretches = [slice(*bounds) for bounds in pairwise([0, *gaps, len(times)])]
        points = [_levels(places[s], lateness[s], block, late_only or bool(in_bursts)) for s in stretches]
        weights = [(len(x) - 1) ** 3 + 1e-9 for x, _ in points]
        drift = float(np.average([robust_slope(x, y) for x, y in points], weights=weights))
        period += drift
    as_declared = abs(period * nominal_rate - 1) < 0.1
    if noise > max(0.01, period / 2 if as_declared else 0) or len(gaps) > 2 + len(times) / 20:
        return None
    fitted, uncertainty = np.empty_like(times), 0.0
    for stretch, (x, y) in zip(stretches, points, strict=True):
        curve = fit_curve(x, y, drift, BLOCKS_PER_KNOT, np.min if late_only or in_bursts else np.median)
        block_noise = spread(np.diff(y)) / np.sqrt(2)
        if spread(y - curve(x)) > 2.5 * block_noise:  # The rate wanders, so follow it closely.
            curve = fit_curve(x, y, drift, 1)
        fitted[stretch] = curve(places[stretch])
        uncertainty += len(x) * block_noise / np.sqrt(min(len(x), BLOCKS_PER_KNOT))
    jitter = float(np.std(lateness - fitted))
    fitted += places * (period - drift)
    counted = np.flatnonzero(np.diff(places) > 1) + 1
    # A reset of the source's clock is a gap only if samples went missing with it.
    lost = [gap for gap in gaps if fitted[gap] - fitted[gap - 1] > 1.5 * period]
    uncertainty /= sum(len(x) for x, _ in points)
    return Smoothed(np.maximum.accumulate(fitted), sorted({*lost, *counted.tolist()}), jitter, uncertainty)


def _rough_period(times: Floats, places: Floats, nominal_rate: float) -> float:
    """0 if the samples come at nothing like the declared rate."""
    span = times[-1] - times[0]
    if span <= 0:
        return 0.0
    estimates = []
    for seconds in (3, 0.2):  # Bursts bias a short lag, and frequent gaps a long one.
        lag = int(np.clip(seconds * len(times) / span, 1, len(times) // 3))
        first = np.arange(0, len(times) - lag, max(1, len(times) // 20_000))
        estimates.append(
            float(np.median((times[first + lag] - times[first]) / (places[first + lag] - places[first])))
        )
    if not nominal_rate:
        return max(estimates[0], 0.0)
    if any(abs(estimate * nominal_rate - 1) < 0.1 for estimate in estimates):
        return 1 / nominal_rate
    return estimates[0] if 0.2 < estimates[0] * nominal_rate < 5 else 0.0


def _blocks(values: Floats, block: int) -> Floats:
    """Rows of about `block` values. The few that are left over are dropped."""
    count = max(1, len(values) // block)
    return values[: len(values) // count * count].reshape(count, -1)


def _lowest_per_block(lateness: Floats, block: int) -> Integers:
    rows = _blocks(lateness, block)
    lowest: Integers = rows.argmin(axis=1) + rows.shape[1] * np.arange(len(rows))
    return lowest


def _floor_steps(lateness: Floats, block: int, threshold: float) -> list[int]:
    width = CATCH_UP_BLOCKS * block + 1
    floor_ahead = minimum_filter1d(lateness, width, origin=-(width // 2), mode="nearest")
    usual_range = float(np.median(np.ptp(_blocks(lateness, block), axis=1)))
    gaps = [len(lateness)]
    for index in (np.flatnonzero(np.diff(floor_ahead) > threshold / 3) + 1)[::-1].tolist():
        step = floor_ahead[index] - lateness[max(0, index - block) : index].min()
        # Just before a gap, too few samples are left to reach the floor.
        if step > threshold + (usual_range if gaps[-1] - index < block / 2 else 0):
            gaps.append(index)
    return gaps[1:]


def _levels(places: Floats, lateness: Floats, block: int, late_only: bool) -> tuple[Floats, Floats]:
    """One point per block: the floor if stamps can only be late, else the centre."""
    if late_only:
        lowest = _lowest_per_block(lateness, block)
        return places[lowest], lateness[lowest]
    rows = _blocks(lateness, block)
    centre = np.median(rows, axis=1, keepdims=True)
    reach = 5 * np.median(np.abs(rows - centre), axis=1, keepdims=True)
    return _blocks(places, block).mean(axis=1), np.clip(rows, centre - reach, centre + reach).mean(axis=1)
