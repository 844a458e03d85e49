from dataclasses import replace

import numpy as np
import pytest

import kinemix
from kinemix.core.body.limbs import CHAINS, chain_angle
from kinemix.core.body.rotations import from_vector
from kinemix.core.body.skeleton import WRISTS
from kinemix.core.editing.searches import SEARCHES
from kinemix.core.solving.knots import MARKS
from tests.core.editing.takes import FLIPPED, FRAME, STAND, bent, clean, flipped, limb_errors, seen


def test_a_depth_flip_is_offered_and_choosing_it_mends_the_whole_stretch():
    truth, track = flipped()
    options = kinemix.alternatives(track, FRAME, "RightArm")
    chances = [option.probability for option in options]
    assert chances == sorted(chances, reverse=True) and 0 < sum(chances) <= 1
    shown = [kinemix.preview(track, FRAME, option).joints for option in options[:4]]
    errors = chain_angle(np.array(shown)[:, CHAINS[1]], truth.joints[FRAME, CHAINS[1]])
    assert errors.min() < 12
    fixed = kinemix.edit(track, options[errors.argmin()])
    assert np.linalg.norm(fixed.joints[FRAME] - shown[errors.argmin()], axis=1).max() < 0.02
    assert (
        limb_errors(fixed, truth)[FLIPPED, 1].mean()
        < 0.3 * limb_errors(track, truth)[FLIPPED, 1].mean()
    )


def test_the_network_s_second_peak_is_an_alternative():
    truth = clean(STAND)
    track = seen(
        STAND,
        bent(
            FLIPPED,
            1,
            lambda bones: np.stack(
                [bones[:, 0], bones[:, 1] @ from_vector(np.array([0, 0, -2.2]))], 1
            ),
        ),
    )
    wanted, wrist = truth.poses.pixels[FRAME, WRISTS[1]], WRISTS[1]

    def nearest(track):
        options = kinemix.alternatives(track, FRAME, "RightArm")[:4]
        pixels = [kinemix.preview(track, FRAME, option).pixels[wrist] for option in options]
        return np.linalg.norm(np.array([*pixels, [0, 0]]) - wanted, axis=1).min()

    peaks = np.zeros((len(track), 12, 3), np.float16)
    peaks[FRAME, sorted(MARKS).index(16)] = *(wanted - track.poses.pixels[FRAME, wrist]), 0.5
    sightings = replace(track.evidence.sightings, second_peaks=peaks)
    assert (
        nearest(replace(track, evidence=replace(track.evidence, sightings=sightings)))
        < 4
        < nearest(track)
    )


@pytest.mark.parametrize("search", SEARCHES)
def test_every_search_gives_distinct_poses_of_the_limb_alone(search):
    track = flipped()[1]
    options = kinemix.alternatives(track, FRAME, "RightArm", search)
    poses = np.array(
        [track.joints[FRAME], *(kinemix.preview(track, FRAME, o).joints for o in options)]
    )
    assert len(poses) > 1 or search in ("hyperdynamics", "darting")  # short chains seldom get there
    apart = chain_angle(poses[:, None, CHAINS[1]], poses[:, CHAINS[1]])
    assert (apart[np.triu_indices(len(poses), 1)] > 14).all()
    assert np.abs(np.delete(poses - poses[0], CHAINS[1, 1:], 1)).max() < 1e-3


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((240, "LeftArm"), "no frame"),
        ((9, "Tail"), "no limb"),
        ((9, "LeftArm", "luck"), "no search"),
    ],
)
def test_what_does_not_exist_is_a_plain_error(arguments, cause):
    with pytest.raises(kinemix.KinemixError, match=cause):
        kinemix.alternatives(clean(STAND), *arguments)


def test_a_dragged_limb_still_has_its_other_depths():
    truth, wrong = flipped()
    pixel = truth.poses.pixels[FRAME, WRISTS[1]] - 12
    track = kinemix.edit(wrong, kinemix.Move(FRAME, "RightHand", pixel=pixel))
    option = kinemix.alternatives(track, FRAME, "RightArm")[0]
    assert option.probability > 0.05
    assert kinemix.preview(track, FRAME, option).pixels[WRISTS[1]] == pytest.approx(pixel, abs=4)
