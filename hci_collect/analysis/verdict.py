"""Whether each stream is whole in each task. It reads no samples, so it is quick on any file."""

from collections import Counter
from dataclasses import dataclass
from typing import Literal

import numpy as np

from hci_collect.analysis.spans import flowing, length, overlap
from hci_collect.store.reader import SessionFile, StoredStream
from hci_collect.store.records import FINISHED, NO_STEP, StepRow

EDGE_S = 0.25  # How late a stream may start, also on resuming, and how early it may end.
_FLAGS = {
    "aligned_by_arrival": "its stamps were not on LSL's clock, so it is aligned by arrival",
    "irregular": "it is not regularly sampled, so its times are kept as they came",
    "wrong_rate": "its measured rate differs from the declared one",
}
_TROUBLE = {
    "alarm": "alarms",
    "bad_data": "reports of unreadable serial data",
    "command_failed": "failed commands",
    "dropped_refresh": "reports of dropped screen refreshes",
    "journal_damaged": "damaged journals",
    "program_failed": "programs that failed",
    "program_forced": "programs that had to be forced to close",
    "python_failed": "failed python steps",
    "sound_failed": "sounds that failed",
    "video_failed": "videos that broke off",
    "trigger_failed": "trigger codes that were not sent",
}


@dataclass(frozen=True)
class Check:
    step_id: int
    task: str
    attempt: int
    stream: str
    verdict: Literal["good", "gaps", "missing"]
    coverage: float
    missing_s: float
    counted: bool


@dataclass(frozen=True)
class Verdict:
    checks: list[Check]
    remarks: list[str]
    is_good: bool


def counted_steps(steps: list[StepRow]) -> set[int]:
    """Of repeated attempts, the last finished one."""
    return set({step.plan_index: step.step_id for step in steps if step.ended_by in FINISHED}.values())


def judge(file: SessionFile) -> Verdict:
    counted, checks, remarks = counted_steps(file.steps), [], []
    for name, stream in file.streams.items():
        remarks += [f"{name}: {_FLAGS[flag]}" for flag in stream.flags if flag in _FLAGS]
        checks += _stream_checks(file, stream, counted) if stream.header.continuous else []
    trouble = Counter(event.kind for event in file.events)
    remarks += [f"{text}: {trouble[kind]}" for kind, text in _TROUBLE.items() if trouble[kind]]
    remarks += [
        f"accepted before the start: {e.detail}" for e in file.events if e.kind == "preflight_warning"
    ]
    remarks += [
        f"note at {event.time:.0f} s: {event.detail}" for event in file.events if event.kind == "note"
    ]
    remarks += [event.detail for event in file.events if event.kind == "imported" and event.detail]
    remarks += [f"the participant refused: {scope}" for scope in file.refused_scopes]
    whole = all(
        check.verdict == "good"
        for check in checks
        if check.counted and file.streams[check.stream].header.required
    )
    done = {step.plan_index for step in file.steps if step.step_id in counted}
    undone = {
        step.plan_index: step.name for step in file.steps if step.observed and step.plan_index not in done
    }
    remarks += [f"no finished attempt: {', '.join(undone.values())}"] * bool(undone)
    unanswered = _unanswered(file.steps)
    remarks += [f"skipped without an answer: {', '.join(unanswered)}"] * bool(unanswered)
    spoilt = bool(unanswered) or any(
        e.step_id in counted or e.step_id == NO_STEP for e in file.events if e.kind.endswith("_failed")
    )
    return Verdict(
        checks, remarks, whole and not undone and not spoilt and file.attributes["status"] == "complete"
    )


def _unanswered(steps: list[StepRow]) -> list[str]:
    last, task = {}, ""
    for step in steps:
        task = step.name if step.observed else task
        if step.kind in ("choice", "form") or (step.kind == "sam" and task):  # An earlier SAM is practice.
            last[step.plan_index] = step.ended_by, step.name + f" after {task}" * bool(task)
    return [name for ended_by, name in last.values() if ended_by == "skip"]


def _stream_checks(file: SessionFile, stream: StoredStream, counted: set[int]) -> list[Check]:
    recorded, checks = flowing(stream), []
    tolerance = EDGE_S + (1 / stream.rate if stream.rate else 0)
    resumed = np.searchsorted(recorded[:, 0], [segment.start for segment in file.segments[1:]])
    recorded[np.isin(np.arange(len(recorded)), [0, *resumed]), 0] -= tolerance
    recorded[-1:, 1] += tolerance
    for step in file.steps:
        active = file.active_spans(step)
        if not step.observed or not length(active) or (stream.header.tasks_only and step.kind != "task"):
            continue
        present = overlap(active, recorded)
        missing = length(active) - length(present)
        broken = missing > 1e-6
        verdict: Literal["good", "gaps", "missing"] = (
            "missing" if not present else "gaps" if broken else "good"
        )
        coverage = length(present) / length(active)
        checks.append(
            Check(
                step.step_id,
                step.name,
                step.attempt,
                stream.name,
                verdict,
                coverage,
                missing,
                step.step_id in counted,
            )
        )
    return checks
