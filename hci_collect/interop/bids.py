"""A session as BIDS: EEG through MNE-BIDS, other signals as physio, steps as events, and ratings."""

import gzip
import json
import math
import re
import unicodedata
import warnings
from pathlib import Path
from typing import Any

import pandas as pd

from hci_collect import __version__
from hci_collect.common.spreadsheet import write_csv
from hci_collect.interop.grid import own_grid, sample_at
from hci_collect.interop.mne_raw import BLOCK, bare_raw, markers
from hci_collect.interop.shareable import without_folders
from hci_collect.store.channels import channels_of
from hci_collect.store.reader import SessionFile, StoredStream

_EVENTS = {
    "trial_type": "Kind and name of the step, or BAD_gap for missing samples, or marker",
    "step_id": "The step in the session",
    "attempt": "1, or more after a redo",
    "stimulus": "The file or address that was shown",
    "valence": "SAM valence as given; the beh file states the scale",
    "arousal": "SAM arousal as given",
    "dominance": "SAM dominance as given",
    "marker": "What a marker stream sent",
}
_RESPONSES = {
    "step_id": "The step that asked",
    "about": "The step that was rated",
    "item": "What was asked",
    "answer": "The rating, the number, or the option's position from 1",
    "answer_label": "The option's label, or the scale",
}


def label(text: str) -> str:
    """BIDS allows only ASCII letters and digits."""
    plain = re.sub(r"[^A-Za-z0-9]", "", unicodedata.normalize("NFKD", text))
    return plain if plain and all(ord(letter) < 0x250 for letter in text) else text.encode().hex()


def _write_json(path: Path, content: dict[str, Any]) -> None:
    path.write_text(json.dumps(content, indent=2, ensure_ascii=False), encoding="utf-8")


def _write_table(stem: Path, table: pd.DataFrame, meanings: dict[str, str]) -> None:
    stem.parent.mkdir(parents=True, exist_ok=True)
    one_line = table.replace(r"[\t\r\n]+", " ", regex=True).replace("", None)
    write_csv(
        one_line, stem.with_suffix(".tsv"), sep="\t", na_rep="n/a", lineterminator="\n", float_format="%.10g"
    )
    _write_json(
        stem.with_suffix(".json"),
        {name: {"Description": text} for name, text in meanings.items() if name in table},
    )


def write_bids(file: SessionFile, root: Path) -> None:
    attributes = file.attributes
    subject, session, task = (
        label(attributes["participant"]),
        f"{attributes['session']:02}",
        label(attributes["study"]),
    )
    folder, prefix = root / f"sub-{subject}" / f"ses-{session}", f"sub-{subject}_ses-{session}_task-{task}"
    signals = [
        stream
        for stream in file.streams.values()
        if stream.header.content == "numbers"
        and stream.header.continuous
        and stream.header.scope != "audio"
        and len(stream)
    ]
    eegs = [
        stream
        for stream in signals
        if len(stream) > 1 and any(c.kind == "eeg" for c in channels_of(stream, {}))
    ]
    home, zero = folder / "beh" / prefix, 0.0
    for stream in reversed(eegs):  # The first is written last, and the other signals go with it.
        acquisition = label(stream.name) if len(eegs) > 1 else None
        raw, zero = bare_raw(stream)
        _write_eeg(raw, root, subject=subject, session=session, task=task, acquisition=acquisition)
        home = folder / "eeg" / (f"{prefix}_acq-{acquisition}" if acquisition else prefix)
        _write_table(Path(f"{home}_events"), _events(file, zero, stream), _EVENTS)
    if not eegs and len(events := _events(file, zero, None)):
        _write_table(Path(f"{home}_events"), events, _EVENTS)
    for stream in signals:
        if stream not in eegs:
            _write_physio(
                stream, Path(f"{home}_recording-{label(stream.name)}_physio"), zero, attributes["study"]
            )
    rows = [
        (r.step_id, r.about if r.about >= 0 else None, r.item, r.value, r.text)
        for r in file.responses
        if not math.isnan(r.value)
    ]
    if rows:
        _write_table(
            folder / "beh" / f"{prefix}_beh", pd.DataFrame(rows, columns=list(_RESPONSES)), _RESPONSES
        )


