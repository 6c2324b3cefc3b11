"""Long work reports the share that is done, from 0 to 1."""

from collections.abc import Callable

Progress = Callable[[float], None]


def silent(_: float) -> None:
    pass


def part_of(whole: Progress, done: int, count: int) -> Progress:
    return lambda share: whole((done + share) / count)
