"""One participant's part in a folder of results or exports, and taking it out."""

import csv
import re
from pathlib import Path

from hci_collect.common.files import replacing


def named_after(participant: str, folder: Path) -> set[Path]:
    named = re.compile(rf"\.?{re.escape(participant)}_\d\d+(\..*)?")
    return {path for path in folder.glob("*") if named.fullmatch(path.name)}


def own_files(folder: Path, kind: str, participant: str) -> set[Path]:
    if kind == "bids":
        from hci_collect.interop.bids import label

        return set(folder.glob(f"sub-{label(participant)}"))
    inner = (folder, folder / ".cache", folder / "frames")
    return {path for place in inner for path in named_after(participant, place)}


def holds(folder: Path, kind: str, participant: str) -> bool:
    tables = (_read(path) for path in folder.glob("*.csv"))
    return bool(own_files(folder, kind, participant)) or any(
        rows != _without(rows, participant) for rows in tables
    )


def rewrite_without(folder: Path, kind: str, participant: str) -> None:
    if kind == "bids" and (folder / "participants.tsv").exists():
        from hci_collect.interop.bids import write_participants

        write_participants(folder)
    if kind not in ("results", "validation"):
        return
    from hci_collect.analysis.results import RECORD, rebuild_without

    if kind == "results" and rebuild_without(folder, participant):
        return
    # What cannot be computed again loses their rows, and the summaries that they went into.
    stale = [
        *folder.glob("figures/*.svg"),
        *(folder / name for name in ("report.html", "summary.json", RECORD)),
    ]
    for path in folder.glob("*.csv"):
        rows = _read(path)
        if (kept := _without(rows, participant)) != rows:
            with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
                csv.writer(file).writerows(kept)
        elif "participant" not in rows[0] and path.name.startswith(
            ("by_", "correlations", "confusion", "per_")
        ):
            stale.append(path)
    for path in stale:
        path.unlink(missing_ok=True)


def _read(path: Path) -> list[list[str]]:
    with path.open(encoding="utf-8", errors="replace", newline="") as file:
        return list(csv.reader(file)) or [[]]


def _without(rows: list[list[str]], participant: str) -> list[list[str]]:
    if "participant" not in rows[0]:
        return rows
    column = rows[0].index("participant")
    return rows[:1] + [row for row in rows[1:] if row[column : column + 1] != [participant]]
