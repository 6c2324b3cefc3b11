"""A stream as MNE's Raw, with steps, markers and gaps as annotations."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from hci_collect.common.errors import UserError
from hci_collect.interop.grid import own_grid, sample_at
from hci_collect.store.channels import channels_of
from hci_collect.store.reader import SessionFile, StoredStream

_TYPES = {"eeg": "eeg", "ecg": "ecg", "gsr": "gsr"}
BLOCK = 50_000


def markers(file: SessionFile) -> Iterator[tuple[float, str]]:
    for stream in file.streams.values():
        if (
            stream.header.content != "video"
            and not stream.header.continuous
            and stream.header.scope != "input"
        ):
            yield from zip(
                stream.times().tolist(), (" ".join(map(str, row)) for row in stream.values()), strict=True
            )


def bare_raw(stream: StoredStream, start: float = -np.inf, end: float = np.inf) -> tuple[Any, float]:
    """Without annotations, and the session time of its first sample. Gaps hold zeros."""
    import mne

    times, rate = own_grid(stream, start, end)
    if not len(times):
        raise UserError(f'"{stream.name}" has no samples here, so there is nothing to give to MNE.')
    channels = list(channels_of(stream, {}))
    # MNE wants volts and siemens. A channel whose unit is unknown keeps its numbers.
    scale = np.array(
        [1e-6 * c.factor if c.factor and c.kind in _TYPES and not c.is_resistance else 1.0 for c in channels]
    )
    scale = np.where(
        [c.kind == "eeg" and not c.factor for c in channels], 1e-6, scale
    )  # LSL's convention for EEG.
    data = np.empty((len(stream.header.channels), len(times)))
    for first in range(0, len(times), BLOCK):
        data[:, first : first + BLOCK] = (
            np.nan_to_num(sample_at(stream, times[first : first + BLOCK], False)) * scale
        ).T
    types = ["misc" if channel.is_resistance else _TYPES.get(channel.kind, "misc") for channel in channels]
    info = mne.create_info(stream.header.channels, rate, types, verbose="error")
    return mne.io.RawArray(data, info, verbose="error"), float(times[0])


def annotated_raw(
    file: SessionFile, stream: StoredStream, start: float = -np.inf, end: float = np.inf
) -> Any:
    import mne

    raw, zero = bare_raw(stream, start, end)
    spans = [(step.start, step.end, f"{step.kind}/{step.name}") for step in file.steps]
    spans += [(first, last, "BAD_gap") for first, last in stream.gaps.tolist()]
    spans += [(time, time, f"marker/{text}") for time, text in markers(file)]
    last = zero + raw.n_times / raw.info["sfreq"]
    inside = [
        (max(a, zero) - zero, min(b, last) - max(a, zero), text)
        for a, b, text in spans
        if a < last and (b > zero or a >= zero)
    ]
    if inside:
        raw.set_annotations(mne.Annotations(*zip(*inside, strict=True)), emit_warning=False)
    return raw
