import csv

import numpy as np
import pytest

from kinemix.core.body.skeleton import HIPS, WRISTS
from kinemix.core.formats.export import ExportOptions, export
from tests.tracks import make_track, with_face, with_hands


def read(track, folder, **options):
    export(track, folder / "take.csv", ExportOptions(**options))
    with (folder / "take.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def test_positions_and_angles_are_the_walk_s(tmp_path):
    track = make_track(30)
    rows = read(track, tmp_path, units="cm")
    hand = [[float(row[f"LeftHand_{axis}_cm"]) for axis in "xyz"] for row in rows]
    assert np.allclose(hand, 100 * track.joints[:, WRISTS[0]], atol=0.01)
    knee = np.degrees(0.4 - 0.35 * np.cos(2 * np.pi * track.time))
    assert np.allclose([float(row["left_knee_flexion_deg"]) for row in rows], knee, atol=0.02)


def test_no_frame_that_leans_on_an_untracked_one_has_numbers(tmp_path):
    rows = read(make_track(6, untracked=slice(2, 3)), tmp_path, fps=60)
    assert "".join(row["tracked"] for row in rows) == "111000111111"
    for row in rows:
        assert {bool(value) for value in list(row.values())[3:]} == {row["tracked"] == "1"}


def test_expressions_are_columns_that_are_empty_where_the_face_is_unseen(tmp_path):
    track = with_face(with_hands(make_track(5)), unseen=slice(3, 4))
    rows = read(track, tmp_path)
    assert [row["face_seen"] for row in rows] == list("11101")
    assert [row["jawOpen"] for row in rows] == ["0.000", "0.250", "0.500", "", "1.000"]
    assert "jawOpen" not in read(make_track(5), tmp_path)[0]


def test_the_deviations_match_draws_from_the_mixture(tmp_path):
    track, generator = make_track(1), np.random.default_rng(0)
    poses, wrist = track.poses[0], WRISTS[0]
    modes = generator.choice(5, 50_000, p=poses.weights)
    centred = poses.hypotheses[:, wrist] - poses.hypotheses[:, HIPS].mean(1)
    noise = generator.normal(size=(len(modes), 3)) * poses.spread[modes, wrist] @ poses.view.T
    expected = np.sqrt(((centred[modes] + noise - centred[0]) ** 2).mean(0))
    (row,) = read(track, tmp_path)
    assert [float(row[f"LeftHand_{a}_sd_m"]) for a in "xyz"] == pytest.approx(expected, rel=0.03)
