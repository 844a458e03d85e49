"""Noticing video that was stored sideways or upside down, with no tag to say so.

Such a video shows its people turned the same way throughout. So does one of somebody who lies or
rests on their hands, and the posture, the movement and the scenery have to tell the two apart.
"""

from collections.abc import Iterator
from itertools import chain, islice

import numpy as np

from kinemix.core.cues.landmarks.blazepose import PoseNetworks
from kinemix.core.descriptors import landmarks
from kinemix.core.descriptors.scenery import describe_turns
from kinemix.core.files import ASSETS
from kinemix.core.video.recording import Recording

WEIGHTS = ASSETS / "scenery.npy"
_SAMPLES = 8  # frames from all over the video
_LEAST, _SURE = 0.6, 0.7  # the detector's score for a person, and for one who ends the search
_PRESENT = 0.9  # the landmark network's
_UPRIGHT = 40  # degrees by which a trunk may lean, or the camera roll
_AGREEMENT = 0.6  # the share of sightings that must be turned the same way

# Log odds that a video is turned, rather than its person.
_PRIOR = {90: -0.5, 180: 3.0, 270: -0.5}  # people often lie, and hardly ever hang
_PROPPED = -8.0  # as stored, the wrists are `_FAR` below the shoulders: a handstand, or a plank
_TRAVELS = 5.0  # the hips move by `_FAR`, which a lying person's do not
_CLOSE_UP = 4.0  # the knees are unseen, as at a desk
_SCENERY = 3.0  # the most that the scenery may add or take; it errs on one scene in ten
_FAR = 0.45  # lengths of the trunk


def notice_rotation(recording: Recording, networks: PoseNetworks) -> int:
    """The degrees clockwise that make `recording` upright. An upright person ends the search."""
    (detector, landmarker), sightings = networks, []
    for frame in chain(islice(recording, 1), recording.spread(_SAMPLES)):
        regions = _regions(*frame.image.shape[1::-1])
        crop = next((c for region in regions for c in detector(frame.image, region, _LEAST)), None)
        if crop and (found := landmarker(frame.image, crop)).score > _PRESENT:
            if crop.score > _SURE and abs(_lean(found.points)) < _UPRIGHT:
                return 0
            sightings.append(found.points[:, :3])
    return decide(np.array(sightings), frame.image) if len(sightings) > 2 else 0


def decide(points: np.ndarray, image: np.ndarray) -> int:
    """The turn for a video with this `image`, whose person had the landmarks [K, 33, 3]."""
    leans = np.array([_lean(each) for each in points])
    turned = {turn: np.abs((leans + turn + 180) % 360 - 180) < _UPRIGHT for turn in _PRIOR}
    degrees = max(turned, key=lambda turn: turned[turn].sum())
    if turned[degrees].mean() < _AGREEMENT:
        return 0
    points = points[turned[degrees]]
    shoulders, hips = (_centre(points, pair) for pair in (landmarks.SHOULDERS, landmarks.HIPS))
    trunk = np.median(np.linalg.norm(shoulders - hips, axis=1))
    below = (_centre(points, landmarks.WRISTS) - shoulders)[:, 1]
    scenery = describe_turns(image) @ np.load(WEIGHTS)
    odds = (
        _PRIOR[degrees]
        + np.clip(scenery[degrees // 90] - scenery[0], -_SCENERY, _SCENERY)
        + _PROPPED * (np.median(below) > _FAR * trunk)
        + _TRAVELS * (np.ptp(hips, axis=0).max() > _FAR * trunk)
        + _CLOSE_UP * (np.median(points[:, landmarks.KNEES, 2].max(1)) < 0.5)
    )
    return degrees if odds > 0 else 0


def _regions(width: int, height: int) -> Iterator[np.ndarray]:
    """Squares (x, y, side): the whole picture, then closer looks along it for small people."""
    size, short = np.array([width, height]), min(width, height)
    yield np.array([*size / 2, size.max()])
    for share in (0.5, 0, 1):
        yield np.array([*(short / 2 + share * (size - short)), short])


def _centre(points: np.ndarray, pair: list[int]) -> np.ndarray:
    return points[..., pair, :2].mean(-2)


def _lean(points: np.ndarray) -> float:
    """Degrees clockwise from upright, of the trunk in the picture."""
    right, down = _centre(points, landmarks.SHOULDERS) - _centre(points, landmarks.HIPS)
    return float(np.degrees(np.arctan2(right, -down)))
