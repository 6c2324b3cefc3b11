"""The kinds of step. A step's first key is its kind, and is also a field of its model."""

import re
from pathlib import PurePosixPath
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo, WithJsonSchema, model_validator

from hci_collect.common.files import MEGABYTE, read_text
from hci_collect.common.settings import (
    AnyCase,
    Duration,
    File,
    Name,
    OneOrMany,
    Seconds,
    Settings,
    Text,
    resolve_file,
)
from hci_collect.common.yaml_tree import BACKSLASH_REMEDY
from hci_collect.protocol.questions import Labels, Options, Question, Scale, require_distinct

Dimension = Annotated[Literal["valence", "arousal", "dominance"], AnyCase]
Scope = Annotated[Literal["video", "audio", "screen", "input", "sharing"], AnyCase]
UNTIMED_GUESS_S = 8.0  # Per page or question, to estimate a plan's length.


def _arguments(value: object) -> object:
    if isinstance(value, str):
        if " " in value.strip():
            raise ValueError("must list the program and each argument apart, as in [notepad, my file.txt].")
        return [value]
    return value


def _words(value: object) -> object:
    return value.replace(",", " ").split() if isinstance(value, str) else value


def _one_command_or_many(value: object) -> object:
    many = isinstance(value, list) and all(isinstance(item, list) for item in value)
    return value if many else [value]


def _program(arguments: list[str]) -> list[str]:
    if re.search(r"[\x00-\x1f]", arguments[0]):
        raise ValueError(f"{arguments[0]!r} is not a program. {BACKSLASH_REMEDY}")
    return arguments


def is_address(target: str) -> bool:
    return bool(re.match(r"(?i)https?://", target))


def _file_or_address(target: str, info: ValidationInfo) -> str:
    if target.lower().startswith("www."):
        raise ValueError(f'"{target}" is not a full address. Write "https://{target}".')
    return target if is_address(target) else resolve_file(target, info)


def _function(reference: str, info: ValidationInfo) -> str:
    file, _, function = reference.rpartition(":")
    if not file.endswith(".py") or not function.strip().isidentifier():
        raise ValueError(f'"{reference}" must name a file and a function in it, as in "stroop.py:run".')
    return f"{resolve_file(file, info)}:{function.strip()}"


Command = Annotated[list[Text], Field(min_length=1), BeforeValidator(_arguments), AfterValidator(_program)]
Commands = Annotated[list[Command], BeforeValidator(_one_command_or_many), WithJsonSchema({"type": "array"})]
Colour = Annotated[str, AnyCase, Field(pattern=r"^(black|white|gr[ae]y|#[0-9a-f]{6})$")]


class Step(Settings):
    kind: ClassVar[str]
    observed: ClassVar[bool] = False  # Whether it can be rated and gets a row in tasks.csv.
    asks: ClassVar[bool] = False  # Whether it cannot end without an answer.

    name: Name | None = None
    """What the step is called in the results."""
    for_groups: Annotated[list[Name], OneOrMany] = []
    """Only these between-subject groups get the step."""
    trigger: Annotated[int, Field(ge=1, le=255)] | None = None
    """A byte sent to the trigger port at the step's first screen refresh."""

    @property
    def label(self) -> str:
        return self.name or (PurePosixPath(self.stimulus).stem if self.stimulus else self.kind)

    @property
    def stimulus(self) -> str:
        return ""

    @property
    def summary(self) -> str:
        """A few words of what it says or asks."""
        content = getattr(self, "instructions", None) or getattr(self, self.kind)
        words = (
            ", ".join(content) if isinstance(content, list) else content if isinstance(content, str) else ""
        )
        return "" if words == self.label else words if len(words) <= 50 else f"{words[:47]}..."

    @property
    def seconds(self) -> float | None:
        """The time after which the step ends by itself."""
        return getattr(self, "duration", None)

    @property
    def estimated_seconds(self) -> float:
        return self.seconds or UNTIMED_GUESS_S


class Consent(Step):
    kind = "consent"
    asks = True

    consent: File
    """A Markdown or text file."""
    version: Name | None = None
    """Stored with the answer. By default, a checksum of the text."""
    scopes: dict[Scope, Text] = {}
    """What a participant may refuse on its own, each with the sentence that they tick."""
    body: Annotated[str, WithJsonSchema(None)] = ""

    @model_validator(mode="after")
    def _read_body(self, info: ValidationInfo) -> Self:
        if not info.context:
            return self
        return self.model_copy(update={"body": read_text(info.context["folder"] / self.consent, MEGABYTE)})


class TextPage(Step):
    kind = "text"

    text: Text
    """What to show, in Markdown."""
    duration: Duration | None = None
    """Without it the participant continues when ready."""


class Rest(Step):
    kind = "rest"
    observed = True

    rest: Name
    duration: Duration
    instructions: Text | None = None

    @property
    def label(self) -> str:
        return self.name or self.rest


