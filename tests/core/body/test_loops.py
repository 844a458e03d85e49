"""Cycles and loops, as an export gives them."""

from dataclasses import replace

import numpy as np
import pytest

from kinemix import ExportOptions, KinemixError
from kinemix.core.body.heading import heading, turned
from kinemix.core.body.skeleton import ANKLES, BODY
from kinemix.core.formats.excerpt import Excerpt
from kinemix.training.synthesis.demo_motion import walk
from tests.tracks import make_track, posed, track_of, with_hands
from tests.tracks import walk as circle


def exported(track, **options):
    (samples,) = Excerpt(track, ExportOptions(**options))
    return samples.motion


def jolts(motion):
    """The mean acceleration [n] at each frame of a loop that goes on, from the seam."""
    joints = motion.joints()
    before = joints[-2] - (joints[-1, 0] - joints[0, 0])
    return np.linalg.norm(np.diff([before, *joints], 2, axis=0), axis=-1).mean(1)


def drifting(motion):
    """With an arm that slowly rises and a trunk that leans, so that no two frames are alike."""
    drift = posed(
        len(motion.time), RightArm=(0, 0, -0.15 * motion.time), Spine=(0.03 * motion.time, 0, 0)
    )
    local = BODY.to_local(motion.rotations) @ BODY.to_local(drift)
    return replace(motion, rotations=BODY.to_world(local))


@pytest.mark.parametrize("fps", [None, 24, 60])
def test_a_curving_walk_becomes_one_straight_stride_with_no_seam(fps):
    loop = exported(with_hands(track_of(drifting(circle(np.arange(120) / 30)))), loop=True, fps=fps)
    joints = loop.joints()
    travel = joints[-1, 0] - joints[0, 0]
    assert loop.time[-1] - loop.time[0] == pytest.approx(1, abs=0.05)
    assert np.allclose(joints[-1] - travel, joints[0], atol=1e-5) and abs(travel[1]) < 1e-6
    assert np.linalg.norm(travel) == pytest.approx(np.pi / 4, rel=0.1)
    assert jolts(loop)[0] <= jolts(loop)[2:-1].max()


def test_feet_stay_planted_and_the_stride_beats_standing_still():
    motion = drifting(walk([(0, 0, 0, 20), (1.5, 0, 0, 20), (6, 1.5, 4, 20), (7, 1.5, 4, 20)]))
    track = track_of(motion)
    speeds = np.linalg.norm(np.gradient(track.joints[:, ANKLES], axis=0), axis=-1) * 30
    track.poses.contacts[:] = speeds < 0.02
    loop = exported(track, loop=True)
    assert 1.5 < loop.time[0] < loop.time[-1] < 6 and len(loop.time) < 60
    planted = np.minimum(loop.contacts[1:], loop.contacts[:-1]) > 0.9
    slide = np.linalg.norm(np.diff(loop.joints()[:, ANKLES], axis=0), axis=-1)[planted] * 30
    assert len(slide) > 10 and slide.mean() < 0.03


def test_a_loop_holds_no_gap_and_no_cut():
    track = make_track(150, untracked=slice(20, 25))
    track.shot[50:], track.shot[70:], track.shot[110:], track.shot[130:] = 1, 2, 3, 4
    assert 70 <= 30 * exported(track, loop=True).time[0] < 80


def test_standing_loops_only_if_that_is_all_there_is():
    still = circle(np.zeros(90))
    still = replace(still, time=np.arange(90) / 30)
    assert len(exported(track_of(still), loop=True).time) > 10
    bow = posed(90, Spine=(np.clip(still.time - 1, 0, 1.2), 0, 0))
    for track in (track_of(replace(still, rotations=bow)), make_track(20), make_track(1)):
        with pytest.raises(KinemixError, match="Nothing repeats"):
            exported(track, loop=True)


@pytest.mark.parametrize("angle", [0.5, 3.1, -2.0])
def test_facing_forward_starts_at_the_origin_and_walks_along_z(angle):
    track = track_of(turned(walk([(0, 1, 1, 0), (4, 1, 5, 0)]), angle))
    for loop in (False, True):
        motion = exported(track, face_forward=True, loop=loop)
        assert motion.root[0, ::2] == pytest.approx(0, abs=1e-5)
        x, _, z = motion.root[-1]
        assert z > 0.5 and abs(x) < 0.03 * z and abs(heading(motion.rotations[0, 0])) < 0.2


def test_people_who_face_forward_together_keep_their_places():
    first = make_track(30)
    second = track_of(replace(first.motion, root=first.motion.root + np.array([2, 0, 0])))
    excerpt = Excerpt(first, ExportOptions(face_forward=True, together=True), None, [second])
    one, other = (next(iter(person)).motion.root for person in excerpt.people())
    assert np.linalg.norm(other - one, axis=1) == pytest.approx(2, abs=1e-4)
