"""The one exception that reaches users as a message instead of a traceback."""

import difflib
from collections.abc import Callable, Iterable
from typing import Any


class UserError(Exception):
    """One or more problems that the user can fix. Each names its cause and its remedy."""

    def __str__(self) -> str:
        return "\n".join(self.args)


def suggest(found: str, choices: Iterable[str]) -> str:
    """A sentence that offers the closest choice, or else all of them."""
    by_lower_case = {choice.lower(): choice for choice in choices}
    if close := difflib.get_close_matches(found.lower(), by_lower_case, n=1):
        return f'Did you mean "{by_lower_case[close[0]]}"?'
    return f"Choose from: {', '.join(list(by_lower_case.values())[:30]) or 'nothing'}."


def all_of(*loaders: Callable[[], Any]) -> list[Any]:
    """Their results, or all of their problems at once."""
    results, problems = [], list[str]()
    for load in loaders:
        try:
            results.append(load())
        except UserError as error:
            problems += error.args
    if problems:
        raise UserError(*problems)
    return results
