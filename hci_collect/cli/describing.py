"""What `info` prints, and `run` at its end."""

from collections import defaultdict
from pathlib import Path

from hci_collect.analysis.verdict import Check, Verdict, judge
from hci_collect.cli.output import print_table
from hci_collect.common.errors import UserError
from hci_collect.store.paths import find_sessions
from hci_collect.store.reader import SessionFile, StoredStream

QUICK_BYTES = 200_000_000  # Up to this size, reading everything takes a moment.
MAX_TASKS = 40


def _stream_row(stream: StoredStream) -> tuple[object, ...]:
    header = stream.header
    rate = f"{stream.rate:.5g} Hz" if header.continuous else "irregular"
    return (
        stream.name,
        header.kind,
        header.size_in_words,
        len(stream),
        rate,
        len(stream.gaps),
        f"{1000 * stream.uncertainty:.2f} ms",
    )


def _print_checks(file: SessionFile, verdict: Verdict) -> None:
    by_step: defaultdict[int, dict[str, Check]] = defaultdict(dict)
    for check in verdict.checks:
        by_step[check.step_id][check.stream] = check
    streams = list(dict.fromkeys(check.stream for check in verdict.checks))
    steps = [step for step in file.steps if step.observed]
    if len(steps) > MAX_TASKS:
        troubled = [
            step for step in steps if any(check.verdict != "good" for check in by_step[step.step_id].values())
        ]
        print(f"{len(steps) - len(troubled)} of {len(steps)} tasks are good in every stream.")
        steps = troubled

    def cell(check: Check | None) -> str:
        if not check:
            return ""
        return {"good": "good", "gaps": f"GAPS ({check.missing_s:.2f} s)", "missing": "MISSING"}[
            check.verdict
        ]

    rows = [
        (
            s.name,
            s.attempt,
            f"{s.end - s.start:.1f} s",
            s.ended_by,
            *(cell(by_step[s.step_id].get(name)) for name in streams),
        )
        for s in steps
    ]
    if rows:
        print_table(("task", "attempt", "length", "ended by", *streams), rows)


def describe_session(path: Path, verify: bool = False) -> None:
    with SessionFile(path) as file:
        if verify := verify or path.stat().st_size <= QUICK_BYTES:
            file.verify()
        who, verdict = file.attributes, judge(file)
        print(path)
        started = who["started_utc"] and f" from {who['started_utc'][:16]} UTC"
        state = who["status"] + (", simulated" if who["simulated"] else "")
        print(
            f"{who['study']}, participant {who['participant']}, session {who['session']}: {state}; "
            f"{file.segments[-1].end:.0f} s{started}\n"
        )
        if file.streams:
            print_table(
                ("stream", "kind", "shape", "samples", "rate", "gaps", "time ±"),
                map(_stream_row, file.streams.values()),
            )
            print()
        _print_checks(file, verdict)
        print("", *(f"- {remark}" for remark in verdict.remarks), sep="\n")
        integrity = (
            "every checksum matches" if verify else "the structure is sound; --verify reads every sample"
        )
        print(f"Integrity: {integrity}.")
        if file.can_resume:
            print("Verdict: INCOMPLETE. --resume continues it.")
        else:
            print(f"Verdict: {'good' if verdict.is_good else 'CHECK the tasks and remarks above'}.")


def describe_study(folder: Path, verify: bool = False) -> None:
    from hci_collect.study.status import standings

    files = find_sessions(folder)
    found = standings(folder, verify or sum(file.stat().st_size for file in files) <= QUICK_BYTES)
    if not found:
        raise UserError(f"{folder}: no session was found here. Name the folder that run wrote to.")
    if len(found) == len(files) == 1 and found[0].verdict:
        return describe_session(files[0], verify)
    rows = [
        (s.participant, s.session or "", s.status + (", simulated" * s.simulated), s.verdict, s.started[:16])
        for s in found
    ]
    print_table(("participant", "session", "status", "verdict", "started (UTC)"), rows)
    if any(standing.status == "interrupted" for standing in found):
        print('\nAn interrupted session is continued by "run --resume", or kept as it is by "recover".')
    if problems := [standing.problem for standing in found if standing.problem]:
        raise UserError(*problems)
