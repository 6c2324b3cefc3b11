"""Group statistics that treat the participant as the unit."""

import numpy as np
import pandas as pd
from scipy import special


def t_interval(mean: pd.Series, deviation: pd.Series, count: pd.Series) -> tuple[pd.Series, pd.Series]:
    reach = special.stdtrit(count - 1, 0.975) * deviation / np.sqrt(count)
    return mean - reach, mean + reach


def group_means(tasks: pd.DataFrame, by: list[str], measures: list[str]) -> pd.DataFrame:
    """The mean of the participants' means, with its 95% interval. `n` counts participants."""
    per_person = tasks.groupby([*by, "participant"], observed=True, sort=False)[measures].mean().reset_index()
    long = per_person.melt([*by, "participant"], measures, "measure").dropna(subset="value")
    values = long.groupby([*by, "measure"], observed=True, sort=False)["value"]
    table = values.agg(mean="mean", sd="std", n="count")
    table["ci_low"], table["ci_high"] = t_interval(table["mean"], table["sd"], table["n"])
    ordered = table.reset_index().sort_values(by, kind="stable")
    return ordered[[*by, "measure", "mean", "ci_low", "ci_high", "n"]].astype(dict.fromkeys(by, str))


def repeated_measures_correlation(person: pd.Series, x: pd.Series, y: pd.Series) -> dict[str, float] | None:
    """The common within-person correlation (Bakdash and Marusich 2017). None where it is undefined."""
    pairs = pd.DataFrame({"person": person, "x": x, "y": y}).dropna()
    centred = (pairs[["x", "y"]] - pairs.groupby("person")[["x", "y"]].transform("mean")).to_numpy(float)
    people = pairs["person"].nunique()
    freedom, sizes = len(pairs) - people - 1, np.sqrt((centred**2).sum(axis=0))
    if freedom < 2 or sizes.min() < 1e-9:
        return None
    r = float(np.clip(centred[:, 0] @ centred[:, 1] / sizes.prod(), -1 + 1e-12, 1 - 1e-12))
    p = 2 * special.stdtr(freedom, -abs(r) * np.sqrt(freedom / (1 - r**2)))
    low, high = np.tanh(np.arctanh(r) + np.array([-1.96, 1.96]) / np.sqrt(freedom - 1))
    return {"r": r, "ci_low": low, "ci_high": high, "p": p, "df": freedom, "participants": people}


def holm(p_values: pd.Series) -> pd.Series:
    ordered = p_values.sort_values()
    return (ordered * np.arange(len(ordered), 0, -1)).cummax().clip(upper=1).reindex(p_values.index)


def wilson_interval(successes: int, count: int) -> tuple[float, float]:
    from scipy import stats

    interval = stats.binomtest(successes, count).proportion_ci(method="wilson")
    return float(interval.low), float(interval.high)
