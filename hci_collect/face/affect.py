"""What follows from a frame's scores: its expression, valence, arousal and blinks."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hci_collect.face import EXPRESSIONS, Scores

AROUSAL_UNITS = tuple(
    f"au{n:02}" for n in (1, 2, 4, 5, 6, 7, 9, 10, 12, 14, 15, 17, 18, 20, *range(23, 28), 43)
)
AROUSAL_WINDOW_S = 60.0
EYES_CLOSED, EYES_OPEN = 0.5, 0.35


def top_expression(probabilities: NDArray[Any]) -> NDArray[Any]:
    """The most probable expression of each row; empty where there is no face."""
    known = np.nan_to_num(probabilities, nan=-np.inf)
    return np.where(np.isfinite(known).any(axis=1), np.array(EXPRESSIONS)[known.argmax(axis=1)], "")


def valence(scores: Any) -> NDArray[Any]:
    """Happiness less the strongest of sadness, anger, fear and disgust."""
    unpleasant = np.fmax.reduce([scores[f"p_{name}"] for name in ("sadness", "anger", "fear", "disgust")])
    return np.asarray(scores["p_happiness"] - unpleasant)


def arousal(times: NDArray[Any], units: Mapping[str, Any]) -> NDArray[Any]:
    """The mean of the five action units that stand highest above their own mean over the last 60 s."""
    names = [name for name in AROUSAL_UNITS if name in units]
    if len(names) < 5:
        return np.full(len(times), np.nan)
    values = np.column_stack([-units[name] if name == "au43" else units[name] for name in names]).astype(
        float
    )
    first = np.searchsorted(times, times - AROUSAL_WINDOW_S, side="right")

    def window_sums(terms: NDArray[Any]) -> Any:
        running = np.vstack([np.zeros(len(names)), terms.cumsum(axis=0)])
        return running[1:] - running[first]

    above = values - window_sums(np.nan_to_num(values)) / np.maximum(window_sums(np.isfinite(values)), 1)
    highest: NDArray[Any] = -np.sort(-above, axis=1)[:, :5].mean(axis=1)  # NaN sorts last.
    return highest


def blinks(closure: NDArray[Any]) -> NDArray[Any]:
    """1 in the frame where the eyes close after having been open."""
    decided = np.flatnonzero((closure > EYES_CLOSED) | (closure < EYES_OPEN))
    onsets = np.where(np.isnan(closure), np.nan, 0.0)
    onsets[decided[1:][np.diff((closure[decided] > EYES_CLOSED).astype(int)) > 0]] = 1
    return onsets


class History:
    """Arousal and blinks of a video that comes in batches."""

    def __init__(self) -> None:
        self._recent: Scores = {}

    def extend(self, scores: Scores) -> Scores:
        names = [name for name in ("time", *AROUSAL_UNITS) if name in scores]
        known = {name: np.concatenate([self._recent.get(name, []), scores[name]]) for name in names}
        still_needed = known["time"] > known["time"][-1] - AROUSAL_WINDOW_S
        self._recent = {name: values[still_needed] for name, values in known.items()}
        new = slice(-len(scores["time"]), None)
        return {"blink": blinks(known["au43"])[new], "face_arousal_proxy": arousal(known["time"], known)[new]}
