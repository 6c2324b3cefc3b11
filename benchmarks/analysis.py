"""Loading against pyxdf, and analysing studies of 42 and 420 sessions."""

import shutil
import struct
import time

import common
import h5py
import numpy as np
import pyxdf

import made_up
from hci_collect import open_session


def write_xdf(path, times, values):
    """As LabRecorder does: half a second per chunk, and a stamp on every sample."""

    def chunk(tag, content):
        return struct.pack("<BIH", 4, len(content) + 2, tag) + content

    header = f"<info><name>eeg</name><type>EEG</type><channel_count>{values.shape[1]}</channel_count>"
    header += "<nominal_srate>1000</nominal_srate><channel_format>float32</channel_format></info>"
    rows = np.zeros(500, [("size", "u1"), ("time", "<f8"), ("values", "<f4", values.shape[1])])
    with path.open("wb") as file:
        file.write(
            b"XDF:"
            + chunk(1, b"<info><version>1.0</version></info>")
            + chunk(2, struct.pack("<I", 1) + header.encode())
        )
        for first in range(0, len(times), 500):
            rows["size"], rows["time"], rows["values"] = (
                8,
                times[first : first + 500],
                values[first : first + 500],
            )
            file.write(chunk(3, struct.pack("<IBI", 1, 4, 500) + rows.tobytes()))
            if first % 5000 == 0:
                file.write(chunk(4, struct.pack("<Idd", 1, times[first], 0)))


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
    write_xdf(folder / "hour.xdf", times, values)
    stream = made_up.signal("eeg", "EEG", times, values, 1000, [f"c{n}" for n in range(64)])
    path = made_up.session(folder, "P01", [{"name": "task", "start": 1500, "end": 1800}], [stream])
    theirs = best_of_two(lambda: pyxdf.load_xdf(folder / "hour.xdf"))
    common.show("pyxdf loads an hour of 64 channels at 1 kHz", theirs, "s")
    one = best_of_two(lambda: open_session(path).task("task").stream("eeg").to_pandas())
    common.show(f"A task of five minutes ({one:.3f} s) is faster by", theirs / one, "×", at_least=20)
    whole = best_of_two(lambda: open_session(path).stream("eeg").to_pandas())
    common.show(f"The whole ({whole:.2f} s) is faster by", theirs / whole, "×", at_least=3)
    for command in (
        ("import", folder / "hour.xdf", "--participant", "P02"),
        ("analyze", path),
        ("export", path, "--format", "bids"),
    ):
        cost = common.measure(*common.COMMAND, *command, "--out", folder / command[0])
        common.show(f"{command[0]} of that hour ({cost.peak_mb:.0f} MB)", cost.wall_s, "s")


def studies(folder):
    originals, seconds = [made_up.planted_session(folder / "42", number) for number in range(1, 43)], {}
    (folder / "420").mkdir()
    for number in range(420):
        with h5py.File(shutil.copy(originals[number % 42], folder / f"420/Q{number}_01.h5"), "r+") as file:
            file.attrs["participant"] = f"Q{number}"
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
