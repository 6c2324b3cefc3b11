"""Keeps users' text from becoming a formula when a spreadsheet opens a CSV file."""

import re
from typing import Any

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def as_text(cell: Any) -> Any:
    if isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell):
        return f"'{cell}"
    return cell


def write_csv(table: Any, path: Any, **options: Any) -> None:
    """A DataFrame, with empty cells for what was not measured."""
    safe = table.rename(columns=as_text)
    for index, kind in enumerate(safe.dtypes):
        if kind.kind not in "iufb":
            cells = safe.iloc[:, index]
            safe.isetitem(index, cells.map({cell: as_text(cell) for cell in cells.dropna().unique()}))
    safe.to_csv(path, index=False, encoding="utf-8", **options)
