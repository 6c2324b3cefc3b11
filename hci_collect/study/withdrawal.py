"""Removes everything of one participant under a folder."""

import shutil
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from hci_collect.common.errors import UserError, suggest
from hci_collect.common.outputs import claimed_folders
from hci_collect.store import register
from hci_collect.store.paths import SessionPaths, find_recordings, find_sessions, participant_of
from hci_collect.store.reader import SessionFile
from hci_collect.study.withdrawn_outputs import holds, named_after, own_files, rewrite_without


@dataclass
class Withdrawal:
    participant: str
    study_folders: set[Path] = field(default_factory=set)
    sessions: list[SessionPaths] = field(default_factory=list)
    deleted: list[Path] = field(default_factory=list)
    rewritten: list[tuple[Path, str]] = field(default_factory=list)  # Output folders, and their kinds.
    unreachable: list[str] = field(default_factory=list)

    def describe(self) -> list[str]:
        lines = [f"NOT reach {copy}" for copy in self.unreachable]
        lines += [f"remove {self.participant} from the {kind} in {folder}" for folder, kind in self.rewritten]
        return lines + [f"delete {path}" for path in self.deleted]

    def outcome(self) -> list[str]:
        done = f"{self.participant} has withdrawn. Only the pseudonym and the date are kept here."
        return [done, *(f'Still to do: run "hci-collect withdraw" on {copy}' for copy in self.unreachable)]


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
    outputs = list(claimed_folders(top))
    studies = studies or {study for folder, kind, study in outputs if holds(folder, kind, participant)}
    if not studies:
        others = sorted({who[1] for who in everyone.values()})
        remedy = suggest(participant, others) if others else "Check the pseudonym and the folder."
        raise UserError(f'{top} holds no session, result or export of "{participant}". {remedy}')
    if len(studies) > 1:
        raise UserError(
            f'"{participant}" is in several studies here ({", ".join(sorted(studies))}). '
            "Name the folder of one."
        )
    plan = Withdrawal(
        participant, {p.file.parent for p, who in theirs.items() if not who[2]} | set(registers), list(theirs)
    )
    plan.rewritten = [(folder, kind) for folder, kind, study in outputs if study in studies]
    found = {paths.file for paths in theirs if paths.file.exists()}
    found = found.union(*(named_after(participant, folder) for folder in plan.study_folders))
    found = found.union(*(own_files(folder, kind, participant) for folder, kind in plan.rewritten))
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
        rewrite_without(folder, kind, plan.participant)
