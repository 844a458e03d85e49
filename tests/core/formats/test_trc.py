"""OpenSim reads the file too: see benchmarks/importers."""

import numpy as np

from kinemix.core.formats.export import ExportOptions, export
from tests.tracks import make_track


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
    expected = np.where(track.tracked[:, None], 100 * track.joints.reshape(20, -1), np.nan)
    assert np.allclose(rows[:, 2:], expected, atol=0.01, equal_nan=True)
