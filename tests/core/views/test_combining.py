from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import kinemix
from kinemix.core.body import state
from kinemix.core.body.skeleton import BODY
from kinemix.core.errors import AmbiguousOffsetError, KinemixError
from kinemix.core.scene.status import Status
from kinemix.core.solving.solve import solve_scene
from kinemix.core.views.combining import combine
from kinemix.core.views.matching import Alignment
from kinemix.training.synthesis.demo_motion import hop
from kinemix.training.synthesis.filming import Actor
from tests.core.views.cameras import altered, motion_of, path_at, scene_from, seen_from
from tests.takes import reference_of

START = 7.213  # of the second camera, on the performance's clock; the first starts at 6


def side():
    return scene_from(80, START, 5.0, 50)


def both(first, second, given=None, heard=None):
    return combine(first, [second], [given], [heard], None)


@cache
def pair():
    return both(scene_from(0), side()).tracks[0]


def error(track, rows=slice(40, 180)):
    """Millimetres, while both cameras ran."""
    reference = reference_of(motion_of(6, 7))
    reference.valid[:] = False
    reference.valid[rows] = True
    return kinemix.evaluate(track, reference).clip


def test_the_clock_and_the_camera_are_found():
    first, second = pair().views
    assert second.offset == pytest.approx(START - 6, abs=0.01)
    between = second.shots[0].rotation.T @ first.shots[0].rotation
    miss = Rotation.from_matrix(between @ path_at(0).turn[0] @ path_at(80).turn[0].T)
    assert np.degrees(miss.magnitude()) < 3  # 2.75 is measured, from a focal length 5% short
    apart = np.linalg.norm(second.shots[0].position - first.shots[0].position)
    assert apart == pytest.approx(np.linalg.norm(path_at(80).eye - path_at(0).eye), rel=0.08)


def test_error_and_stated_spread_shrink_together():
    alone = scene_from(0).tracks[0]
    assert error(pair()) < 0.5 * error(alone)
    depth = [track.poses.spread[:, 0, :, 2].astype(float).mean(1) for track in (alone, pair())]
    assert depth[1][100] < 0.5 * depth[0][100]
    assert depth[1][5] == pytest.approx(depth[0][5], rel=0.1)  # before the second camera started


def test_a_camera_beside_the_first_does_no_harm():
    assert error(both(scene_from(0), scene_from(4)).tracks[0]) < error(scene_from(0).tracks[0])


def test_a_mode_that_the_other_view_rules_out_disappears():
    means = scene_from(0).tracks[0].evidence.sightings.means.copy()
    wrist = 3 * BODY.index["LeftHand"] + 2
    means[:, 1:, wrist] += 0.4  # four modes in five have the hand far too deep
    fooled = altered(scene_from(0), means=means)
    fused = both(fooled, side()).tracks[0]
    rows, ends = slice(60, 160), [BODY.index["LeftArm"], BODY.index["LeftHand"]]
    # From the shoulder, since each solution has a world of its own.
    truth, *arms = (
        np.diff(t.joints[rows][:, ends], axis=1) for t in (pair(), *fooled.tracks, fused)
    )
    before, after = (np.abs(arm - truth).mean() for arm in arms)
    assert after < 0.3 * before
    assert np.ptp(fused.evidence.sightings.means[rows, :, wrist], axis=1).max() < 0.03


def test_a_view_that_loses_the_person_is_covered_for():
    status = np.zeros(210, np.uint8)
    status[90:130] = Status.NOBODY
    track = both(altered(scene_from(0), status=status), side()).tracks[0]
    assert track.tracked.all()
    assert error(track, slice(90, 130)) < 1.5 * error(scene_from(0).tracks[0])


def test_a_view_that_swaps_the_sides_is_outvoted():
    sightings = side().tracks[0].evidence.sightings
    means, rows = sightings.means.copy(), slice(100, 140)
    points = state.vectors(means, state.POINTS)
    points[rows] = points[rows][:, :, BODY.mirror] * [1, 1, -1]
    track = both(scene_from(0), altered(side(), means=means)).tracks[0]
    assert error(track, slice(96, 120)) < 1.3 * error(scene_from(0).tracks[0], slice(96, 120))