class Task(Step):
    kind = "task"
    observed = True

    task: Name
    instructions: Text = ""
    duration: Duration | None = None
    """A fixed length, with no Done button."""
    limit: Duration | None = None
    """The longest it may take; Done ends it early."""
    run: Command | None = None
    """A program and its arguments. No shell is involved."""
    open: Annotated[str, AfterValidator(_file_or_address)] | None = None
    """A web address, a web page, or a document of which each attempt gets a fresh copy."""
    open_with: Command | None = None
    """The program that opens it, instead of the system's choice."""
    desktop: bool = False
    """Show the desktop although nothing is started, as for a task in the system's settings."""
    ask_to_save: bool | None = None
    """Ask the participant to save before closing. By default, only when a document was opened."""
    close_wait: Seconds = 15.0
    """How long a program may take to close before it is forced."""
    before: Commands = []
    after: Commands = []

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.duration and self.limit:
            raise ValueError('a task has "duration" (fixed) or "limit" (ends on Done), not both. Remove one.')
        if not self.duration and not self.limit:
            raise ValueError('a task needs "duration: 3 min" (fixed) or "limit: 5 min" (ends on Done).')
        if self.run and self.open:
            raise ValueError(
                'a task has "run" or "open", not both. "open_with" names the program for a file.'
            )
        if self.open_with and not self.open:
            raise ValueError('"open_with" needs "open". To start a program by itself, use "run".')
        return self

    @property
    def label(self) -> str:
        return self.name or self.task

    @property
    def stimulus(self) -> str:
        return self.open or ""

    @property
    def seconds(self) -> float | None:
        return self.duration or self.limit

    @property
    def on_desktop(self) -> bool:
        return bool(self.run or self.open or self.desktop)


class Sam(Step):
    kind = "sam"
    asks = True

    sam: Annotated[
        list[Dimension], Field(min_length=1), BeforeValidator(_words), AfterValidator(require_distinct)
    ]
    points: Annotated[Literal[5, 7, 9], BeforeValidator(lambda v: int(v) if str(v).isdecimal() else v)] = 9
    practice: bool = False
    """A round for learning the scale. It rates nothing."""
    instructions: Text | None = None

    @model_validator(mode="before")
    @classmethod
    def _valence_and_arousal_by_default(cls, tree: dict[str, Any]) -> dict[str, Any]:
        return {**tree, "sam": tree.get("sam") or ["valence", "arousal"]}


class Fixation(Step):
    kind = "fixation"

    fixation: Duration
    background: Colour = "black"

    @property
    def seconds(self) -> float:
        return self.fixation


class Picture(Step):
    kind = "picture"
    observed = True

    picture: File
    duration: Duration
    caption: Text = ""
    background: Colour = "black"

    @property
    def stimulus(self) -> str:
        return self.picture


class Playback(Step):
    observed = True

    duration: Duration | None = None
    """Stop after this long. By default the whole file plays."""
    mute: bool = False

    @property
    def stimulus(self) -> str:
        file: str = getattr(self, self.kind)
        return file


class Video(Playback):
    kind = "video"

    video: File


class Sound(Playback):
    kind = "sound"

    sound: File
    instructions: Text = ""


class Trace(Playback):
    kind = "trace"

    trace: File
    """The video that replays while the participant rates."""
    dimension: Annotated[Literal["valence", "arousal"], AnyCase] = "valence"
    instructions: Text | None = None

    @property
    def label(self) -> str:
        return self.name or f"{super().label}-{self.dimension}"


class Choice(Step):
    kind = "choice"
    asks = True

    choice: Text
    """The question."""
    options: Options
    several: bool = False
    image: File | None = None
    """A picture shown small beside the options."""


class Form(Step):
    kind = "form"
    asks = True

    form: Name
    instructions: Text = ""
    likert: Labels | None = None
    """The labels of every item that has no type of its own."""
    items: Annotated[list[Question], Field(min_length=1, max_length=500)]
    scales: dict[Name, Scale] = {}
    rates_previous: bool | None = None
    """Whether the answers are about the task before. By default they are in a block, after a task."""

    @model_validator(mode="after")
    def _complete_items(self) -> Self:
        items = [item.with_default_likert(self.likert) for item in self.items]
        require_distinct([item.name for item in items] + list(self.scales))
        for name, scale in self.scales.items():
            scale.check(name, items)
        return self.model_copy(update={"items": items})

    @property
    def label(self) -> str:
        return self.name or self.form

    @property
    def estimated_seconds(self) -> float:
        return UNTIMED_GUESS_S * len(self.items)


class Python(Step):
    kind = "python"
    observed = True

    python: Annotated[str, AfterValidator(_function)]
    """`file.py:function`. It gets the PsychoPy window and may return a dict of responses."""
    arguments: dict[str, Text] = {}
    """Passed to the function by name, as text."""

    @property
    def label(self) -> str:
        return self.name or self.python.rpartition(":")[2]


STEP_KINDS: dict[str, type[Step]] = {
    model.kind: model
    for model in (
        TextPage,
        Rest,
        Task,
        Sam,
        Consent,
        Fixation,
        Picture,
        Video,
        Sound,
        Choice,
        Form,
        Trace,
        Python,
    )
}


def rates_previous(step: Step) -> bool:
    if isinstance(step, Sam):
        return not step.practice
    return bool(step.rates_previous) if isinstance(step, Form) else isinstance(step, Choice)
