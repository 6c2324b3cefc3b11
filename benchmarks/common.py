"""What the benchmarks share: measuring a process, and printing figures against their targets."""

import argparse
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

sys.path.insert(
    0, str(Path(__file__).parents[1] / "tests")
)  # Its sources and made-up sessions serve here too.
COMMAND = [sys.executable, "-m", "hci_collect"]


@dataclass(frozen=True)
class Cost:
    wall_s: float
    cpu_s: float
    peak_mb: float
    output: str


def measure(*command, **options):
    """GNU time starts it, because a child of this process would inherit its peak memory."""
    with tempfile.NamedTemporaryFile("r", encoding="utf-8") as figures:
        started = time.perf_counter()
        timed = ["time", "-o", figures.name, "-f", "%U %S %M", *map(str, command)]
        done = subprocess.run(timed, capture_output=True, text=True, stdin=subprocess.DEVNULL, **options)
        assert done.returncode == 0, done.stdout + done.stderr
        user, system, kilobytes = map(float, figures.read().split())
    return Cost(time.perf_counter() - started, user + system, kilobytes / 1000, done.stdout)


def usage(pid, with_children=True):
    """CPU seconds so far, to the nanosecond, and megabytes in memory."""
    top, seconds, megabytes = psutil.Process(pid), 0.0, 0.0
    for process in [top, *(top.children(recursive=True) if with_children else ())]:
        with suppress(psutil.Error, OSError):
            seconds += time.clock_gettime(~process.pid << 3 | 2)  # Linux's id of a process's CPU clock.
            megabytes += process.memory_info().rss / 1e6
    return seconds, megabytes


@contextmanager
def scratch():
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


def arguments(description, **options):
    """An option is required if it is given as a type, and else has the given default."""
    parser = argparse.ArgumentParser(description=description)
    for name, given in options.items():
        kind = (
            {"type": given, "required": True}
            if isinstance(given, type)
            else {"type": type(given), "default": given}
        )
        parser.add_argument(f"--{name.replace('_', '-')}", **kind)
    return parser.parse_args()


def show(what, value, unit="", at_most=None, at_least=None):
    target = ""
    if at_most is not None or at_least is not None:
        is_met = value <= at_most if at_least is None else value >= at_least
        target = (
            f"  {'met' if is_met else 'MISSED'}: "
            f"{f'at most {at_most:g}' if at_least is None else f'at least {at_least:g}'}"
        )
    print(f"{what:62}{value:10.4g} {unit:6}{target}", flush=True)
