"""The landmarks cue: a face detector proposes people, and the landmark network measures them."""

import math
from contextlib import nullcontext

import numpy as np

from kinemix.core import cores
from kinemix.core.camera import Camera
from kinemix.core.cues.appearance import part_colours
from kinemix.core.cues.base import WEAK, Carrier, Cue, Detection
from kinemix.core.cues.landmarks.blazepose import (
    CONFIDENCE,
    VISIBILITY,
    XY,
    Landmarks,
    PoseNetworks,
)
from kinemix.core.cues.landmarks.carrier import FlowCarrier, LandmarkDetection
from kinemix.core.cues.landmarks.likelihoods import carry_limbs, dress
from kinemix.core.cues.landmarks.sides import MIRROR
from kinemix.core.cues.region import Region
from kinemix.core.descriptors.landmarks import (
    ANKLES,
    EARS,
    ELBOWS,
    EYES,
    HIPS,
    KNEES,
    NOSE,
    SHOULDERS,
    WRISTS,
)
from kinemix.core.scene.settings import Settings
from kinemix.core.video.frame import Frame

_KEYPOINTS = EARS + SHOULDERS + ELBOWS + WRISTS + HIPS + KNEES + ANKLES
# Scores of the landmark network: that people reach and furniture seldom does, to start on somebody
# who moves, and to go on.
_SURE, _LIKELY, _KEPT = 0.99, 0.8, 0.5
_SURE_FACE = 0.62  # the same for the detector
_SETTLED = 0.15  # sides within which, on a real person, the network agrees with its own region
_ROLL_GAIN = 1.8  # the network puts right only about half of a region's error in roll
_SMALLEST, _LARGEST = 24, 12  # a region's side in pixels, and in pictures
_CLOSE_UP = 0.125  # of the picture's height between the ears, at which a face alone is a person
_CLEAR = 0.7  # a quality that furniture does not reach, whatever the score
_CARRYING = 0.11  # seconds over which image likelihoods can carry a limb
_GUESS = 0.3  # a quality below which landmarks are a third of a metre off: better none at all
_EDGE = 0.02  # sides over which visibility fades at the picture's edge


class LandmarksCue(Cue):
    sparse = True
    # "intensity" and "edges" may carry a limb that the network has lost. Neither gains on average.
    likelihoods: tuple[str, ...] = ()

    def __init__(self, networks: PoseNetworks, settings: Settings) -> None:
        self._detector, self._landmarker = networks
        self._focal, self._both_ways = settings.focal, settings.quality == "best"

    def warm_up(self) -> None:
        frame, region = Frame(0.0, np.zeros((64, 64, 3), np.uint8)), Region.of(np.full(2, 32.0), 64)
        for beside in (nullcontext, cores.busy):  # each number of threads has its own interpreter
            with beside():
                self.propose(frame, region.window)
                found = self._landmarker(frame.image, region)
        found.points[:, VISIBILITY] = 1
        self.carrier(frame, self._detection(frame, found, 1.0, True)).observe(frame)

    def propose(self, frame: Frame, window: np.ndarray) -> list[Region]:
        return self._detector(frame.image, window)[:6]

    def detect(self, frame: Frame, region: Region) -> Detection | None:
        first = self._run(frame.image, region)
        second = first and self._run(frame.image, first.region)
        if not (first and second and second.region.distance(first.region) < _SETTLED):
            return None
        sure = region.score > _SURE_FACE and first.score > 0.9 and second.score > _SURE
        return (
            self._detection(frame, second, _quality(second), sure)
            if second.score > _LIKELY
            else None
        )

    def measure(self, frame: Frame, region: Region, near: Detection) -> Detection | None:
        assert isinstance(near, LandmarkDetection)
        if not (found := self._run(frame.image, region)):
            return None
        if self._both_ways:
            _average(found.points, self._landmarker(frame.image, region, mirrored=True).points)
        quality = _quality(found)  # the network's own, so that carrying hides no failure
        if quality < _GUESS:
            return None
        if near.limbs is not None and 0 < abs(frame.time - near.time) < _CARRYING:
            side = found.region.side
            carry_limbs(frame.image, found.points, side, near.points, near.limbs, self.likelihoods)
        return self._detection(frame, found, quality, found.score > _SURE)

    def carrier(self, frame: Frame, detection: Detection) -> Carrier:
        height, width = frame.image.shape[:2]
        return FlowCarrier(frame, detection, Camera.usual(width, height, self._focal))

    def _detection(
        self, frame: Frame, found: Landmarks, quality: float, sure: bool
    ) -> LandmarkDetection:
        keypoints = found.points[_KEYPOINTS, :3]
        return LandmarkDetection(
            time=frame.time,
            region=found.region,
            keypoints=keypoints,
            colours=part_colours(frame.image, keypoints),
            quality=quality,
            sure=quality > _CLEAR or (sure and quality > WEAK),
            points=found.points,
            limbs=dress(frame.image, found.points, found.region.side) if self.likelihoods else None,
        )

    def _run(self, image: np.ndarray, region: Region) -> Landmarks | None:
        found = self._landmarker(image, region)
        turn = (_ROLL_GAIN - 1) * region.turn_to(found.region)
        found = found._replace(region=found.region.moved(0.0, turn))
        # What lies beyond the picture's edge is a guess, however visible the network thinks it.
        pixels, size = found.points[:, XY], np.array(image.shape[1::-1])
        inside = np.minimum(pixels, size - pixels).min(1) / (_EDGE * found.region.side + 1)
        found.points[:, VISIBILITY] *= np.clip(inside + 0.5, 0, 1)
        plausible = found.score > _KEPT and _SMALLEST < found.region.side < _LARGEST * size.max()
        has_trunk = (found.points[SHOULDERS + HIPS, VISIBILITY] > 0.3).any()
        close_up = math.dist(*pixels[EARS]) > _CLOSE_UP * size[1]
        has_face = close_up and (found.points[NOSE + EYES, VISIBILITY] > 0.5).all()
        return found if plausible and (has_trunk or has_face) else None


def _average(points: np.ndarray, mirrored: np.ndarray) -> None:
    """Draw `points` [33, 8] to those found in the mirror image, the more the surer those are."""
    # Front and back may have been mistaken in one of the two, which swaps the sides once more.
    other = min(mirrored[MIRROR], mirrored, key=lambda each: np.abs(each - points)[:, XY].sum())
    own, theirs = (each[:, CONFIDENCE, None] ** 4 + 1e-9 for each in (points, other))
    shared = slice(CONFIDENCE + 1)  # all but the second peak
    points[:, shared] += (other - points)[:, shared] * theirs / (own + theirs)


def _quality(found: Landmarks) -> float:
    """The mean height of the heat maps' peaks, over the keypoints that are visible."""
    visibility, confidence = found.points[_KEYPOINTS][:, [VISIBILITY, CONFIDENCE]].T
    return float(visibility @ confidence / (visibility.sum() + 1e-6))
