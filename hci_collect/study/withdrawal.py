"""Removes everything of one participant under a folder."""

import csv
import re
import shutil
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from hci_collect.common.errors import UserError, suggest
from hci_collect.common.files import replacing
from hci_collect.common.outputs import claimed_folders
from hci_collect.store import register
from hci_collect.store.paths import SessionPaths, find_recordings, find_sessions, participant_of
from hci_collect.store.reader import SessionFile


@dataclass
class Withdrawal:
    participant: str
    study_folders: set[Path] = field(default_factory=set)
    sessions: list[SessionPaths] = field(default_factory=list)
    deleted: list[Path] = field(default_factory=list)
    rewritten: list[tuple[Path, str]] = field(default_factory=list)  # Output folders, and their kinds.
    unreachable: list[str] = field(default_factory=list)

    def describe(self) -> list[str]:
        lines = [f"delete {path}" for path in self.deleted]
        lines += [f"remove {self.participant} from the {kind} in {folder}" for folder, kind in self.rewritten]
        return lines + [
            f"cannot reach {copy}; remove {self.participant} there yourself" for copy in self.unreachable
        ]


def _identity(paths: SessionPaths) -> tuple[str, str, bool]:
    """Study, participant, and whether it is an exported copy. A renamed file still knows whose it is."""
    with suppress(UserError), SessionFile(paths.file) as file:
        return file.attributes["study"], file.attributes["participant"], bool(file.attributes.get("shared"))
    return paths.file.parent.name, participant_of(paths.file.stem), False


def plan_withdrawal(top: Path, participant: str) -> Withdrawal:
    if not top.is_dir():
        raise UserError(f"{top}: there is no such folder. Name the study's folder.")
    everyone = {
        paths: _identity(paths) for paths in [*map(SessionPaths, find_sessions(top)), *find_recordings(top)]
    }
    theirs = {paths: who for paths, who in everyone.items() if who[1] == participant}
    registers = [
        path.parent
        for path in top.rglob(register.NAME)
        if participant in register.read_register(path.parent).everyone
    ]
    studies = {study for study, _, _ in theirs.values()} or {folder.name for folder in registers}
    if not studies:
        raise UserError(
            f'{top} holds nothing of "{participant}". '
            f"{suggest(participant, sorted({who[1] for who in everyone.values()}))}"
        )
    if len(studies) > 1:
        raise UserError(
            f'"{participant}" is in several studies here ({", ".join(sorted(studies))}). '
            "Name the folder of one."
        )
    plan = Withdrawal(
        participant, {p.file.parent for p, who in theirs.items() if not who[2]} | set(registers), list(theirs)
    )
    plan.rewritten = list(claimed_folders(top, *studies))
    named = re.compile(rf"\.?{re.escape(participant)}_\d\d+(\..*)?")
    found = {paths.file for paths in theirs if paths.file.exists()}
    found |= {
        path for folder in plan.study_folders for path in folder.iterdir() if named.fullmatch(path.name)
    }
    for folder, kind in plan.rewritten:
        if kind == "bids":
            from hci_collect.interop.bids import label

            found |= set(folder.glob(f"sub-{label(participant)}"))
        else:
            found |= {
                path
                for inner in (folder, folder / ".cache", folder / "frames")
                for path in inner.glob("*")
                if named.fullmatch(path.name)
            }
    plan.deleted = sorted(path for path in found if path.suffix != ".lock")
    reached = {folder.resolve() for folder in [*plan.study_folders, *dict(plan.rewritten)]}
    for folder in plan.study_folders:
        copies = register.read_register(folder).copies
        plan.unreachable += [
            f"{path} ({copy['kind']})"
            for path, copy in copies.items()
            if participant in copy["participants"] and Path(path).resolve() not in reached
        ]
    return plan


def withdraw(plan: Withdrawal) -> None:
    with ExitStack() as locks:
        for paths in plan.sessions:
            locks.enter_context(paths.lock())
        # The record comes first, so that a withdrawal that is cut short can be run again.
        for folder in plan.study_folders:
            with register.editing(folder) as known:
                known.withdrawn.setdefault(plan.participant, datetime.now(UTC).date().isoformat())
                known.slots.pop(plan.participant, None)
                known.simulated_slots.pop(plan.participant, None)
        for path in plan.deleted:
            shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink(missing_ok=True)
    for folder, kind in plan.rewritten:
        _rewrite(folder, kind, plan.participant)


def _rewrite(folder: Path, kind: str, participant: str) -> None:
    if kind == "bids" and (folder / "participants.tsv").exists():
        from hci_collect.interop.bids import write_participants

        write_participants(folder)
    if kind not in ("results", "validation"):
        return
    from hci_collect.analysis.results import RECORD, rebuild_without

    if kind == "results" and rebuild_without(folder, participant):
        return
    # What cannot be computed again loses their rows, and the summaries that they went into.
    tables = [path for path in folder.glob("*.csv") if not _drop_rows(path, participant)]
    summaries = [
        path for path in tables if path.name.startswith(("by_", "correlations", "confusion", "per_"))
    ]
    for path in [
        *summaries,
        *folder.glob("figures/*.svg"),
        *(folder / name for name in ("report.html", "summary.json", RECORD)),
    ]:
        path.unlink(missing_ok=True)


def _drop_rows(path: Path, participant: str) -> bool:
    """False if the table has no column of participants."""
    with path.open(encoding="utf-8", errors="replace", newline="") as file:
        header, *rows = list(csv.reader(file)) or [[]]
    if "participant" not in header:
        return False
    column = header.index("participant")
    if len(kept := [row for row in rows if row[column : column + 1] != [participant]]) < len(rows):
        with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([header, *kept])
    return True
