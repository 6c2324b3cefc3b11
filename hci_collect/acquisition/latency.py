"""How late a camera or light sensor stamps a flash of the screen."""

import numpy as np

from hci_collect.store.records import Floats

MAX_LATENCY_S = 0.45


def flash_delays(flashes: Floats, times: Floats, brightness: Floats) -> Floats:
    """For each flash that was seen, the time until the signal is halfway to its new level."""
    delays = []
    for flash in flashes:
        before = brightness[(times > flash - 0.15) & (times <= flash)]
        after = np.flatnonzero((times > flash) & (times < flash + MAX_LATENCY_S + 0.1))
        if len(before) < 2 or len(after) < 3:
            continue
        start, step = np.median(before), brightness[after[-1]] - np.median(before)
        if abs(step) <= 5 * before.std() + 1e-9:
            continue
        risen = (brightness - start) / step
        first = after[np.argmax(risen[after] >= 0.5)]
        delays.append(np.interp(0.5, risen[first - 1 : first + 1], times[first - 1 : first + 1]) - flash)
    return np.array(delays)
