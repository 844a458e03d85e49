import json
import pickle
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import asdict, replace

import numpy as np
import pytest

from kinemix import export, load_track
from kinemix.core.camera import Camera
from kinemix.core.capture.journal import Entry, Header, Journal
from kinemix.core.errors import KinemixError
from tests.damage import damage_database
from tests.tracks import make_track, with_hands

HEADER = Header("Take 1", Camera.usual(640, 480), "silhouette", "bme", "", 1.8, None)
SIGHTINGS = make_track(20, untracked=slice(3, 6)).evidence.sightings
WRITER = """
import pathlib, pickle, sys, time
from kinemix.core.capture.journal import Entry, Journal
header, sightings = pickle.load(sys.stdin.buffer)
journal = Journal.create(pathlib.Path(sys.argv[1]), header)
for row in range(len(sightings)):
    journal.append(sightings[[row]], [Entry(0, 7, True, sightings[[row]])])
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
    for name, column in vars(journal.read()[0].sightings).items():
        np.testing.assert_array_equal(column, getattr(SIGHTINGS, name), strict=True)
    journal.discard()
    assert not any(tmp_path.iterdir())


def test_columns_may_appear_and_vanish_during_a_take(tmp_path):
    wide = with_hands(make_track(20)).evidence.sightings
    wide.hand_points[:], wide.shot[5:] = 7, 1
    narrow = replace(wide, hand_points=None, hand_weights=None)
    with Journal.create(tmp_path, HEADER) as journal:
        for row in range(20):
            sighting = (wide if 4 <= row < 9 else narrow)[[row]]
            journal.append(sighting, [Entry(0, 0, True, sighting)])
        found = journal.read()[0].sightings
    assert found.hand_points.shape == wide.hand_points.shape
    assert found.hand_points[:, 0, 0, 0].tolist() == [0] * 4 + [7] * 5 + [0] * 11
    assert np.array_equal(found.shot, wide.shot)


def test_everybody_is_kept_apart_and_the_one_followed_longest_comes_first(tmp_path):
    rows = make_track(30, fps=10).evidence.sightings
    with Journal.create(tmp_path, HEADER) as journal:
        for frame in range(30):
            row = rows[[frame]]
            people = [Entry(0, 1, frame < 8, row)] * (frame < 20)  # followed until a click
            people += [Entry(1, 2, frame >= 8, row)] * (5 <= frame < 15)
            people += [Entry(2, 3 if frame < 22 else 2, True, row)] * (frame >= 18)  # 2 returns
            people += [Entry(3, 4, False, row)] * (frame < 3)  # a poster
            journal.append(row, people)
        found = [np.flatnonzero(each.sightings.tracked).tolist() for each in journal.read()]
    assert found == [[*range(5, 15), *range(18, 30)], [*range(20)]]


def test_a_journal_of_the_first_version_opens_whole(tmp_path):
    names = "time", "status", "window", "points", "turn", "gates", "means", "deviations"
    with closing(sqlite3.connect(tmp_path / "old.take", isolation_level=None)) as file:
        file.executescript(
            "PRAGMA journal_mode=WAL; CREATE TABLE header (json); CREATE TABLE frames (row)"
        )
        file.execute("INSERT INTO header VALUES (?)", [json.dumps(asdict(HEADER))])
        for row in range(20):
            data = b"".join(getattr(SIGHTINGS, name)[row].tobytes() for name in names)
            file.execute("INSERT INTO frames VALUES (?)", [data])
    [journal] = Journal.abandoned(tmp_path)
    with journal:
        assert journal.header == HEADER and Journal.abandoned(tmp_path) == []
        found = journal.read()[0].sightings
    for name in names:
        np.testing.assert_array_equal(getattr(found, name), getattr(SIGHTINGS, name), strict=True)
    assert not found.shot.any()


def test_damaged_journals_are_not_offered(tmp_path):
    (tmp_path / "empty.take").touch()
    (tmp_path / "noise.take").write_bytes(bytes(range(256)) * 40)
    assert Journal.abandoned(tmp_path) == []


@pytest.fixture
def path(tmp_path):
    with Journal(tmp_path / "short.take", HEADER) as journal:
        for row in range(8):
            journal.append(SIGHTINGS[[row]], [Entry(0, 0, True, SIGHTINGS[[row]])])
    return journal.path


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        (
            "CREATE VIEW endless AS WITH n AS (SELECT 1 UNION ALL SELECT * FROM n) SELECT 1",
            "tables",
        ),
        ("UPDATE header SET json = replace(json, '1.8', '-1.8')", "header"),
        ("UPDATE header SET json = zeroblob(100000)", "too big"),
        ("UPDATE layouts SET json = replace(json, '[0, 21, 3]', '[9999, 21, 3]')", "wrong shape"),
        ("UPDATE sightings SET frame = -1 WHERE frame = 2", "frame is missing"),
        ("UPDATE sightings SET row = zeroblob(length(row))", "time does not increase"),
    ],
)
def test_a_damaged_journal_is_refused_by_name_and_cause(path, script, cause):
    with closing(sqlite3.connect(path, isolation_level=None)) as file:
        file.execute(script)
    with pytest.raises(KinemixError, match=rf"short\.take.*{cause}"), Journal.open(path) as journal:
        journal.read()


def test_a_changed_journal_is_refused_or_gives_a_track_that_opens(path):
    sound, rng, solved = path.read_bytes(), np.random.default_rng(0), 0
    for _ in range(50):
        path.write_bytes(sound)
        change = damage_database(path, rng)
        try:
            with Journal.open(path) as journal:
                scene = journal.solve()
        except KinemixError:
            continue
        solved += 1
        export(scene, track := path.with_suffix(".npz"))
        assert load_track(track).tracked.any(), change
    assert 0 < solved < 50


def test_a_full_take_stops_and_keeps_its_frames(tmp_path, monkeypatch):
    monkeypatch.setattr("kinemix.core.capture.journal.MAX_FRAMES", 2)
    with Journal.create(tmp_path, HEADER) as journal:
        with pytest.raises(KinemixError, match="holds 2 frames"):
            for row in range(3):
                journal.append(SIGHTINGS[[row]])
        assert len(journal.read()[0].sightings) == 2


def test_unwritable_folder_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(KinemixError, match="Cannot record"):
        Journal.create(tmp_path / "file" / "takes", HEADER)
