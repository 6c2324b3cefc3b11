"""The commands that must answer at once."""

import common
import numpy as np

import made_up
from hci_collect.study.templates import READY
from lab import Lab, write


def fastest(*arguments):
    return min(common.measure(*common.COMMAND, *arguments).wall_s for _ in range(3))


with common.scratch() as folder:
    common.show("--help", fastest("--help"), "s", at_most=0.3)
    ready = READY / "protocols/computer-tasks/protocol.yaml", "--devices", READY / "devices/grove-gsr.yaml"
    common.show("check", fastest("check", *ready), "s", at_most=1)
    for count, target in ((10_000, 3), (50_000, None)):
        write(folder / "rows.csv", "word,kind\n" + "".join(f"w{n},k{n % 7}\n" for n in range(count)))
        steps = "[{fixation: 1 s}, {task: $word, duration: 2 s}, {sam: [valence]}]"
        protocol = Lab(folder).protocol(
            f"- {{block: b, for_each: rows.csv, order: shuffled, no_repeat: kind, steps: {steps}}}"
        )
        common.show(f"check of {count:,} trials", fastest("check", protocol), "s", at_most=target)
    times = np.arange(3_800_000) / 1000
    stream = made_up.signal(
        "eeg", "EEG", times, np.zeros((len(times), 128), np.float32), 1000, [f"c{n}" for n in range(128)]
    )
    path = made_up.session(
        folder, "P01", [{"name": f"t{n}", "start": 30 * n, "end": 30 * n + 30} for n in range(120)], [stream]
    )
    common.show(f"info on {path.stat().st_size / 1e9:.1f} GB", fastest("info", path), "s", at_most=1)
    common.show("info --verify", fastest("info", path, "--verify"), "s")
    common.show(
        "The demo, without a display",
        common.measure(*common.COMMAND, "demo", "--out", folder / "demo").wall_s,
        "s",
        at_most=90,
    )
