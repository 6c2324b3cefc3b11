"""Robust fits of how one clock drifts against another."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from hci_collect.store.records import Floats


def spread(values: Floats) -> float:
    """The standard deviation that the median absolute deviation implies, so outliers do not count."""
    return float(1.4826 * np.median(np.abs(values - np.median(values)))) if len(values) else 0.0


def robust_slope(x: Floats, y: Floats) -> float:
    """The median slope between points that are half the series apart."""
    lag = (len(x) + 1) // 2
    run, rise = x[lag:] - x[: len(x) - lag], y[lag:] - y[: len(x) - lag]
    return float(np.median(rise[run > 0] / run[run > 0])) if (run > 0).any() else 0.0


@dataclass(frozen=True)
class Curve:
    """A straight line, bent through knots to follow slow changes of a crystal's rate."""

    slope: float
    knot_x: Floats
    knot_y: Floats

    def __call__(self, x: Floats) -> Floats:
        y: Floats = np.interp(x, self.knot_x, self.knot_y) + self.slope * (x - self.knot_x[0])
        return y


def fit_curve(
    x: Floats, y: Floats, slope: float, per_knot: int, level: Callable[[Floats], Any] = np.median
) -> Curve:
    groups = np.array_split(np.arange(len(x)), max(1, len(x) // per_knot))
    knot_x = np.array([x[group].mean() for group in groups])
    level_y = y - slope * (x - knot_x[0])
    return Curve(slope, knot_x, np.array([level(level_y[group]) for group in groups]))
