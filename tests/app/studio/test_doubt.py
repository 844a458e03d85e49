import numpy as np

from kinemix.app.studio.doubt import DOUBTFUL, Overview
from kinemix.core.body.skeleton import BODY
from kinemix.core.formats.figure import Figure
from kinemix.models.rows import stretches
from tests.tracks import make_track


def test_only_likely_and_different_hypotheses_compete():
    track = make_track(5, untracked=slice(4, 5))
    poses = track.poses
    poses.hypotheses[:] = poses.hypotheses[:, :1]
    poses.hypotheses[1, 1] += 3  # the same pose elsewhere
    poses.hypotheses[2, 4, BODY.index["LeftHand"]] += 0.4  # different but unlikely
    poses.hypotheses[3:, 1, BODY.index["LeftHand"]] += 0.4
    overview = Overview.of(track)
    assert np.argwhere(overview.limbs >= DOUBTFUL).tolist() == [[3, 0]]
    assert overview.confidence[0] > overview.confidence[2] > overview.confidence[3] > 0
    assert overview.confidence[4] == 0
    ghosts = np.array([Figure.at(track, row).ghosts() for row in range(len(track))])
    assert not ghosts[:2].any()
    assert ghosts[3, 1] > ghosts[2, 4] > 0


def test_stretches():
    assert stretches(np.array([1, 1, 0, 0, 1], bool)).tolist() == [[0, 2], [4, 5]]


def test_each_doubtful_stretch_is_worth_one_look_at_its_worst_frame():
    track = make_track(90)
    track.hypotheses[:] = track.hypotheses[:, :1]
    spread, ankle = track.poses.spread, BODY.index["RightFoot"]
    spread[[10, 11, 14, 15, 60], :, ankle] = 0.16
    spread[14, :, ankle] = 0.18
    assert Overview.of(track).worth_a_look(track.time).tolist() == [14, 60]


def test_an_overview_is_brought_up_to_date_where_the_track_changed():
    old, new = make_track(20), make_track(20)
    new.hypotheses[5:9, 0, BODY.index["LeftHand"]] += 0.3
    updated, whole = Overview.of(old).after(old, new), Overview.of(new)
    assert (updated.limbs == whole.limbs).all()
    assert (updated.confidence == whole.confidence).all()
    assert (updated.confidence != Overview.of(old).confidence).sum() == 4
