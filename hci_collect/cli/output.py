"""Tables and progress in a terminal."""

import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from hci_collect.common.progress import Progress


def print_table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> None:
    cells = [[" ".join(str(cell).split()) for cell in row] for row in [header, *rows]]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    print("\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells))


def print_frame(table: Any, most: int = 40) -> None:
    if len(table):
        shown = table.head(most).round(9)  # Below that lie only rounding errors.
        print(shown.to_string(index=False, na_rep="", float_format=lambda value: f"{value:z.3g}"))


@contextmanager
def progress(what: str) -> Iterator[Progress]:
    """A bar in a terminal, and a line now and then in a log."""
    if not sys.stderr.isatty():
        last = time.monotonic()

        def now_and_then(share: float) -> None:
            nonlocal last
            if time.monotonic() > last + 5:
                last = time.monotonic()
                print(f"{what}: {share:.0%}", file=sys.stderr)

        yield now_and_then
        return
    from rich.console import Console
    from rich.progress import Progress as Bar

    with Bar(console=Console(stderr=True), transient=True, refresh_per_second=2) as bar:
        task = bar.add_task(what, total=1)
        yield lambda share: bar.update(task, completed=share)
