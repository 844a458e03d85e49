from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest

import kinemix
from kinemix import KinemixError, Move, Plant, Rebuild, Smooth, Swap, edit
from kinemix.core.body import state
from kinemix.core.body.skeleton import ANKLES, BODY, WRISTS
from kinemix.core.editing.states import swapped, turned_over
from kinemix.core.scene.status import Status
from tests.core.editing.takes import (
    ELBOW,
    STAND,
    WALK,
    WRIST,
    WRONG,
    clean,
    dragged,
    limb_errors,
    moved,
    raised_arm,
    seen,
)


def bone_lengths(track):
    return np.linalg.norm(track.joints[:, 1:] - track.joints[:, BODY.parents[1:]], axis=-1)


def test_two_drags_mend_the_stretch_that_was_wrong_and_nothing_beyond():
    truth, before, after = clean(STAND), raised_arm(), dragged()
    assert limb_errors(before, truth)[WRONG, 1].mean() > 55
    errors = limb_errors(after, truth)
    assert errors[WRONG, 1].mean() < 20
    assert errors[:12].max() < 6 and errors[78:].max() < 6
    assert not moved(after, before)[WRONG.stop + 30 :].any()
    joints = [ELBOW, WRIST]
    assert after.poses.pixels[45, joints] == pytest.approx(truth.poses.pixels[45, joints], abs=2)
    assert after.evidence is before.evidence and before.edits == ()


def test_reverting_brings_the_tracked_motion_back():
    reverted = kinemix.revert(dragged(), *dragged().edits)
    assert reverted.edits == ()
    assert moved(reverted, raised_arm()).max() < 0.03 < 0.3 < moved(dragged(), raised_arm()).max()


def test_edits_survive_another_height():
    old = edit(dragged(), Move(200, "LeftHand", position=dragged().joints[200, WRISTS[0]] + 0.1))
    new = kinemix.carry_edits(old, kinemix.solve(old.evidence, height=1.2, focal=old.focal))
    assert len(new.edits) == 3
    assert limb_errors(new, old).max() < 8


@pytest.mark.parametrize("joint", ["LeftHand", "RightLeg", "LeftFoot", "Head", "Hips"])
def test_a_joint_goes_where_it_is_put_and_earlier_moves_hold(joint):
    track, index = clean(STAND), BODY.index[joint]
    wanted = kinemix.preview(
        track,
        30,
        Move(
            30,
            joint,
            position=track.joints[30, index] + [0.06, -0.04 if joint == "Hips" else 0.08, 0.1],
        ),
    ).joints[index]
    assert np.linalg.norm(wanted - track.joints[30, index]) > 0.08
    fixed = edit(track, Move(30, joint, position=wanted))
    assert np.linalg.norm(fixed.joints[30, index] - wanted) < 0.02
    assert np.abs(np.diff(fixed.joints - track.joints, axis=0)).max() < 0.04  # and gradually
    again = edit(fixed, Move(40, joint, position=track.joints[40, index]))
    assert np.linalg.norm(again.joints[30, index] - wanted) < 0.02
    assert np.linalg.norm(again.joints[40, index] - track.joints[40, index]) < 0.02


@pytest.mark.parametrize("far", [{"position": (30, 1.4, 0)}, {"pixel": (1270, 250)}])
def test_an_impossible_move_gets_the_nearest_possible_pose(far):
    track = clean(STAND)
    fixed = edit(track, Move(30, "LeftHand", **far))
    assert bone_lengths(fixed) == pytest.approx(bone_lengths(track), abs=1e-4)
    reach = fixed.poses.pixels[30, WRISTS[0]] - fixed.poses.pixels[30, WRISTS[0] - 2]
    assert reach[0] > 2 * abs(reach[1])
    assert np.linalg.norm(np.subtract(*fixed.joints[30, [WRISTS[0], WRISTS[0] - 2]])) > 0.5
    assert np.linalg.norm(fixed.joints[:, 0] - track.joints[:, 0], axis=1).max() < 0.12


def test_a_planted_foot_stays_and_a_freed_one_follows_the_picture():
    def drift(states, _):
        legs = state.vectors(states, state.POINTS)[:, ANKLES[0] : ANKLES[0] + 2, 0]
        legs[40:70] += 0.15 * np.sin(np.linspace(0, np.pi, 30))[:, None]
        states[35:75, state.CONTACTS.start] = 0

    def slide(track):
        return np.ptp(track.joints[40:70, ANKLES[0]], axis=0).max()

    track = seen(STAND, drift)
    planted = edit(track, Plant("LeftFoot", 36, 74))
    assert slide(planted) < 0.005 and slide(track) > 0.1
    assert (planted.poses.contacts[36:75, 0] == 1).all()
    freed = edit(planted, Plant("LeftFoot", 38, 72, planted=False))
    assert slide(freed) > 0.1
    assert not freed.poses.contacts[38:73, 0].any()


@pytest.mark.parametrize("limb", [None, "RightArm"])
def test_a_rebuilt_stretch_ignores_what_was_seen(limb):
    fixed = edit(raised_arm(), Rebuild(WRONG.start, WRONG.stop - 1, limb))
    assert limb_errors(fixed, clean(STAND))[:, 1].max() < 10
    assert limb is None or limb_errors(fixed, raised_arm())[:, [0, 2, 3]].max() < 3