def _write_eeg(raw: Any, root: Path, **entities: str | None) -> None:
    import mne_bids

    with warnings.catch_warnings(action="ignore"):
        path = mne_bids.BIDSPath(root=root, datatype="eeg", **entities)
        mne_bids.write_raw_bids(
            raw, path, format="BrainVision", allow_preload=True, overwrite=True, verbose="error"
        )


def _events(file: SessionFile, zero: float, eeg: StoredStream | None) -> pd.DataFrame:
    rows: dict[int, dict[str, Any]] = {
        step.step_id: {
            "onset": step.start,
            "duration": step.end - step.start,
            "trial_type": f"{step.kind}/{step.name}",
        }
        | {"step_id": step.step_id, "attempt": step.attempt, "stimulus": without_folders(step.stimulus)}
        for step in file.steps
    }
    for response in file.responses:
        if response.item in ("valence", "arousal", "dominance") and response.about in rows:
            rows[response.about][response.item] = response.value
    others = [
        {"onset": a, "duration": b - a, "trial_type": "BAD_gap"}
        for a, b in (eeg.gaps.tolist() if eeg else ())
    ]
    others += [
        {"onset": time, "duration": 0.0, "trial_type": "marker", "marker": text}
        for time, text in markers(file)
    ]
    table = pd.DataFrame([*rows.values(), *others])
    return (
        table.assign(onset=table["onset"] - zero).sort_values("onset", kind="stable") if len(table) else table
    )


def _write_physio(stream: StoredStream, stem: Path, zero: float, task: str) -> None:
    times, rate = own_grid(stream)
    stem.parent.mkdir(parents=True, exist_ok=True)
    with stem.with_suffix(".tsv.gz").open("wb") as file, gzip.GzipFile("", "wb", 3, file, mtime=0) as packed:
        for first in range(0, len(times), BLOCK):
            block = pd.DataFrame(sample_at(stream, times[first : first + BLOCK], False))
            packed.write(
                block.to_csv(
                    sep="\t",
                    header=False,
                    index=False,
                    na_rep="n/a",
                    lineterminator="\n",
                    float_format="%.9g",
                ).encode()
            )
    names = [
        f"{name}_{n + 1}" if stream.header.channels.count(name) > 1 else name
        for n, name in enumerate(stream.header.channels)
    ]
    units = {name: {"Units": unit} for name, unit in zip(names, stream.header.units, strict=False) if unit}
    _write_json(
        stem.with_suffix(".json"),
        {"TaskName": task, "SamplingFrequency": rate, "StartTime": times[0] - zero, "Columns": names} | units,
    )


def write_overview(root: Path, study: str) -> None:
    made_by = [{"Name": "hci-collect", "Version": __version__}]
    _write_json(
        root / "dataset_description.json",
        {"Name": study, "BIDSVersion": "1.10.0", "DatasetType": "raw", "GeneratedBy": made_by},
    )
    write_participants(root)
    (root / "participants.json").unlink(missing_ok=True)
    (root / "README").write_text(
        f"The study {study}, exported by hci-collect. Signals are on an even grid at their measured rate. "
        "Missing samples are zeros marked BAD_gap in EEG, and n/a in physio. "
        "There is no video, audio or free text.\n",
        encoding="utf-8",
    )


def write_participants(root: Path) -> None:
    subjects = sorted(path.name for path in root.glob("sub-*"))
    pd.DataFrame({"participant_id": subjects}).to_csv(
        root / "participants.tsv", sep="\t", index=False, lineterminator="\n"
    )
