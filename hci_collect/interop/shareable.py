"""A copy of a session without video, audio, screen, free text, or anything that names the lab's PCs."""

import json
import math
import re
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

from hci_collect.store.reader import SessionFile
from hci_collect.store.records import StreamHeader
from hci_collect.store.writer import Contents, write_session

_PLAIN_EVENTS = ("dropped_refresh", "sound_started", "alarm_cleared")


def without_folders(text: str) -> str:
    """The last part of an absolute path or an address. Other text stays."""
    if re.match(r"(?i)https?://", text):
        return urlsplit(text).path.rstrip("/").rpartition("/")[2] or "web page"
    return re.split(r"[/\\]", text)[-1] if re.match(r"[A-Za-z]:[/\\]|[/\\~]|\.\.[/\\]", text) else text


def _shareable_header(header: StreamHeader) -> StreamHeader | None:
    return replace(header, source="") if header.content == "numbers" and header.scope != "audio" else None


def write_shareable(file: SessionFile, folder: Path, name: str) -> None:
    contents = Contents.of(file)
    contents.documents = {}
    contents.attributes["shared"] = True
    contents.responses = [response for response in contents.responses if not math.isnan(response.value)]
    contents.events = [
        e if e.kind in _PLAIN_EVENTS else replace(e, detail="") for e in contents.events if e.kind != "note"
    ]
    contents.steps = [
        replace(
            step,
            stimulus=without_folders(step.stimulus),
            variables=json.dumps(
                {key: without_folders(value) for key, value in json.loads(step.variables).items()}
            ),
        )
        for step in contents.steps
    ]
    write_session(folder / f"{name}.h5", contents, earlier=file, revise=_shareable_header)