def test_a_long_gap_is_rebuilt_but_stays_untracked():
    evidence = deepcopy(clean(WALK).evidence)
    evidence.sightings.status[30:60] = Status.NOBODY
    track = kinemix.solve(evidence)
    fixed = edit(track, Rebuild(30, 59))
    before, after = (
        np.linalg.norm(np.diff(t.joints[:, 0], axis=0), axis=1) for t in (track, fixed)
    )
    assert after.max() < 0.08 and before.max() > 0.5
    assert not fixed.tracked[30:60].any()
    assert moved(kinemix.revert(fixed, *fixed.edits), track).max() < 0.06


@pytest.mark.parametrize("limbs", ["legs", "all"])
def test_swapping_undoes_a_swap(limbs):
    def confuse(states, _):
        part = states[30:60]
        part[:] = turned_over(part) if limbs == "all" else swapped(part, [2, 3])

    track = seen(WALK, confuse)
    assert limb_errors(track, clean(WALK))[30:60, 2:].mean() > 15
    assert limb_errors(edit(track, Swap(30, 59, limbs)), clean(WALK))[:, 2:].mean() < 2


def test_smoothing_is_one_setting_that_calms_the_take_and_keeps_other_edits():
    def shake(states, _):
        states[:, state.POINTS] += np.random.default_rng(0).normal(0, 0.015, (len(states), 66))

    track = edit(
        seen(WALK, shake), Move(40, "LeftHand", pixel=clean(WALK).poses.pixels[40, WRISTS[0]] - 15)
    )
    less = edit(track, Smooth(0.1))
    more = edit(less, Smooth(10))
    jitters = [np.abs(np.diff(t.joints, 2, axis=0)).mean() for t in (more, track, less)]
    assert 1.15 * jitters[0] < jitters[1] < jitters[2] / 1.15
    assert more.edits == (*track.edits, Smooth(10))
    assert more.poses.pixels[40, WRISTS[0]] == pytest.approx(track.edits[0].pixel, abs=2)
    assert edit(more, Smooth(1)).edits == track.edits


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Move(90, "Head", pixel=(1, 2)), "no frame 90"),
        (lambda: Move(-1, "Head", pixel=(1, 2)), "no frame -1"),
        (lambda: Move(1.5, "Head", pixel=(1, 2)), "no frame 1.5"),
        (lambda: Move(3, "Head", pixel=(1, 2)), "Nobody was seen in frame 3"),
        (lambda: Move(9, "Tail", pixel=(1, 2)), "no joint 'Tail'"),
        (lambda: Move(9, "Head"), "either a pixel or a position"),
        (lambda: Move(9, "Head", pixel=(1, np.nan)), "2 numbers"),
        (lambda: Move(9, "Head", position="up"), "3 numbers"),
        (lambda: Move(9, "Head", pixel=(1, 2), view=1), "no view 1"),
        (lambda: Plant("LeftHand", 1, 2), "no foot 'LeftHand'"),
        (lambda: Plant("LeftFoot", 9, 2), "backwards"),
        (lambda: Rebuild(0, 89), "neither"),
        (lambda: Swap(80, 90), "no frame 90"),
        (lambda: Smooth(0), "from 0.1 to 10"),
        (lambda: [Smooth(2)], "not an edit"),
    ],
)
def test_what_does_not_exist_is_a_plain_error(make, cause):
    track = clean(WALK)
    track = replace(track, evidence=deepcopy(track.evidence))
    track.evidence.sightings.status[3] = Status.NOBODY
    with pytest.raises(KinemixError, match=cause):
        edit(track, make())


@pytest.mark.parametrize("seed", range(6))
def test_any_edits_of_a_broken_take_leave_a_body(seed):
    rng = np.random.default_rng(seed)
    evidence = deepcopy(clean(WALK).evidence)
    sightings = evidence.sightings
    sightings.status[[*range(5), 20, 21, *range(40, 62), 63]] = Status.NOBODY
    sightings.shot[80:] = 1
    track = first = kinemix.solve(
        replace(evidence, cue=("landmarks", "silhouette", "hog")[seed % 3])
    )
    for _ in range(2):
        frame, (start, end) = (
            rng.choice([5, 19, 39, 62, 79, 80, 89]),
            np.sort(rng.integers(6, 80, 2)),
        )
        options = [
            Move(frame, rng.choice(BODY.names), pixel=rng.uniform(0, 900, 2)),
            Move(frame, rng.choice(BODY.names), position=rng.normal(size=3)),
            Plant("RightFoot", start, end, rng.random() < 0.7),
            Rebuild(start, end, [None, "LeftLeg"][seed % 2]),
            Swap(start, end, rng.choice(["all", "arms", "legs"])),
        ]
        track = edit(track, *(options[index] for index in rng.permutation(5)[:3]))
    assert all(np.isfinite(column).all() for column in vars(track.poses).values())
    assert bone_lengths(track) == pytest.approx(bone_lengths(first), abs=1e-3)
    assert moved(track, first).max() < 3
