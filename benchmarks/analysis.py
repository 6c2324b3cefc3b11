"""Loading against pyxdf, and analysing studies of 42 and 420 sessions."""

import time

import common
import inputs
import numpy as np
import pyxdf

import made_up
from hci_collect import open_session


def best_of_two(work):
    def once():
        started = time.perf_counter()
        work()
        return time.perf_counter() - started

    return min(once(), once())


def loading(folder):
    times, values = (
        np.arange(3_600_000) / 1000,
        np.random.default_rng(0).standard_normal((3_600_000, 64), np.float32),
    )
    inputs.write_xdf(folder / "hour.xdf", times, values)
    stream = made_up.signal("eeg", "EEG", times, values, 1000, [f"c{n}" for n in range(64)])
    path = made_up.session(folder, "P01", [{"name": "task", "start": 1500, "end": 1800}], [stream])
    theirs = best_of_two(lambda: pyxdf.load_xdf(folder / "hour.xdf"))
    common.show("pyxdf loads an hour of 64 channels at 1 kHz", theirs, "s")
    one = best_of_two(lambda: open_session(path).task("task").stream("eeg").to_pandas())
    common.show(f"A task of five minutes ({one:.3f} s) is faster by", theirs / one, "×", at_least=20)
    whole = best_of_two(lambda: open_session(path).stream("eeg").to_pandas())
    common.show(f"The whole ({whole:.2f} s) is faster by", theirs / whole, "×", at_least=3)


def studies(folder):
    seconds = {}
    for count in (42, 420):
        inputs.study(folder / str(count), count)
    for size, run in (("42", "first"), ("42", "again"), ("420", "first")):
        seconds[size, run] = common.measure(
            *common.COMMAND, "analyze", folder / size, "--out", folder / f"out{size}"
        ).wall_s
        common.show(
            f"{size} sessions of 48 s, {run}", seconds[size, run], "s", at_most=10 if run == "again" else None
        )
    common.show("420 against 42", seconds["420", "first"] / seconds["42", "first"], "×", at_most=11)


for part in common.arguments(__doc__, parts="loading,studies").parts.split(","):
    with common.scratch() as scratch:
        {"loading": loading, "studies": studies}[part](scratch)
