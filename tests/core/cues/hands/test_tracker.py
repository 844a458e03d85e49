import cv2
import numpy as np
import pytest

import kinemix
from kinemix.core.body import hand
from kinemix.core.cues.hands.flow import HandFlow
from kinemix.core.cues.hands.network import Hand
from kinemix.core.cues.hands.tracker import HandTracker
from kinemix.core.cues.landmarks.networks import HAND, find_networks
from kinemix.core.progress import Progress
from kinemix.core.video.frame import Frame

NOISE = np.random.default_rng(0).integers(0, 255, (480, 640, 3), np.uint8)
PICTURE = cv2.normalize(cv2.GaussianBlur(NOISE, (0, 0), 4), None, 0, 255, cv2.NORM_MINMAX)
UPRIGHT = hand.own_points(hand.RELAXED)[:, [2, 0, 1]] * [400, -400, 400]


def body(left, right, size=1.0):
    """Landmarks with the wrists at those pixels, and the hands pointing up."""
    points = np.zeros((33, 2))
    points[[11, 12, 13, 14, 23, 24]] = [(70, 0), (-70, 0), (90, 110), (-90, 110), *[(0, 200)] * 2]
    points = points * size + [320, 150]
    points[15:17] = left, right
    points[17:19] = points[19:21] = points[15:17] - [0, 30]
    return np.column_stack([points, np.ones(33)])


class OneHand:
    """A network that finds the same left hand in every crop."""

    def __init__(self, size=1.0):
        self.points, self.looks = UPRIGHT * size + [300, 300, 0], 0

    def __call__(self, image, crop):
        self.looks += 1
        return Hand(self.points, 0.99, 0.97)


def weights(network, landmarks, count=30):
    tracker = HandTracker(network)
    frames = (Frame(index / 30, PICTURE) for index in range(count))
    return np.array([tracker.step(frame, landmarks)["hand_weights"] for frame in frames])


@pytest.mark.parametrize(
    "right", [(200, 300), (420, 300), (302, 301)], ids=["apart", "crossed", "on"]
)
def test_one_hand_is_given_to_its_own_side_alone(right):
    found = weights(OneHand(), body((308, 305), right))
    assert found[:, 0].all()
    assert not found[:, 1].any()


def test_a_still_hand_is_seldom_looked_at_and_one_out_of_the_picture_never():
    network = OneHand()
    assert weights(network, body((300, 300), (200, 700)), 60)[:, 0].all()
    assert network.looks <= 6


def test_a_hand_that_is_too_small_is_unseen():
    assert not weights(OneHand(0.25), body((300, 300), (280, 300), 0.25)).any()


def test_flow_follows_a_hand_and_notices_its_fingers():
    points = UPRIGHT + np.array([300, 300, 0])
    flow, moved = HandFlow(PICTURE, points, 36), np.roll(PICTURE, (-4, 7), (0, 1))
    flow.step(moved, np.zeros(2))
    np.testing.assert_allclose(flow.points, points + np.array([7, -4, 0]), atol=0.7)
    assert flow.change < 0.5
    moved[200:250] = np.roll(moved[200:250], 12, 1)  # by a third of a palm
    flow.step(moved, np.zeros(2))
    assert flow.change > 1


@pytest.fixture(scope="module")
def intel(data, networks):
    find_networks(None, Progress(), [HAND])
    return data / "clips" / "intel-sample-videos"


def extensions(track, frame, side):
    """[4] each fingertip's distance from the wrist, over that of a flat hand."""
    own = hand.own_points(np.array([track.poses.fingers[frame, side], np.zeros(20)]))
    bent, flat = np.linalg.norm(own[:, hand.TIPS[1:]], axis=-1)
    return bent / flat


@pytest.mark.parametrize(
    ("sign", "frame", "straight", "causal"),
    [("milk", 24, 0, True), ("brother", 21, 1, False), ("thanks", 22, 4, False)],
    ids=["fist", "pointing", "flat"],
)
def test_a_signers_hand_reads_as_its_shape(intel, sign, frame, straight, causal):
    settings = kinemix.Settings(hands=True, causal=causal)
    track = kinemix.track(intel / "signs" / f"{sign}.mkv", settings)
    assert track.hands_seen[frame, 1]
    reach = extensions(track, frame, 1)
    assert (reach[:straight] > 0.85).all()
    assert (reach[straight:] < 0.7).all()


def test_no_hand_is_found_where_there_is_none(intel):
    video = intel / "head-pose-face-detection-female.gif"
    track = kinemix.track(video, kinemix.Settings(hands=True))
    assert track.hands_seen.shape == (len(track), 2)
    assert not track.hands_seen.any()


@pytest.mark.parametrize("cue", ["silhouette", "hog"])
def test_a_cue_without_networks_refuses(cue):
    with pytest.raises(kinemix.KinemixError, match="landmarks cue"):
        kinemix.Settings(cue, hands=True)
