"""Skin conductance level and responses, by NeuroKit2's default pipeline."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from hci_collect.analysis.physiology.stretches import Features, stretches, usable_part
from hci_collect.analysis.spans import Span, length, within
from hci_collect.store.channels import Channel
from hci_collect.store.reader import StoredStream

NAMES = ("scl", "scr_per_min", "scr_amplitude")
SMALLEST_RESPONSE_US = 0.01
SHORTEST_S, FLAT_S = 5.0, 30.0  # A coarse ADC can rest on one step for a long while.


class Skin:
    def __init__(self, stream: StoredStream, channel: Channel) -> None:
        import neurokit2

        self.unit = "µS" if channel.factor else channel.unit or "unknown"
        self._spans: list[Span] = []
        levels, responses = [np.empty((0, 2))], [np.empty((0, 2))]
        for stretch in stretches(stream, channel.index, 100, SHORTEST_S, FLAT_S):
            if not np.ptp(stretch.values) or (channel.is_resistance and stretch.values.min() <= 0):
                continue
            values = (channel.factor or 1) * (1 / stretch.values if channel.is_resistance else stretch.values)
            parts = neurokit2.eda_phasic(neurokit2.eda_clean(values, stretch.rate), stretch.rate)
            self._spans.append(stretch.span)
            levels.append(np.column_stack([stretch.times, parts["EDA_Tonic"]]))
            with suppress(ValueError, IndexError):  # How NeuroKit2 says that there is no peak.
                _, peaks = neurokit2.eda_peaks(parts["EDA_Phasic"].to_numpy(), stretch.rate)
                found = np.column_stack([stretch.times[peaks["SCR_Peaks"]], peaks["SCR_Amplitude"]])
                # Its own threshold is relative, so in a quiet recording it would count noise.
                responses.append(found[found[:, 1] >= (SMALLEST_RESPONSE_US if channel.factor else 0)])
        self.level, self._responses = np.concatenate(levels), np.concatenate(responses)

    def features(self, active: Sequence[Span]) -> Features:
        if isinstance(part := usable_part(active, self._spans), str):
            return dict.fromkeys(NAMES, part)
        level = self.level[within(self.level[:, 0], part), 1]
        sizes = self._responses[within(self._responses[:, 0], part), 1]
        return {
            "scl": float(level.mean()) if len(level) else "the task is shorter than one sample",
            "scr_per_min": 60 * len(sizes) / length(part),
            "scr_amplitude": float(sizes.mean()) if len(sizes) else "there was no response",
        }
