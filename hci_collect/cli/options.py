"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Sessions = Annotated[Path, Argument(metavar="PATH", help="A session file, or a folder of them.")]
Out = Annotated[Path, Option(metavar="DIR", help="The folder to write to.")]
Participant = Annotated[str, Option(metavar="ID", help="A pseudonym, such as P07.")]
SessionNumber = Annotated[int, Option(min=1, max=999, metavar="N", help="2 or more for a repeat visit.")]
Fps = Annotated[float | None, Option(metavar="N", help="Analyse this many frames a second instead of all.")]
Landmarks = Annotated[
    bool, Option("--landmarks", help="Add mesh, head pose, blinks, action units and arousal.")
]
Models = Annotated[
    list[str] | None,
    Option("--model", metavar="NAME", help="builtin, a model card or a trained model. Several are averaged."),
]
ModelFolder = Annotated[
    Path | None, Option(metavar="DIR", help="Read optional models from here; download nothing.")
]
OtherTool = Annotated[
    Path | None,
    Option(
        "--faces",
        metavar="DIR",
        help="Use another tool's exports, named like the sessions, instead of our models.",
    ),
]
