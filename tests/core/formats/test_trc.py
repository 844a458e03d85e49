"""OpenSim reads the file too: see benchmarks/importers."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from kinemix.core.body.heading import turned
from kinemix.core.body.skeleton import BODY
from kinemix.core.formats.export import ExportOptions, export
from tests.tracks import make_track, track_of, walk


def test_the_header_describes_the_markers_and_unseen_ones_are_missing(tmp_path):
    track = make_track(20, fps=25, untracked=slice(4, 7))
    export(track, tmp_path / "take.trc", ExportOptions(units="cm"))
    lines = [line.split("\t") for line in (tmp_path / "take.trc").read_text().splitlines()]
    facts = dict(zip(lines[1], lines[2], strict=True))
    keys = ("DataRate", "NumFrames", "NumMarkers", "Units")
    assert [facts[key] for key in keys] == ["25", "20", "22", "cm"]
    assert tuple(lines[3][2::3]) == track.names
    rows = np.array(lines[6:], float)
    assert np.allclose(rows[:, :2], np.column_stack([np.arange(1, 21), track.time]))
    joints = rows[:, 2:].reshape(20, -1, 3)
    assert np.array_equal(np.isnan(joints).all((1, 2)), ~track.tracked)
    seen, true = joints[track.tracked].reshape(-1, 3), 100 * track.joints[track.tracked]
    turn, misfit = Rotation.align_vectors(seen, true.reshape(-1, 3))
    assert misfit < 0.1
    assert turn.apply([0, 1, 0]) == pytest.approx([0, 1, 0], abs=1e-5)


@pytest.mark.parametrize("angle", [0, 1, 3, -2])
def test_the_person_starts_facing_x_with_their_right_towards_z(tmp_path, angle):
    track = track_of(turned(walk(np.arange(30) / 30), angle))
    export(track, tmp_path / "take.trc", ExportOptions(span=(0.5, 1)))
    first = np.loadtxt(tmp_path / "take.trc", skiprows=6)[0, 2:].reshape(-1, 3)
    across = first[BODY.index["RightUpLeg"]] - first[BODY.index["LeftUpLeg"]]
    assert across / np.linalg.norm(across) == pytest.approx([0, 0, 1], abs=0.02)
