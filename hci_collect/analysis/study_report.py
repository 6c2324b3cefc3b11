"""What the report of a study says, in order."""

from typing import Any

import numpy as np
import pandas as pd

from hci_collect.analysis import figures
from hci_collect.analysis.report import TEMPLATES, Report
from hci_collect.analysis.session_results import Rows
from hci_collect.analysis.study_tables import Tables
from hci_collect.face import COLOURS, EXPRESSIONS

MAX_BARS = 40
_BODY = {
    "scl": "Skin conductance level",
    "scr_per_min": "Skin responses per min",
    "heart_rate_bpm": "Heart rate (bpm)",
    "rmssd_ms": "RMSSD (ms)",
    "eeg_alpha": "Alpha power",
    "alpha_asymmetry": "Frontal alpha asymmetry",
    "pointer_px_per_s": "Pointer (px/s)",
    "keys_per_min": "Keys per min",
}


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def wide(means: pd.DataFrame, value: str = "mean") -> pd.DataFrame:
    by = means.columns[0]
    return (
        means.pivot(index=by, columns="measure", values=value)
        .reindex(means[by].unique())
        .rename_axis(columns=None)
    )


def overview(tables: Tables) -> pd.DataFrame:
    """The main results per task."""
    shown = {"valence": "valence", "arousal": "arousal", "face_coverage": "face seen"}
    shown |= {f"pct_{name}": f"{name} %" for name in ("neutral", "happiness", "surprise", "negative")}
    table = wide(tables["by_task"]).reindex(columns=list(shown)).rename(columns=shown)
    table.insert(0, "n", wide(tables["by_task"], "n").max(axis=1).astype(int))
    return table.dropna(axis=1, how="all").reset_index()


def study_report(tables: Tables, results: dict[str, Rows], record: dict[str, Any]) -> Report:
    sessions = tables["sessions"]
    people = sessions["participant"].nunique()
    report = Report(record["study"], f"{_count(people, 'participant')}, {_count(len(sessions), 'session')}")
    if sessions["simulated"].any():
        report.text("These sessions are simulated. They say nothing about real people.", is_warning=True)
    _quality(report, tables)
    if not tables["by_task"].empty:
        _expressions_and_ratings(report, tables)
        _physiology(report, tables)
    _timelines(report, results)
    report.heading("Methods")
    report.text(_methods(tables, record))
    return report


def _quality(report: Report, tables: Tables) -> None:
    sessions, quality, exclusions = tables["sessions"], tables["quality"], tables["exclusions"]
    report.heading("Data quality")
    good = sessions["verdict"] == "good"
    report.text(
        "Complete, with every required stream whole in every task: "
        f"{good.sum()} of {_count(len(sessions), 'session')}."
    )
    if len(versions := sessions.groupby("protocol_fingerprint")["file"].agg(list)) > 1:
        listed = "; ".join(f"{_count(len(files), 'session')} from {files[0]}" for files in versions)
        report.text(f"The protocol changed during the study: {listed}. See sessions.csv.", is_warning=True)
    for column in ("gsr_source", "eeg_source"):
        if column in sessions and sessions[column].dropna().str.rpartition("[")[2].nunique() > 1:
            report.text(
                "The sessions differ in units, so their levels cannot be compared. "
                f"See {column} in sessions.csv.",
                is_warning=True,
            )
    if len(counted := quality[quality["counted"].astype(bool)]):
        verdicts = pd.crosstab(counted["stream"], counted["verdict"]).reindex(
            columns=["good", "gaps", "missing"], fill_value=0
        )
        verdicts.columns = pd.Index(["tasks whole", "with gaps", "missing"])
        report.table(
            verdicts.assign(
                **{"seconds lost": counted[counted["verdict"] != "good"].groupby("stream")["missing_s"].sum()}
            )
            .fillna(0)
            .reset_index()
        )
    if len(notable := sessions[~good | (sessions["remarks"] != "")]):
        report.table(notable[["participant", "session", "status", "verdict", "remarks"]], "sessions.csv")
    report.text(
        "Left out of the group results:" if len(exclusions) else "Nothing was left out of the group results."
    )
    if len(exclusions):
        report.table(exclusions.drop(columns="step_id"), "exclusions.csv")


def _shares(means: pd.DataFrame) -> pd.DataFrame:
    table = wide(means).reindex(columns=[f"pct_{name}" for name in EXPRESSIONS]).dropna().head(MAX_BARS)
    table.columns = pd.Index(EXPRESSIONS)
    table.index = pd.Index(
        [f"{label} (n={wide(means, 'n').loc[label, 'pct_neutral']:.0f})" for label in table.index]
    )
    return table


def _expressions_and_ratings(report: Report, tables: Tables) -> None:
    report.heading("Expressions per task")
    if len(shares := _shares(tables["by_task"])):
        caption = "Classified expressions, with participants weighted equally." + (
            f" The first {MAX_BARS} tasks." * (len(shares) == MAX_BARS)
        )
        report.figure("expressions_by_task", figures.stacked_shares({"": shares}), caption)
    else:
        report.text("No task has enough video with a face.")
    report.table(overview(tables), "by_task.csv")
    tasks = tables["tasks"]
    if len(rated := tasks[tasks["counted"] == 1].dropna(subset=["valence", "arousal"])):
        report.heading("Self-report")
        means = wide(tables["by_task"])[["valence", "arousal"]].dropna()
        caption = (
            "The circumplex of SAM ratings. Large marks are task means; "
            "small ones are single ratings, spread slightly."
        )
        report.figure("circumplex", figures.circumplex(rated, means), caption)
        report.table(
            pd.crosstab(rated["task"], rated["quadrant"])
            .reindex(means.index)
            .rename_axis("task")
            .reset_index(),
            "tasks.csv",
        )
    titles = {
        "valence_level": "Valence level",
        "arousal_level": "Arousal level",
        "quadrant": "Quadrant",
        "activity": "Active and passive tasks",
        "group": "Group",
    }
    panels = {
        title: table
        for by, title in titles.items()
        if len(table := _shares(tables[f"by_{by}"])) > (by in ("activity", "group"))
    }
    if panels:
        report.heading("Expressions by level and quadrant")
        report.figure(
            "expressions_by_rating",
            figures.stacked_shares(panels),
            "The intervals are in the by_*.csv tables.",
        )


