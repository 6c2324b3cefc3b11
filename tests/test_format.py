"""What version 1 stored must open whole in every later release."""

import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest

from hci_collect import open_session
from lab import cli


@pytest.fixture
def stored(tmp_path):
    return Path(shutil.copytree(Path(__file__).with_name("format_v1"), tmp_path / "v1"))


def assert_whole(path, status, ended_by):
    assert "every checksum matches" in cli("info", path, "--verify")
    with open_session(path) as session:
        assert (session.status, list(session.steps["ended_by"])) == (status, ended_by)
        assert session.task("first").ratings.quadrant == "HVLA"
        assert set(np.diff(session.stream("index").data[:, 0])) == {1}
        assert len(session.task("first").stream("index")) == pytest.approx(50, abs=2)
        assert sum(1 for _ in session.stream("face").frames()) == len(session.stream("face").time) > 5


def test_a_session_opens(stored):
    assert_whole(stored / "study/P01_01.h5", "complete", ["time", "autopilot", "time"])


def test_an_interrupted_recording_recovers_and_resumes(stored):
    cli("recover", stored)
    assert_whole(stored / "study/P02_01.h5", "recovered", ["time", "autopilot", "interrupted"])
    options = "--devices", "devices.yaml", "--out", ".", "--headless", "--autopilot", "answers.yaml"
    assert "Verdict: good" in cli(
        "run", "protocol.yaml", "--participant", "P02", "--resume", *options, cwd=stored
    )


def test_a_newer_version_is_refused(stored):
    with h5py.File(stored / "study/P01_01.h5", "r+") as file:
        file.attrs["format_version"] = 99
    assert "Upgrade hci-collect" in cli("info", stored / "study/P01_01.h5", ok=False)
