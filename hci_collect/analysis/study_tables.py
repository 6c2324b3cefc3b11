"""Every table of a study, from its sessions' rows."""

import itertools
from typing import Any

import pandas as pd

from hci_collect.analysis import columns, sam
from hci_collect.analysis.session_results import Rows
from hci_collect.analysis.statistics import group_means, holm, repeated_measures_correlation
from hci_collect.analysis.steps import CONDITION

Tables = dict[str, pd.DataFrame]
ACTIVITY = {
    "task": "active",
    "python": "active",
    "picture": "passive",
    "video": "passive",
    "sound": "passive",
}
_CORRELATED = (
    ("valence", "arousal", "trace_valence", "trace_arousal"),
    ("pct_happiness", "pct_negative", "face_valence", "face_arousal_proxy"),
    ("scl", "scr_per_min", "heart_rate_bpm", "rmssd_ms", "eeg_alpha", "alpha_asymmetry"),
)
_WHO = ["participant", "session"]
_NOT_MEASURES = (*columns.KEYS, *columns.ABOUT, "valence_level", "arousal_level", "quadrant", "chosen")


def study_tables(results: list[Rows], left_out: list[dict[str, Any]], min_face_coverage: float) -> Tables:
    def stacked(name: str, *first: str) -> pd.DataFrame:
        rows = [row for session in results for row in session.get(name, [])]
        return pd.DataFrame(rows) if rows else pd.DataFrame(columns=[*_WHO, *first])

    tasks = _in_order(stacked("tasks"))
    measures = [
        "duration_s",
        *(name for name in tasks if name in columns.TASKS and name not in _NOT_MEASURES),
    ]
    tasks = tasks.astype(dict.fromkeys(measures, float))
    tables = {"tasks": tasks, "sessions": pd.DataFrame([session["session"] for session in results])}
    tables["responses"] = stacked("responses", "kind", "about", "counted").astype({"about": "Int64"})
    tables["quality"], tables["missing"] = (
        stacked("quality", "verdict", "counted"),
        stacked("missing", "reason"),
    )
    tables["long"] = tasks.melt([*columns.KEYS, "counted"], measures, "measure").dropna(subset="value")
    tables["forms"] = _forms(tables["responses"])
    tables["exclusions"] = _exclusions(tasks, left_out, min_face_coverage)
    counted = tasks[tasks["counted"] == 1].copy()
    from_face = [
        name for name in measures if name in columns.SHARES | columns.FACE and name != "face_coverage"
    ]
    counted.loc[counted["face_coverage"] < min_face_coverage, from_face] = float("nan")
    counted["activity"] = counted["kind"].map(ACTIVITY)
    levels = {
        "valence_level": sam.LEVELS,
        "arousal_level": sam.LEVELS,
        "quadrant": sam.QUADRANTS,
        "activity": ("active", "passive"),
    }
    not_resting = counted[counted["kind"] != "rest"]
    for by, order in (
        {"task": counted["task"].unique()} | levels | {"group": sorted(set(counted["group"]) - {""})}
    ).items():
        rows = (not_resting if by == "group" else counted).loc[lambda table: table[by].isin(order)]  # noqa: B023
        means = group_means(rows.astype({by: pd.CategoricalDtype(list(order), ordered=True)}), by, measures)
        tables[f"by_{by}"] = means.astype({by: str})
    tables["correlations"] = _correlations(not_resting)
    described = columns.ELSEWHERE | columns.TASKS
    own = {"tasks": "A column of the conditions table", "forms": "An item or a scale's score, as form.item"}
    entries = [
        (f"{name}.csv", column, described.get(str(column)) or own[name])
        for name, table in tables.items()
        for column in table
    ]
    return tables | {"dictionary": pd.DataFrame(entries, columns=["file", "column", "meaning"])}


def _in_order(tasks: pd.DataFrame) -> pd.DataFrame:
    conditions = {name: name.removeprefix(CONDITION) for name in tasks.columns if name.startswith(CONDITION)}
    # A table of norms may well have its own column "valence".
    conditions = {
        key: f"condition_{name}" if name in columns.TASKS or name == "activity" else name
        for key, name in conditions.items()
    }
    ours = [
        name
        for name in columns.TASKS
        if name not in columns.KEYS and (name in columns.ALWAYS or name in tasks)
    ]
    return tasks.rename(columns=conditions).reindex(columns=[*columns.KEYS, *conditions.values(), *ours])


def _forms(responses: pd.DataFrame) -> pd.DataFrame:
    """A row for each session, and one more for each task that a form rated."""
    answers = responses[(responses["kind"] == "form") & (responses["counted"] == 1)]
    if answers.empty:
        return pd.DataFrame(columns=_WHO)
    # The same form before and after gives panas.sum and panas_2.sum.
    times = answers.groupby([*_WHO, "step", "about"], dropna=False)["step_id"].rank(method="dense")
    answers = answers.assign(sitting=times.map(lambda time: f"_{time:.0f}" if time > 1 else ""))
    rows: dict[tuple[Any, ...], dict[str, Any]] = {}
    for answer in answers.to_dict("records"):
        rated = {"task": answer["task"], "about": answer["about"]} if pd.notna(answer["about"]) else {}
        row = rows.setdefault(
            (answer["participant"], answer["session"], rated.get("about")),
            {name: answer[name] for name in _WHO} | rated,
        )
        name, cell = (
            f"{answer['step']}{answer['sitting']}.{answer['item']}",
            answer["value"] if pd.notna(answer["value"]) else answer["text"],
        )
        row[name] = f"{row[name]}; {cell}" if name in row else cell
    return pd.DataFrame(rows.values())


def _exclusions(tasks: pd.DataFrame, left_out: list[dict[str, Any]], least: float) -> pd.DataFrame:
    rows = list(left_out)
    for task in tasks[(tasks["counted"] == 0) | (tasks["face_coverage"] < least)].to_dict("records"):
        if task["counted"]:
            what, reason = (
                "face measures",
                f"a face was seen in {task['face_coverage']:.0%} of the task, under {least:.0%}",
            )
        else:
            what, reason = (
                f"attempt {task['attempt']}",
                f"not the last finished attempt (ended by {task['ended_by']})",
            )
        rows.append(
            {name: task[name] for name in (*_WHO, "step_id", "task")} | {"what": what, "reason": reason}
        )
    table = pd.DataFrame(rows, columns=[*_WHO, "step_id", "task", "what", "reason"])
    return table.astype({"session": "Int64", "step_id": "Int64"})


def _correlations(tasks: pd.DataFrame) -> pd.DataFrame:
    rows = [
        {"x": x, "y": y} | found
        for first, second in itertools.combinations(_CORRELATED, 2)
        for x, y in itertools.product(first, second)
        if x in tasks
        and y in tasks
        and (found := repeated_measures_correlation(tasks["participant"], tasks[x], tasks[y]))
    ]
    table = pd.DataFrame(rows, columns=["x", "y", "r", "ci_low", "ci_high", "p", "df", "participants"])
    return table.assign(p_holm=holm(table["p"].astype(float)))