def _physiology(report: Report, tables: Tables) -> None:
    means, panels = tables["by_task"], {}
    resting = set(tables["tasks"].loc[tables["tasks"]["kind"] == "rest", "task"][:1])
    tasks = [task for task in means["task"].unique() if task not in resting][:MAX_BARS]
    for name, title in _BODY.items():
        for measure, suffix in ((f"{name}_vs_rest", ", change"), (name, "")):
            table = means[means["measure"] == measure].set_index("task").reindex(tasks)
            if table["mean"].notna().any():
                panels[title + suffix] = table
                break
    if panels:
        report.heading("Physiology")
        caption = (
            "Means with 95% intervals. A change is from the session's first rest. "
            "missing.csv says why a value is absent."
        )
        report.figure("physiology", figures.intervals(panels), caption)
    if len(correlations := tables["correlations"]):
        report.heading("Agreement")
        report.text(
            "The strongest within-participant correlations between self-report, face and body, across "
            "tasks. All are in correlations.csv."
        )
        strongest = correlations.loc[correlations["r"].abs().sort_values(ascending=False).index[:10]]
        corrected = strongest["p_holm"].map(lambda p: "< 0.001" if p < 0.001 else f"{p:.3f}")
        report.table(strongest.drop(columns=["p", "p_holm"]).assign(**{"p (Holm)": corrected}))


def _skin_path(levels: list[float | None]) -> str:
    values = np.array(levels, float)
    if not np.isfinite(values).any():
        return ""
    heights = 17 - 16 * (values - np.nanmin(values)) / (np.nanmax(values) - np.nanmin(values) or 1)
    starts = np.isnan(np.concatenate([[np.nan], heights[:-1]]))
    return "".join(
        f"{'M' if starts[i] else 'L'}{3.2 * i + 1.6:.0f} {y:.1f}"
        for i, y in enumerate(heights)
        if np.isfinite(y)
    )


def _timelines(report: Report, results: dict[str, Rows]) -> None:
    lines = [
        rows["timeline"] | {"name": name, "skin_path": _skin_path(rows["timeline"]["skin"])}
        for name, rows in results.items()
        if rows["timeline"]
    ]
    if lines:
        report.heading("Timelines")
        svg = TEMPLATES.get_template("timelines.svg").render(sessions=lines, colours=COLOURS).strip()
        caption = (
            "Each session's tasks, its most frequent expression (white: "
            "no face), and its skin conductance level on its own scale."
        )
        report.figure("timelines", svg, caption)


def _methods(tables: Tables, record: dict[str, Any]) -> str:
    tasks, sessions = tables["tasks"], tables["sessions"]

    def measured(column: str) -> bool:
        return column in tasks and bool(tasks[column].notna().any())

    models = (
        ", ".join(f"{name} (SHA-256 {digest[:12]})" for name, digest in record["models"].items())
        or "another tool"
    )
    frames = f"{record['fps']:g} frames a second were" if record["fps"] else "Every video frame was"
    versions = record["versions"]
    sentences = {
        f"{_count(sessions['participant'].nunique(), 'participant')} took part in "
        f"{_count(len(sessions), 'session')}, "
        f"recorded on one clock and analysed with hci-collect {versions['hci-collect']}.": True,
        "Self-Assessment Manikin ratings on nine points were classed as low (1–3), medium (4–6) or high "
        "(7–9); "
        "quadrants use the high and low classes only.": measured("valence"),
        f"{frames} given the most probable of eight expressions by {models}. "
        "Percentages are shares of the time with a "
        f"face, and tasks with a face in under {record['min_face_coverage']:.0%} of their time were left "
        "out. They describe "
        "classified expressions, not felt emotions.": measured("pct_neutral"),
        "Action units are proxies from a face mesh, less their median during rest.": "face_landmarker"
        in record["models"],
        f"Skin conductance was split into level and responses with NeuroKit2 {versions['neurokit2']} "
        "(0.05 Hz high-pass; "
        "responses of at least 0.01 µS).": measured("scl"),
        f"Heartbeats were found with NeuroKit2 {versions['neurokit2']}, keeping intervals of "
        "0.3–2 s.": measured("heart_rate_bpm"),
        f"EEG band power is from Welch's method in MNE {versions['mne']} (2 s windows, half overlapping; "
        "those with a range "
        "over 500 µV were rejected).": measured("eeg_alpha"),
        "No measure was computed across a gap. Of repeated attempts the last finished one counts. "
        "Group means weight "
        "participants equally and have 95% t intervals.": True,
        "Correlations are repeated-measures correlations with Holm's correction.": len(tables["correlations"])
        > 0,
    }
    return " ".join(sentence for sentence, applies in sentences.items() if applies)
