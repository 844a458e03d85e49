import cv2
import numpy as np
import pytest

from kinemix import track, track_everyone
from kinemix.core.cues.hog.cue import HogCue
from kinemix.core.cues.model import PoseModel
from kinemix.core.cues.pedestrians import find_people
from kinemix.core.errors import KinemixError
from kinemix.core.evaluation import LIMBS, pose_error
from kinemix.core.scene.settings import Settings
from kinemix.core.scene.status import Status
from kinemix.core.tracking.live import Tracker
from kinemix.core.video.frame import Frame
from kinemix.training.synthesis.demo import Demo
from kinemix.training.synthesis.handheld import shake

STANDING = 155  # a frame of the demo


@pytest.fixture(scope="module")
def demo():
    return Demo()


@pytest.fixture(scope="module")
def model():
    return PoseModel.load("hog", "bme")


def make_tracker(**settings):
    return Tracker(Settings("hog", **settings))


@pytest.fixture(scope="module")
def pair(demo):
    """The figure at x = 480, and a smaller one in other colours at x = 160."""
    image = demo.frame(STANDING).image
    small = cv2.resize(image[..., [1, 2, 0]], None, fx=0.75, fy=0.75, interpolation=cv2.INTER_AREA)
    left = cv2.copyMakeBorder(small[:, 80:400], 60, 60, 0, 0, cv2.BORDER_REPLICATE)
    return np.hstack([left, image[:, 160:480]])


def test_the_detector_boxes_the_figure(demo):
    image, pixels = demo.frame(STANDING).image, demo.pixels[STANDING]
    for region in (None, np.array([200, 60, 450, 480])):
        left, top, right, bottom, _ = find_people(image, region)[0]
        assert left < pixels[:, 0].mean() < right
        assert (top + bottom) / 2 == pytest.approx(pixels[:, 1].mean(), abs=35)
    assert len(find_people(image, np.array([0, 0, 100, 480]))) == 0


@pytest.mark.parametrize("shape", [(1, 1), (16, 16), (20, 900), (900, 20), (480, 640)])
def test_noise_of_any_size_is_nobody(shape):
    tracker, rng = make_tracker(), np.random.default_rng(0)
    for time in range(3):
        image = rng.integers(0, 256, (*shape, 3), np.uint8)
        assert tracker.step(Frame(time, image)).status == Status.NOBODY


@pytest.mark.parametrize("camera", [iter, shake])
def test_the_pose_carries_the_window_through_a_wave_a_squat_and_a_turn(demo, camera):
    tracker, indices = Tracker(Settings(cue="hog")), range(STANDING, 420, 2)
    estimates = [tracker.step(frame) for frame in camera(map(demo.frame, indices))]
    assert all(estimate.status == Status.TRACKED for estimate in estimates)
    joints = np.array([estimate.poses.joints for estimate in estimates])
    error = pose_error(joints[:, LIMBS], demo.joints[indices][:, LIMBS])
    assert error < 0.08  # metres; measured: about 0.06


def test_a_person_who_vanishes_is_lost_at_once_and_found_again(demo):
    tracker, image = make_tracker(), demo.frame(STANDING).image
    frames = map(Frame, (0, 0.5, 0.53, 0.56, 5), (demo.room, image, demo.room, image, demo.room))
    estimates = [tracker.step(frame) for frame in frames]
    assert [bool(estimate.poses) for estimate in estimates] == [False, True, False, True, False]
    assert estimates[1].person == estimates[3].person


@pytest.mark.parametrize(("person", "x"), [(None, 480), (1, 480), (2, 160)])
def test_people_are_numbered_largest_first(pair, person, x):
    estimate = make_tracker(person=person).step(Frame(0.0, pair))
    assert estimate.observation.window[0] == pytest.approx(x, abs=25)
    assert len(estimate.people) == 2


def test_a_missing_person_is_nobody(pair):
    assert make_tracker(person=3).step(Frame(0.0, pair)).status == Status.NOBODY


def test_a_click_chooses_the_person(pair):
    tracker = make_tracker()
    tracker.step(Frame(0.0, pair))
    tracker.follow((160, 250))
    assert tracker.step(Frame(0.03, pair)).status == Status.SOMEBODY_ELSE
    for time in (0.06, 0.09):
        assert tracker.step(Frame(time, pair)).observation.window[0] == pytest.approx(160, abs=25)


def test_arrays_of_another_descriptor_are_refused(model):
    with pytest.raises(KinemixError, match="does not fit"):
        HogCue("hmax", model.arrays).warm_up()


def test_a_poster_is_not_a_person(data):
    (woman,) = track_everyone(data / "faults/poster.mp4", Settings("hog"))
    assert not woman.tracked[woman.time < 6].any()
    assert woman.tracked[woman.time > 10].all()


def test_a_subject_who_is_hard_to_see_is_preferred_to_a_distant_bystander(data):
    # The bystander stands at the picture's left edge.
    take = track(data / "reference/pose2sim/cam01.mp4", Settings("hog"))
    assert (take.evidence.sightings.window[:, 0] > 250).all()
