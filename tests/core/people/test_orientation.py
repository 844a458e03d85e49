import numpy as np
import pytest

from kinemix.core.cues.landmarks.blazepose import PoseNetworks
from kinemix.core.descriptors import landmarks
from kinemix.core.people.orientation import decide, notice_rotation
from kinemix.core.video.recording import Recording
from kinemix.training import scenery

WALL = np.full((400, 400, 3), 128, np.uint8)  # says nothing about which way is up


def sightings(lean, wrists=0.0, travel=0.0, reach=0.0):
    """A body whose trunk is 100 pixels long, turned clockwise. Heights are above the hips."""
    points = np.ones((8, 33, 3))
    points[:, landmarks.SHOULDERS, 1], points[:, landmarks.KNEES, 1] = -100, 80
    points[:, landmarks.WRISTS, :2] = reach, -wrists
    points[..., 0] += np.linspace(0, travel, 8)[:, None]
    turned = (points[..., :2] @ [1, 1j]) * np.exp(1j * np.radians(lean))[..., None]
    points[..., 0], points[..., 1] = turned.real + 200, turned.imag + 200
    return points


@pytest.mark.parametrize(
    ("points", "turn"),
    [
        (sightings(90, travel=200), 270),
        (sightings(-85, travel=200), 90),
        (sightings(180), 180),
        (sightings(90), 0),  # lying still
        (sightings(180, wrists=210, travel=200), 0),  # walking on the hands
        (sightings(90, wrists=100, travel=60, reach=90), 0),  # push-ups
        (sightings(-100, wrists=140, travel=60, reach=-90), 0),  # from a lunge onto all fours
        (sightings(np.linspace(0, 360, 8), travel=200), 0),  # a cartwheel
        (sightings(20, travel=200), 0),
    ],
)
def test_a_video_is_turned_only_if_its_person_cannot_be(points, turn):
    assert decide(points, WALL) == turn


@pytest.mark.parametrize(
    ("clip", "stored", "turn"),
    [
        ("faults/walk-90.mp4", 0, 90),
        ("faults/squat-180.mp4", 0, 180),
        ("faults/cartwheel.mp4", 0, 0),
        ("clips/gmdcsa24/subject3_fall_15.mp4", 0, 0),
        ("clips/gmdcsa24/subject3_adl_20.mp4", 90, 270),
        ("clips/intel-sample-videos/book.mkv", 270, 90),
    ],
)
def test_real_clips(data, networks, clip, stored, turn):
    assert (
        notice_rotation(Recording(data / clip, rotate=stored), PoseNetworks.load(networks)) == turn
    )


def test_the_scenery_s_weights_learn_a_bright_sky():
    rng = np.random.default_rng(0)
    pictures = rng.uniform(0, 60, (6, 60, 80, 3)) + np.linspace(190, 0, 60)[:, None, None]
    turns = scenery.describe_crops(pictures.astype(np.uint8), rng)
    assert ((turns[12:] @ scenery.fit(turns[:12])).argmax(1) == 0).all()
