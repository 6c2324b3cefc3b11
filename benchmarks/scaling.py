"""Every command and library call on a usual input, and on one ten times the size."""

import time

import common
import inputs
import numpy as np

from hci_collect import open_session, open_study
from hci_collect.console import replay
from hci_collect.console.workspace import Workspace
from lab import Lab, write


def command(*arguments):
    cost = common.measure(*common.COMMAND, *arguments)
    return f"{cost.wall_s:.1f} s, {cost.peak_mb:.0f} MB"


def call(work):
    started = time.perf_counter()
    work()
    return f"{time.perf_counter() - started:.3f} s"


def exports(path, folder, kinds):
    for kind in kinds:
        yield f"export {kind}", command("export", path, "--format", kind, "--out", folder / kind)


def length(folder, size):
    """A session of 10 minutes"""
    path = inputs.long_session(folder / "in", 10 * size)
    yield "info", command("info", path)
    yield "analyze", command("analyze", path, "--out", folder / "results")
    yield from exports(path, folder, ("bids", "csv", "video", "share"))
    yield "validate self-report", command("validate", "self-report", path, "--fps", 1, "--out", folder / "v")
    inputs.write_xdf(folder / "eeg.xdf", *inputs.eeg(10 * size), 500)
    yield "import", command("import", folder / "eeg.xdf", "--participant", "P02", "--out", folder / "xdf")
    inputs.interrupted_recording(folder / "crash", 10 * size)
    yield "recover", command("recover", folder / "crash")
    calls = {
        "open_session, ratings, quality": lambda s: (s.ratings, s.quality),
        "a task's to_pandas": lambda s: s.task("t5").stream("eeg").to_pandas(),
        "the session's to_pandas": lambda s: s.to_pandas(rate=10),
        "epochs": lambda s: s.stream("eeg").epochs(s.tasks, 0.2, 0.8),
        "to_mne": lambda s: s.stream("eeg").to_mne(),
        "frame_at": lambda s: s.stream("face").frame_at(400),
        "a task's frames": lambda s: list(s.task("t5").stream("face").frames()),
        "the console's Review": lambda _: replay.describe_session(path),
    }
    open_session(path).task("t0").stream("eeg").to_mne()  # Loads the libraries.
    for name, work in calls.items():
        with open_session(path) as session:
            yield name, call(lambda: work(session))  # noqa: B023


def trials(folder, size):
    """A protocol of 300 trials"""
    lab = Lab(folder)
    write(folder / "rows.csv", "word,kind\n" + "".join(f"w{n},k{n % 7}\n" for n in range(300 * size)))
    steps = "[{fixation: 1 s}, {task: $word, duration: 2 s}, {sam: [valence, arousal]}]"
    path = lab.protocol(
        f"- {{block: b, for_each: rows.csv, order: shuffled, no_repeat: kind, steps: {steps}}}"
    )
    lab.devices({"eeg": {"type": "simulated"}, "face": {"type": "simulated", "signal": "face"}})
    yield "check", command("check", path)
    yield "run at --speed 1000", command(*lab.arguments("--speed", 1000))
    yield "info", command("info", lab.file)
    yield "analyze", command("analyze", lab.file, "--out", folder / "results")
    yield from exports(lab.file, folder, ("bids", "csv"))
    yield "tasks", call(lambda: open_session(lab.file).tasks)


def participants(folder, size):
    """A study of 40 short sessions"""
    Lab(folder).protocol("- {task: work, duration: 1 s}")
    inputs.study(sessions := folder / "sessions/study", 40 * size)
    yield "info", command("info", sessions)
    yield "open_study, ratings", call(lambda: open_study(sessions).ratings)
    yield "the console's Study, again", call(Workspace(folder).overview)
    yield from exports(sessions, folder, ("bids", "csv", "share"))
    yield "withdraw", command("withdraw", folder, "--participant", "P07", "--yes")


def pictures(folder, size):
    """50 pictures"""
    labelled = inputs.labelled_pictures(folder / "faces", 50 * size)
    yield "face", command("face", labelled, "--out", folder / "faces.csv")
    yield "validate expressions", command("validate", "expressions", labelled, "--out", folder / "v")


def tables(folder, size):
    """A table of 500 rows"""
    rows = np.arange(500 * size)
    norms = inputs.table(folder / "norms.csv", len(rows), picture=rows, valence=(1, 9), arousal=(1, 9))
    yield "select-stimuli", command("select-stimuli", norms, "--out", folder / "s")
    points = {f"{axis}{n}": (-1, 1) for n in range(1, 23) for axis in "xy"}
    chosen = {"participant": rows // 25, "choice_fear": rows % 2, "choice_happiness": rows % 3 // 2}
    marks = inputs.table(folder / "marks.csv", len(rows), **points, **chosen)
    yield "train classifiers", command("train", "classifiers", marks, "--out", folder / "c")
    frames = np.arange(5 * len(rows))
    units = {"participant": frames // 500, "time": frames % 500 / 5, "AU04": (0, 1), "AU12": (0, 1)}
    rated = inputs.table(folder / "rated.csv", len(frames), **units, valence=(1, 9))
    yield "train gru (a row a second)", command("train", "gru", rated, "--out", folder / "g")


PARTS = {part.__name__: part for part in (length, trials, participants, pictures, tables)}
for name in common.arguments(__doc__, parts=",".join(PARTS)).parts.split(","):
    print(f"{PARTS[name].__doc__:36}{'usual':>20}{'ten times':>20}")
    with common.scratch() as usual, common.scratch() as large:
        for (what, small), (_, big) in zip(PARTS[name](usual, 1), PARTS[name](large, 10), strict=True):
            print(f"  {what:34}{small:>20}{big:>20}", flush=True)
