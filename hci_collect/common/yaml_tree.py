"""YAML as plain text, lists and mappings that remember their lines.

Scalars stay text, so that `no` and `007` mean what was typed; the models convert them.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from hci_collect.common.errors import UserError
from hci_collect.common.files import MEGABYTE, read_text

MAX_BYTES = 5 * MEGABYTE
MAX_DEPTH = 40
MAX_VALUES = 500_000  # With every alias written out.

BACKSLASH_REMEDY = "In double quotes a backslash starts an escape. Use / in paths, or single quotes."
_MANGLED_PATH = re.compile(r"[\x00-\x08\x0b-\x1f\x85\u2028\u2029]|^[A-Za-z]:[\t\n]")
_NO_BREAK_SPACE = re.compile(r"^[ -]*(?:[a-z_]+:)?\xa0", re.MULTILINE)
_NUMBER_SIGN = re.compile(r" #\d")  # As in "Open order #12".
_REMEDIES = {
    "escape": BACKSLASH_REMEDY,
    "hexdecimal": BACKSLASH_REMEDY,
    "nesting": f"It is nested deeper than the limit of {MAX_DEPTH}. Flatten it.",
    "mapping values": 'Put text that holds ": " in quotes, and line up the settings of a step.',
    "tab": "Indent with spaces, not tabs.",
    "cannot start any token": "Indent with spaces, not tabs, and put text that starts with a sign in quotes.",
}


class Mapping(dict[str, Any]):
    """A YAML mapping. `lines` has the line of each key."""

    def __init__(self, line: int) -> None:
        super().__init__()
        self.line = line
        self.lines: dict[str, int] = {}


class Items(list[Any]):
    """A YAML list. `lines` has the line of each item."""

    def __init__(self, line: int) -> None:
        super().__init__()
        self.line = line
        self.lines: dict[int, int] = {}


def line_of(tree: Any, location: tuple[str | int, ...]) -> int:
    """The line of the deepest part of `location` that the tree has."""
    line: int = getattr(tree, "line", 1)
    for part in location:
        lines = getattr(tree, "lines", {})
        if part in lines:
            line, tree = lines[part], tree[part]
    return line


def read_yaml(path: Path) -> Any:
    text = read_text(path, MAX_BYTES)
    if pasted := _NO_BREAK_SPACE.search(text):
        line = text.count("\n", 0, pasted.end()) + 1
        raise UserError(
            f"{path}:{line}: this line has a no-break space, as pasted text can. Type its spaces again."
        )
    try:
        return _Builder(path, text).document()
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        remedy = next(
            (advice for sign, advice in _REMEDIES.items() if sign in str(error.problem)),
            "Check the indentation, quotes and brackets on this line and the one before.",
        )
        raise UserError(f"{path}:{line}: this is not valid YAML ({error.problem}). {remedy}") from None
    except yaml.YAMLError:
        raise UserError(f"{path}:1: the file holds control characters. Save it as UTF-8 text.") from None


class _Builder:
    def __init__(self, path: Path, text: str) -> None:
        self._path, self._text = path, text
        self._events: Iterator[Any] = yaml.parse(text, yaml.CBaseLoader)
        self._anchors: dict[str, tuple[Any, int, int]] = {}  # value, size, height
        self._size = self._deepest = 0

    def document(self) -> Any:
        root = None
        for event in self._events:
            if isinstance(event, yaml.NodeEvent):
                value = self._value(event, 0)
                if root is not None and value is not None:
                    raise self._error(event, 'a second document starts here. Remove the "---" line.')
                root = value if root is None else root
        return root

    def _error(self, event: Any, message: str) -> UserError:
        return UserError(f"{self._path}:{event.start_mark.line + 1}: {message}")

    def _value(self, event: Any, depth: int) -> Any:
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise self._error(event, f'no "&{event.anchor}" comes before this. Put text in quotes.')
            value, size, height = self._anchors[event.anchor]
            self._count(event, size, depth + height)
            return value
        size_before, deepest_before, self._deepest = self._size, self._deepest, 0
        self._count(event, 1, depth)
        if event.tag:
            raise self._error(event, 'text that starts with "!" needs quotes.')
        if isinstance(event, yaml.ScalarEvent):
            if event.style == '"' and _MANGLED_PATH.search(event.value):
                raise self._error(event, f"this text holds a control character. {BACKSLASH_REMEDY}")
            end = event.end_mark
            if event.value and not event.style and end and _NUMBER_SIGN.match(self._text, end.index):
                raise self._error(
                    event, '"#" starts a comment, so the text would end there. Put it in quotes.'
                )
            value = event.value if event.value or event.style else None
        elif isinstance(event, yaml.SequenceStartEvent):
            value = self._items(event, depth)
        else:
            value = self._mapping(event, depth)
        if event.anchor:
            self._anchors[event.anchor] = value, self._size - size_before, self._deepest - depth
        self._deepest = max(self._deepest, deepest_before)
        return value

    def _count(self, event: Any, size: int, depth: int) -> None:
        self._size += size
        self._deepest = max(self._deepest, depth)
        if depth > MAX_DEPTH:
            raise self._error(event, f"this is nested deeper than the limit of {MAX_DEPTH}. Flatten it.")
        if self._size > MAX_VALUES:
            raise self._error(event, f"the file has over {MAX_VALUES:,} values. Use a conditions table.")

    def _items(self, start: Any, depth: int) -> Items:
        items = Items(start.start_mark.line + 1)
        while not isinstance(event := next(self._events), yaml.SequenceEndEvent):
            items.lines[len(items)] = event.start_mark.line + 1
            items.append(self._value(event, depth + 1))
        return items

    def _mapping(self, start: Any, depth: int) -> Mapping:
        mapping = Mapping(start.start_mark.line + 1)
        inherited: list[Any] = []
        while not isinstance(event := next(self._events), yaml.MappingEndEvent):
            key, value = self._value(event, depth + 1), self._value(next(self._events), depth + 1)
            if not isinstance(key, str):
                raise self._error(event, "a name is missing before the colon. Put text in quotes.")
            if key in mapping:
                raise self._error(
                    event,
                    f'"{key}" is already set on line {mapping.lines[key]}. '
                    'Remove one, or start a new step with "- ".',
                )
            if key == "<<":
                inherited = value if isinstance(value, list) else [value]
            else:
                mapping[key], mapping.lines[key] = value, event.start_mark.line + 1
        for parent in inherited:
            if not isinstance(parent, Mapping):
                raise self._error(start, '"<<" needs the alias of a set of settings, such as "*defaults".')
            for key in [key for key in parent if key not in mapping]:
                mapping[key], mapping.lines[key] = parent[key], parent.lines[key]
        return mapping
