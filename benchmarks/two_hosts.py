"""A source and a recorder in two network namespaces, with delay both ways and different clocks.

Needs root, iproute2, vde-switch and vde-wirefilter. No packet leaves the namespaces.
"""

import os
import subprocess
import time
from contextlib import ExitStack

import common
import numpy as np

from hci_collect import open_session
from lab import Lab
from sources import Outlet

AHEAD_S = 86_400
options = common.arguments(__doc__, delay_ms=10, seconds=40)
with common.scratch() as folder, ExitStack() as stack:

    def background(*command):
        process = subprocess.Popen(list(map(str, command)), stdin=subprocess.PIPE, stdout=subprocess.DEVNULL)
        stack.callback(process.wait)
        stack.callback(process.terminate)
        time.sleep(1)

    inside = {}
    for number, side in enumerate(("source", "recorder"), 1):
        subprocess.run(["ip", "netns", "add", space := f"hci-{side}-{os.getpid()}"], check=True)
        stack.callback(subprocess.run, ["ip", "netns", "delete", space])
        inside[side] = ["ip", "netns", "exec", space]
        background(*inside[side], "vde_switch", "--sock", folder / side, "--tap", "wire")
        for command in ("link set lo up", "link set wire up", f"address add 10.77.0.{number}/24 dev wire"):
            subprocess.run([*inside[side], "ip", *command.split()], check=True)
    background("wirefilter", "-v", f"{folder / 'source'}:{folder / 'recorder'}", "-d", options.delay_ms)
    other_clock = [
        *inside["source"],
        "unshare",
        "--time",
        "--fork",
        "--kill-child",
        "--monotonic",
        str(AHEAD_S),
    ]
    outlet = stack.enter_context(Outlet(prefix=other_clock, clock_ahead=AHEAD_S))
    lab = Lab(folder)
    lab.protocol(f"- {{task: work, duration: {options.seconds} s}}")
    lab.devices(f"peers: [10.77.0.1]\ndevices: {{eeg: {{type: lsl, name: {outlet.name}}}}}")
    common.measure(*inside["recorder"], *common.COMMAND, *lab.arguments())
    session = open_session(lab.file)
    eeg = session.stream("eeg")
    common.show(
        "Largest error",
        1000 * np.abs(eeg.time + session.attributes["clock_zero"] - eeg.data[:, 1]).max(),
        "ms",
        at_most=1,
    )
    common.show("Stored uncertainty, which allows for a one-sided delay", 1000 * eeg.time_uncertainty, "ms")
