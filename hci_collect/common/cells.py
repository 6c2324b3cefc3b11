"""Numbers from the cells of a user's table."""

from pathlib import Path

import pandas as pd

from hci_collect.common.errors import UserError


def numeric(table: pd.DataFrame, columns: list[str], path: Path) -> pd.DataFrame:
    """A decimal comma is read as a point, and an empty cell or NA as missing."""
    cells = table[columns].map(lambda cell: cell.strip().replace(",", ".").replace("−", "-"))
    numbers: pd.DataFrame = cells.apply(pd.to_numeric, errors="coerce").astype(float)
    is_missing = cells.map(str.lower).isin(["", "na", "n/a", "nan"])
    for column in columns:
        if len(bad := table.loc[~numbers[column].abs().lt(1e30) & ~is_missing[column], column]):
            raise UserError(
                f'{path}: "{bad.iloc[0][:40]}" in the column "{column}" is not a number. '
                "Correct it, or empty the cell."
            )
    return numbers
