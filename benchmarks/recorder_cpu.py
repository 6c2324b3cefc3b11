"""256 channels at 16 kHz, recorded by us and by LabRecorder from one outlet at the same time."""

import time
from pathlib import Path

import common
import h5py
import labrecorder
import numpy as np

from lab import Lab
from sources import Outlet

options = common.arguments(__doc__, labrecorder=Path, seconds=40)
with common.scratch() as folder, Outlet(rate=16_000, channels=256, form="float32") as outlet:
    lab = Lab(folder)
    lab.protocol("- {task: work, duration: 5 min}")
    lab.devices({"eeg": {"type": "lsl", "name": outlet.name}})
    lab.start()
    with labrecorder.recording(options.labrecorder, folder / "peer.xdf", outlet.name) as peer:
        lab.wait_for_step("work", 5)
        before = np.array([common.usage(pid) for pid in (lab.process.pid, peer.pid)])
        time.sleep(options.seconds)
        after = np.array([common.usage(pid) for pid in (lab.process.pid, peer.pid)])
    lab.ask("skip")
    lab.finish()
    with h5py.File(lab.file) as file:
        lost = (np.diff(file["streams/eeg/data"][:, 0]) - 1).sum()
ours, theirs = 100 * (after - before)[:, 0] / options.seconds
common.show("Our whole process tree", ours, "% CPU")
common.show("LabRecorderCLI", theirs, "% CPU")
common.show("Ratio", ours / theirs, "×", at_most=0.5)
common.show("Samples lost", lost, at_most=0)
common.show("Our memory", after[0, 1], "MB")
common.show("LabRecorderCLI's memory", after[1, 1], "MB")
