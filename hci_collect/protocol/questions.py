"""The items of a form, and the scales that are scored from them."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from hci_collect.common.errors import suggest
from hci_collect.common.settings import AnyCase, Name, Settings, Text


def require_distinct(names: list[str]) -> list[str]:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(f'"{repeated[0]}" stands twice. Remove or rename one.')
    return names


def _distinct_or_blank(labels: list[str]) -> list[str]:
    require_distinct([label for label in labels if label])
    return labels


def option_values(options: list[str]) -> list[float]:
    """What each option is stored as: its number where all of them are numbers, and else its place from 1."""
    numbers = [option.strip().replace("−", "-").replace(",", ".") for option in options]
    if all(re.fullmatch(r"[+-]?\d+(\.\d\d?)?", number) for number in numbers):
        return list(map(float, numbers))
    return [place + 1.0 for place in range(len(options))]


Options = Annotated[list[Text], Field(min_length=2, max_length=24), AfterValidator(require_distinct)]
Labels = Annotated[list[Text], Field(min_length=2, max_length=24), AfterValidator(_distinct_or_blank)]
Bounds = Annotated[list[float], Field(min_length=2, max_length=2)]


class Question(Settings):
    name: Name
    question: Text
    likert: Labels | None = None
    """Labels from left to right; "" leaves a point bare. Numbers score as themselves, and words from 1."""
    choice: Options | None = None
    several: bool = False
    number: Bounds | None = None
    """The lowest and highest number that is accepted."""
    free_text: bool = False
    optional: bool = False

    @model_validator(mode="after")
    def _one_type(self) -> Self:
        if self._type_count > 1:
            raise ValueError(f'"{self.name}" has several of likert, choice, number and free_text. Keep one.')
        if self.number and self.number[0] >= self.number[1]:
            raise ValueError(f'"{self.name}" needs its lowest number first, as in [18, 99].')
        return self

    @property
    def _type_count(self) -> int:
        return sum(map(bool, (self.likert, self.choice, self.number, self.free_text)))

    def with_default_likert(self, labels: list[str] | None) -> Self:
        if self._type_count:
            return self
        if not labels:
            raise ValueError(f'item "{self.name}" has no type. Give it likert, choice, number or free_text.')
        return self.model_copy(update={"likert": labels})

    @property
    def bounds(self) -> list[float] | None:
        """The lowest and highest score, for items that have a score."""
        values = option_values(self.likert) if self.likert else self.number
        return values and [min(values), max(values)]


class Scale(Settings):
    items: Annotated[list[Name], Field(min_length=1), AfterValidator(require_distinct)]
    reversed: list[Name] = []
    score: Annotated[Literal["mean", "sum"], AnyCase] = "mean"
    onto: Bounds | None = None
    """Maps each item's range onto this one first. The mean onto [0, 100] is how the SUS is scored."""

    def check(self, name: str, questions: list[Question]) -> None:
        bounds = {question.name: question.bounds for question in questions if question.bounds}
        for item in self.items:
            if item not in bounds:
                raise ValueError(
                    f'scale "{name}" uses "{item}", which is not a Likert or number item. '
                    f"{suggest(item, bounds)}"
                )
            if self.score == "mean" and not self.onto and bounds[item] != bounds[self.items[0]]:
                raise ValueError(
                    f'scale "{name}" averages "{self.items[0]}" and "{item}", whose ranges differ. '
                    'Add "onto: [0, 100]" to put them on one.'
                )
        for item in self.reversed:
            if item not in self.items:
                raise ValueError(f'scale "{name}" reverses "{item}". Add it to the scale\'s items too.')

    def compute(self, questions: list[Question], answers: Mapping[str, float]) -> float | None:
        """The score, or None when an item was left out."""
        if not all(item in answers for item in self.items):
            return None
        bounds, total = {question.name: question.bounds or [] for question in questions}, 0.0
        for item in self.items:
            lowest, highest = bounds[item]
            value = lowest + highest - answers[item] if item in self.reversed else answers[item]
            if self.onto:
                value = self.onto[0] + (value - lowest) * (self.onto[1] - self.onto[0]) / (highest - lowest)
            total += value
        return total if self.score == "sum" else total / len(self.items)