def test_another_performance_is_refused_by_name_whatever_the_sound_says():
    for known in ({}, {"heard": 0.0}, {"given": 0.0}):
        with pytest.raises(KinemixError, match=r"at80\.mp4 does not show the same.* as at0\.mp4"):
            both(scene_from(0, 10.5, 4), scene_from(80, 1, 4), **known)


def test_repeats_are_not_guessed_at():
    once = hop(0.3)
    again = np.tile(np.arange(len(once.time)), 4)
    hops = replace(
        once,
        time=np.arange(len(again)) / 30,
        root=once.root[again],
        rotations=once.rotations[again],
    )
    period, whole = len(once.time) / 30, hops.time[-1]
    first, second = (
        kinemix.Scene((kinemix.solve(seen_from(bearing, motion_of(*span, motion=hops))),))
        for bearing, span in ((0, (0, whole)), (80, (period + 0.2, 1.5 * period)))
    )
    with pytest.raises(AmbiguousOffsetError, match="--view-offset") as raised:
        both(first, second)
    assert min(abs(np.array(raised.value.offsets) - period - 0.2)) < 0.05
    for known in ({"given": period + 0.1}, {"heard": period + 0.205}):
        assert both(first, second, **known).views[1].offset == pytest.approx(
            period + 0.2, abs=0.012
        )


def test_a_repeat_does_not_win_by_a_longer_overlap_alone():
    longer, shorter = (Alignment(0, 0, 0.1, strength, 0.8) for strength in (8, 4))
    assert not longer.beats(0.008, shorter, 0.008)
    assert longer.beats(0.008, shorter, 0.016)


def test_people_are_matched_whatever_their_order():
    motions = [Actor.of(motion_of(s, 4), at=at).motion for s, at in ((9, (0, 0)), (13, (1.5, -1)))]
    first, second = (
        kinemix.Scene(solve_scene([seen_from(bearing, motion) for motion in order]))
        for bearing, order in ((0, motions), (70, motions[::-1]))
    )
    for track, other in zip(both(first, second).tracks, second.tracks[::-1], strict=True):
        assert track.evidence.views[1].evidence is other.evidence


def test_a_saved_track_solves_again_without_its_videos(tmp_path):
    kinemix.export(pair(), tmp_path / "take.npz")
    loaded = kinemix.load_track(tmp_path / "take.npz")
    for got, expected in zip(loaded.evidence.views, pair().evidence.views, strict=True):
        np.testing.assert_equal(vars(got.evidence.sightings), vars(expected.evidence.sightings))
    again = kinemix.solve(loaded.evidence)
    assert again.joints == pytest.approx(pair().joints, abs=1e-3)
    for track in (loaded, again):
        assert track.views[1].shots[0].position == pytest.approx(
            pair().views[1].shots[0].position, abs=1e-3
        )


def test_a_joint_moves_to_its_pixel_in_the_second_view():
    (shot,), hand = pair().views[1].shots, BODY.index["RightHand"]

    def pixel(track):
        return shot.camera.project((track.joints[100, hand] - shot.position) @ shot.rotation)

    wanted = pixel(pair()) + np.array([15, -25])
    edited = kinemix.edit(pair(), kinemix.Move(100, "RightHand", pixel=tuple(wanted), view=1))
    assert pixel(edited) == pytest.approx(wanted, abs=4)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"views": list("abcd")}, "up to 4 views"),
        ({"views": ["a"], "causal": True}, "cannot be causal"),
        ({"views": ["a"], "view_offsets": [1, 2]}, "one number"),
    ],
)
def test_settings_that_cannot_work(settings, cause):
    with pytest.raises(KinemixError, match=cause):
        kinemix.Settings(**settings)


def test_two_real_views(data, networks):
    folder = data / "reference" / "pose2sim"
    track = kinemix.track(folder / "cam01.mp4", kinemix.Settings(views=[folder / "cam02.mp4"]))
    assert track.views[1].offset == pytest.approx(0, abs=0.017)  # they may be a frame apart
    assert kinemix.evaluate(track, folder / "cam01.npz").pose < 42
    with pytest.raises(KinemixError, match="is the same video"):
        kinemix.track(folder / "cam01.mp4", kinemix.Settings(views=[folder / "cam01.mp4"]))
