"""Each stated limit, just inside and far beyond it, under caps of 2 GB and 60 s."""

import gzip
import resource
import subprocess
import time

import common
import cv2
import numpy as np

from lab import write

MEMORY, SECONDS = 2_000_000_000, 60
HEAD = "name: s\nsteps:\n"
ROWS = "- {block: b, for_each: rows.csv, steps: [{task: $word, duration: 1 s}]}"


def capped(what, should_pass, *arguments):
    started = time.perf_counter()
    done = subprocess.run(
        [*common.COMMAND, *map(str, arguments)],
        capture_output=True,
        text=True,
        timeout=SECONDS,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY)),
    )
    is_right = (done.returncode == 0) == should_pass and "Traceback" not in done.stderr
    outcome = "accepted" if done.returncode == 0 else done.stderr.strip().splitlines()[-1].split(": ", 1)[-1]
    print(f"{what:34}{time.perf_counter() - started:6.1f} s  {'' if is_right else 'WRONG: '}{outcome[:110]}")


def nested(depth):
    return "- " + "{block: b, steps: [" * depth + "{fixation: 1 s}" + "]}" * depth


with common.scratch() as folder:

    def check(what, should_pass, steps, *more):
        capped(what, should_pass, "check", write(folder / "protocol.yaml", HEAD + steps), *more)

    check("YAML of 4.9 MB", True, f"- text: {'word ' * 980}\n" * 1000)
    check("YAML of 100 MB", False, f"- text: {'word ' * 1000}\n" * 20_000)
    check("100,000 levels", False, "- " + "[" * 100_000)
    check("495,000 values", True, "- fixation: 1 s\n" * 165_000)
    bomb = "".join(f"- &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]\n" for n in range(20))
    check("9^20 values by aliases", False, "- &a0 [x]\n" + bomb)
    check("12 blocks deep", True, nested(12))
    check("15 blocks deep", False, nested(15))
    check("200,000 steps", True, "- {block: b, repeat: 99999, steps: [{fixation: 1 s}, {text: x}]}")
    check("10^10 steps", False, "- " + "{block: b, repeat: 100000, steps: [" * 2 + "{text: x}" + "]}" * 2)
    check("24 hours", True, "- fixation: 24 h")
    check("25 hours", False, "- fixation: 25 h")
    for what, should_pass, count, width in (
        ("99,999 rows in 19 MB", True, 99_999, 180),
        ("9 million rows in 18 MB", False, 9_000_000, 0),
        ("a table of 100 MB", False, 50_000, 2000),
    ):
        write(folder / "rows.csv", "word\n" + f"w{'x' * width}\n" * count)
        check(what, should_pass, ROWS)
    for count in (64, 10_000):
        room = write(
            folder / "room.yaml",
            "devices:\n" + "".join(f"  d{n}: {{type: simulated}}\n" for n in range(count)),
        )
        check(f"{count:,} devices", count == 64, "- text: x", "--devices", room)
    (folder / "tool/happy").mkdir(parents=True)
    with (folder / "tool/happy/export.csv").open("wb") as file:
        file.truncate(3_000_000_000)
    capped("an export of 3 GB", False, "validate", "expressions", folder / "tool", "--out", folder / "v")
    for side in (7000, 30_000):
        cv2.imwrite(str(folder / "huge.png"), np.zeros((side, side), np.uint8))
        capped(
            f"a picture of {side:,}²", side == 7000, "face", folder / "huge.png", "--out", folder / "f.csv"
        )
    (folder / "junk.xdf").write_bytes(b"XDF:\x08" + b"\xff" * 7 + b"\x00\x02\x00" + gzip.compress(bytes(100)))
    capped(
        "an XDF chunk of 2^56 bytes",
        False,
        "import",
        folder / "junk.xdf",
        "--participant",
        "P01",
        "--out",
        folder,
    )
