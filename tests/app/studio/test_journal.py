import pickle
import subprocess
import sys

import numpy as np
import pytest

from kinemix.app.studio.journal import Header, Journal
from kinemix.core.camera import Camera
from kinemix.core.errors import KinemixError
from tests.tracks import make_track

HEADER = Header("Take 1", Camera.usual(640, 480), "silhouette", "bme", "", 1.8, None)
SIGHTINGS = make_track(20, untracked=slice(3, 6)).evidence.sightings
WRITER = """
import pathlib, pickle, sys, time
from kinemix.app.studio.journal import Journal
header, sightings = pickle.load(sys.stdin.buffer)
journal = Journal.create(pathlib.Path(sys.argv[1]), header)
for row in range(len(sightings)):
    journal.append(sightings[row : row + 1])
print(flush=True)
time.sleep(60)
"""


def test_killed_process_loses_no_frame_and_a_running_one_is_left_alone(tmp_path):
    command = [sys.executable, "-c", WRITER, tmp_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        pickle.dump((HEADER, SIGHTINGS), writer.stdin)
        writer.stdin.flush()
        writer.stdout.readline()
        while_running = Journal.abandoned(tmp_path)
        writer.kill()
    assert while_running == []
    [journal] = Journal.abandoned(tmp_path)
    assert journal.header == HEADER
    for name, column in vars(journal.read().sightings).items():
        np.testing.assert_array_equal(column, getattr(SIGHTINGS, name), strict=True)
    journal.discard()
    assert not any(tmp_path.iterdir())


def test_damaged_journals_are_not_offered(tmp_path):
    (tmp_path / "empty.take").touch()
    (tmp_path / "noise.take").write_bytes(bytes(range(256)) * 40)
    assert Journal.abandoned(tmp_path) == []


def test_unwritable_folder_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(KinemixError, match="Cannot record"):
        Journal.create(tmp_path / "file" / "takes", HEADER)
