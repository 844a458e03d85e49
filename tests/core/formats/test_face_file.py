import numpy as np
import pytest

import kinemix
from tests.tracks import make_track, with_face

TRACK = with_face(make_track(5), unseen=slice(3, 4))


def test_a_track_file_has_the_face_under_its_documented_names(tmp_path):
    kinemix.export(TRACK, tmp_path / "take.npz")
    with np.load(tmp_path / "take.npz") as file:
        jaw = file["face"][:, file["face_names"].tolist().index("jawOpen")]
        assert jaw.tolist() == [0, 0.25, 0.5, 0.75, 1]
        assert file["face_seen"].tolist() == [True, True, True, False, True]
    loaded = kinemix.load_track(tmp_path / "take.npz")
    np.testing.assert_equal((loaded.face, loaded.face_seen), (TRACK.face, TRACK.face_seen))


@pytest.mark.parametrize(
    ("name", "spoil"),
    [
        ("face", lambda array: array + 1),
        ("face_names", lambda array: array[::-1]),
        ("face_points", lambda array: array[:, :5]),
        ("face_measures", lambda array: array[:, :0]),
    ],
)
def test_a_damaged_face_is_refused(tmp_path, name, spoil):
    kinemix.export(TRACK, tmp_path / "take.npz")
    with np.load(tmp_path / "take.npz") as file:
        np.savez(tmp_path / "bad.npz", **dict(file) | {name: spoil(file[name])})
    with pytest.raises(kinemix.KinemixError, match="face"):
        kinemix.load_track(tmp_path / "bad.npz")
