"""The interface that every kind of device implements."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Annotated

from pydantic import AfterValidator, ValidationInfo

from hci_collect.common.settings import AnyCase, Name, Seconds, Settings, resolve_file
from hci_collect.store.records import StreamHeader, StreamItem

READ_S = 0.2  # The longest that `Source.read` should wait.


def absolute_file(text: str, info: ValidationInfo) -> str:
    relative = resolve_file(text, info)
    return str((info.context["folder"] / relative).absolute()) if info.context else relative


AbsoluteFile = Annotated[str, AfterValidator(absolute_file)]


def _not_scrambled(kind: str) -> str:
    """Any kind may be recorded, but a slip such as GRS would keep a signal out of the analysis."""
    for known in ("GSR", "EDA", "ECG", "PPG", "EEG"):
        if kind.upper() != known and sorted(kind.upper()) == sorted(known):
            raise ValueError(f'cannot be "{kind}". Did you mean "{known}"?')
    return kind


Kind = Annotated[Name, AfterValidator(_not_scrambled)]


class DeviceError(Exception):
    """The device is not there, or has stopped. The message says what to do."""


@dataclass(frozen=True)
class CurrentStep:
    kind: str = ""
    name: str = ""


class Source(ABC):
    """An open device. One thread opens, reads and closes it, and opens it again after any exception."""

    header: StreamHeader
    warnings: tuple[str, ...] = ()  # For the operator to confirm before the start.
    silence_hint = "Check that it is switched on and sending."
    step = CurrentStep()  # Kept up to date by the recorder.

    @abstractmethod
    def read(self) -> list[StreamItem]:
        """What has come since the last call. Video comes as one BGR picture per `Samples`.

        The arrays need to stay valid only until the next call.
        """

    def recording_starts(self) -> None:  # noqa: B027
        """Lets a replay start from its beginning."""

    def close(self) -> None:  # noqa: B027
        pass


class Device(Settings):
    """One entry of a device file."""

    type: Annotated[str, AnyCase]
    optional: bool = False
    latency: Seconds = 0.0
    """How late its stamps are. Alignment subtracts it."""
    publish: bool = False
    kind: Kind | None = None
    """What it measures, such as EEG, GSR, ECG or PPG, where the device does not say."""

    @abstractmethod
    def open(self) -> Source:
        """Raises DeviceError within about ten seconds if the device cannot be had."""

    @property
    def is_simulated(self) -> bool:
        return False

    @property
    def scope(self) -> str:
        """The consent scope that recording it needs."""
        return ""
