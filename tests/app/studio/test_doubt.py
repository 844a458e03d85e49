import numpy as np

from kinemix.app.studio.doubt import Overview, opacities, stretches
from kinemix.core.body.skeleton import BODY
from tests.tracks import make_track


def test_only_likely_and_different_hypotheses_compete():
    track = make_track(5, untracked=slice(4, 5))
    poses = track.poses
    poses.hypotheses[:] = poses.hypotheses[:, :1]
    poses.hypotheses[1, 1] += 3  # the same pose elsewhere
    poses.hypotheses[2, 4, BODY.index["LeftHand"]] += 0.4  # different but unlikely
    poses.hypotheses[3:, 1, BODY.index["LeftHand"]] += 0.4
    overview = Overview.of(track)
    assert overview.contested.tolist() == [False, False, False, True, False]
    assert overview.confidence[0] > overview.confidence[2] > overview.confidence[3] > 0
    assert overview.confidence[4] == 0
    ghosts = opacities(poses)
    assert not ghosts[:2].any()
    assert ghosts[3, 1] > ghosts[2, 4] > 0


def test_stretches():
    assert stretches(np.array([1, 1, 0, 0, 1], bool)).tolist() == [[0, 2], [4, 5]]
