"""The ready protocols and device files, and a new study folder made from them."""

import shutil
from pathlib import Path

from hci_collect.common.errors import UserError, suggest

_PACKAGE = Path(__file__).parents[1]
READY = (
    _PACKAGE / "ready" if (_PACKAGE / "ready").is_dir() else _PACKAGE.parent
)  # In a wheel, or in a checkout.


def template_names() -> list[str]:
    return sorted(path.parent.name for path in READY.glob("protocols/*/protocol.yaml"))


def create_study(folder: Path, template: str) -> None:
    from hci_collect.protocol.schema import write_schema

    if template not in template_names():
        raise UserError(f'"{template}" is not a ready protocol. {suggest(template, template_names())}')
    if folder.exists() and (
        folder.is_file() or any(not path.name.startswith(".") for path in folder.iterdir())
    ):
        raise UserError(f"{folder} is not empty, and nothing is overwritten. Name a new folder.")
    shutil.copytree(READY / "protocols" / template, folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
    shutil.copyfile(READY / "devices" / "simulated.yaml", folder / "devices.yaml")
    protocol = folder / "protocol.yaml"
    protocol.write_text(
        protocol.read_text(encoding="utf-8").replace("$schema=../", "$schema=./"), encoding="utf-8"
    )
    (folder / "answers.yaml").write_text(
        "# For --autopilot, such as:  shopping: {valence: 8, arousal: 2}\n", encoding="utf-8"
    )
    write_schema(folder / "protocol.schema.json")
