"""Scores a video, a picture or a folder of them, straight into a CSV file."""

import csv
import itertools
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from hci_collect.common.errors import UserError
from hci_collect.common.files import PICTURE_SUFFIXES, VIDEO_SUFFIXES, files_in, replacing
from hci_collect.common.progress import Progress, silent
from hci_collect.common.spreadsheet import as_text
from hci_collect.face import Scores, action_units
from hci_collect.face.engine import FaceEngine, joined
from hci_collect.face.frames import Video
from hci_collect.face.mesh import SUBSETS


def media_files(path: Path) -> list[Path]:
    if not path.exists():
        raise UserError(f"{path}: there is no such file or folder. Check the name.")
    files = files_in(path, PICTURE_SUFFIXES | VIDEO_SUFFIXES) if path.is_dir() else [path]
    if not files:
        raise UserError(f"{path}: this folder holds no pictures or videos. Name another.")
    return files


def is_picture(path: Path) -> bool:
    return path.suffix.lower() in PICTURE_SUFFIXES


def score_files(
    engine: FaceEngine,
    files: list[Path],
    fps: float | None,
    progress: Progress = silent,
    overlays: Any = None,
) -> Iterator[tuple[Path, Scores | UserError]]:
    """Batches of scores with their file. `overlays` gives the path for a file's overlay."""
    done = 0
    for still, group in itertools.groupby(files, is_picture):
        paths = list(group)
        for path, result in zip(paths, engine.pictures(paths), strict=True) if still else ():
            if overlays and not isinstance(result, UserError):
                _picture_overlay(path, result, overlays(path))
            yield path, result
            progress((done := done + 1) / len(files))
        for path in () if still else paths:
            try:
                video = Video(path)
                indices = video.sample(fps)
                batches = engine.follow(video.frames(indices))
                if overlays:
                    from hci_collect.face.overlay import write_overlay

                    batches = write_overlay(overlays(path), video.frames(indices), batches)
                for scores in batches:
                    yield path, scores
                    progress((done + scores["frame"][-1] / len(video.times)) / len(files))
            except UserError as error:
                yield path, error
            done += 1


def _overlay_suffix(path: Path) -> str:
    return ".png" if is_picture(path) else ".mp4"


def overlay_path(source: Path, out: Path) -> Path:
    """A folder for a folder, and else a file."""
    return out.with_suffix(".overlay" + ("" if source.is_dir() else _overlay_suffix(source)))


def _picture_overlay(path: Path, scores: Scores, target: Path) -> None:
    import cv2

    from hci_collect.face.frames import read_picture
    from hci_collect.face.overlay import draw

    cv2.imencode(".png", draw(read_picture(path), scores, 0))[1].tofile(target)


def resting_units(engine: FaceEngine, path: Path) -> dict[str, float]:
    """The baseline in a picture or clip of the face at rest."""
    results = [result for _, result in score_files(engine, media_files(path), 5)]
    if errors := [result for result in results if isinstance(result, UserError)]:
        raise errors[0]
    scores = joined(
        {name: batch[name] for name in action_units.UNITS} for batch in results if isinstance(batch, dict)
    )
    if not (baseline := action_units.baseline(scores)):
        raise UserError(f"{path}: no face was found, so it cannot be a baseline. Use a clear, frontal one.")
    return baseline


def write_scores(
    engine: FaceEngine,
    source: Path,
    out: Path,
    fps: float | None = None,
    points: int = 478,
    baseline: Path | None = None,
    overlay: bool = False,
    progress: Progress = silent,
) -> tuple[int, int, list[str]]:
    """Returns the number of rows, how many of them have a face, and the problems with single files."""
    files = media_files(source)
    if out.suffix.lower() != ".csv" or out.is_dir():
        raise UserError(f'{out}: the result is one CSV file. Give a name such as "faces.csv".')
    if points not in SUBSETS:
        raise UserError(f"--points is {points}. Choose 478, 68 or 49.")
    resting = resting_units(engine, baseline) if baseline else {}
    models = " ".join(f"{name}:{digest[:12]}" for name, digest in engine.provenance.items())
    rows, faces, problems, columns = 0, 0, [], list[str]()

    def name_of(path: Path) -> str:
        return path.relative_to(source).as_posix() if source.is_dir() else path.name

    def overlay_of(path: Path) -> Path:
        target = overlay_path(source, out)
        target = target / (name_of(path) + _overlay_suffix(path)) if source.is_dir() else target
        target.parent.mkdir(parents=True, exist_ok=True)
        return target

    out.parent.mkdir(parents=True, exist_ok=True)
    with replacing(out) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        for path, scores in score_files(engine, files, fps, progress, overlay_of if overlay else None):
            if isinstance(scores, UserError):
                problems.append(str(scores))
                continue
            cells = _cells(action_units.corrected(scores, resting), SUBSETS[points])
            if not columns:
                columns = list(
                    dict.fromkeys(
                        [*cells, *(("blink", "face_arousal_proxy") if engine.has_landmarks else ())]
                    )
                )
                writer.writerow(["source", *columns, "models"])
            count = len(scores["frame"])
            filled = [cells.get(name, [""] * count) for name in columns]
            writer.writerows(zip([as_text(name_of(path))] * count, *filled, [models] * count, strict=True))
            rows, faces = rows + count, faces + int(scores["face"].sum())
        if not rows:
            raise UserError(*problems)
    used: dict[str, Any] = {"models": engine.provenance, "fps": fps}
    if engine.has_landmarks:
        used |= {"arousal_units": action_units.MEASURED, "baseline": resting or None}
    out.with_suffix(".settings.json").write_text(json.dumps(used, indent=2), encoding="utf-8")
    return rows, faces, problems


def _cells(scores: Scores, points: tuple[int, ...]) -> dict[str, list[Any]]:
    def listed(values: Any, digits: int) -> list[Any]:
        if values.dtype.kind != "f":
            return list(values.tolist())
        cells = np.round(values.astype(float), digits).astype(object)
        cells[np.isnan(values)] = ""
        return list(cells.tolist())

    cells = {
        name: listed(values, 1 if name.startswith(("box", "head")) else 5)
        for name, values in scores.items()
        if name != "mesh"
    }
    if "mesh" in scores:
        coordinates = listed(scores["mesh"][:, points].reshape(len(scores["mesh"]), -1).T, 2)
        cells |= dict(
            zip((f"{axis}_{n}" for n in range(len(points)) for axis in "xyz"), coordinates, strict=True)
        )
    return cells
