"""A channel as evenly sampled, gap-free stretches."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from hci_collect.analysis.spans import Span, flowing, length, overlap
from hci_collect.store.reader import StoredStream
from hci_collect.store.records import Floats

MIN_COVERAGE = 0.5
BLOCK_ROWS = 50_000
FLAT_S = 5.0

Features = dict[str, float | str]  # Text is the reason why there is no number.


@dataclass(frozen=True)
class Stretch:
    times: Floats
    values: Floats
    rate: float

    @property
    def span(self) -> Span:
        return self.times[0] - 0.5 / self.rate, self.times[-1] + 0.5 / self.rate


def stretches(
    stream: StoredStream, column: int, highest_rate: float, shortest_s: float, flat_s: float = FLAT_S
) -> Iterator[Stretch]:
    """Missing values, and a signal that stands still for `flat_s`, count as gaps."""
    factor = max(1, int(stream.rate / highest_rate + 0.01))
    for start, end in flowing(stream):
        rows = stream.rows(start, end)
        times = stream.times(rows)
        if len(times) < 2 or times[-1] - times[0] < shortest_s:
            continue
        if isinstance(rows, slice):
            parts = (
                slice(first, min(first + BLOCK_ROWS, rows.stop))
                for first in range(rows.start, rows.stop, BLOCK_ROWS)
            )
            values = np.concatenate([stream.values(part)[:, column].astype(float) for part in parts])
        else:
            order = np.argsort(times)
            times, values = times[order], stream.values(rows)[order, column].astype(float)
        for first, last in _usable_runs(values, flat_s * stream.rate):
            if last - first >= 20 * factor and times[last - 1] - times[first] >= shortest_s:
                yield _even(times[first:last], values[first:last], factor)


def _usable_runs(values: Floats, flat_samples: float) -> list[list[int]]:
    runs = np.diff([0, *(np.flatnonzero(np.diff(values) != 0) + 1), len(values)])
    usable = np.isfinite(values) & np.repeat(runs <= flat_samples, runs)
    edges: list[list[int]] = (
        np.flatnonzero(np.diff(usable, prepend=False, append=False)).reshape(-1, 2).tolist()
    )
    return edges


def _even(times: Floats, values: Floats, factor: int) -> Stretch:
    grid = np.linspace(times[0], times[-1], len(times))
    rate = (len(times) - 1) / (times[-1] - times[0])
    count = len(times) // factor * factor
    thinned = (
        array[:count].reshape(-1, factor).mean(axis=1) for array in (grid, np.interp(grid, times, values))
    )
    return Stretch(next(thinned), next(thinned), rate / factor)


def usable_part(active: Sequence[Span], usable: Sequence[Span]) -> list[Span] | str:
    """The part of a task with good data, or the reason why it is too little."""
    part = overlap(active, np.array(usable).reshape(-1, 2))
    share = length(part) / length(active) if length(active) else 0.0
    return (
        part
        if share >= MIN_COVERAGE
        else f"only {share:.0%} of the task has usable data (gaps, flat or too short)"
    )
