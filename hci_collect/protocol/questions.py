"""The items of a form, and the scales that are scored from them."""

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


Options = Annotated[list[Text], Field(min_length=2, max_length=24), AfterValidator(require_distinct)]


class Question(Settings):
    name: Name
    question: Text
    likert: Options | None = None
    """Labels from left to right, scored from 1."""
    choice: Options | None = None
    several: bool = False
    number: Annotated[list[float], Field(min_length=2, max_length=2)] | None = None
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
        return [1, len(self.likert)] if self.likert else self.number


class Scale(Settings):
    items: Annotated[list[Name], Field(min_length=1)]
    reversed: list[Name] = []
    score: Annotated[Literal["mean", "sum"], AnyCase] = "mean"

    def check(self, name: str, questions: list[Question]) -> None:
        scored = [question.name for question in questions if question.bounds]
        for item in self.items:
            if item not in scored:
                raise ValueError(
                    f'scale "{name}" uses "{item}", which is not a Likert or number item. '
                    f"{suggest(item, scored)}"
                )
        for item in self.reversed:
            if item not in self.items:
                raise ValueError(f'scale "{name}" reverses "{item}". Add it to the scale\'s items too.')

    def compute(self, questions: list[Question], answers: Mapping[str, float]) -> float | None:
        """The score, or None when an item was left out."""
        if not all(item in answers for item in self.items):
            return None
        mirror = {question.name: sum(question.bounds or []) for question in questions}
        total = sum(
            mirror[item] - answers[item] if item in self.reversed else answers[item] for item in self.items
        )
        return total if self.score == "sum" else total / len(self.items)
