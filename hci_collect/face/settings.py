"""The choices that shape face scores. Importing this loads no library."""

from dataclasses import dataclass
from pathlib import Path

from hci_collect.common.errors import UserError


@dataclass(frozen=True)
class FaceSettings:
    models: tuple[str, ...] = ("builtin",)
    landmarks: bool = False
    fps: float | None = None  # None analyses every frame.
    model_folder: Path | None = None

    def __post_init__(self) -> None:
        if self.fps is not None and not 0 < self.fps <= 1000:
            raise UserError(
                f"fps is {self.fps:g}. Give a number above 0, or leave it out to analyse every frame."
            )
