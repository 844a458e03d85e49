"""Following one person's hands: the network on keyframes, and optical flow between them."""

from dataclasses import dataclass, field

import numpy as np

from kinemix.core.body.hand import KNUCKLES, POINT_COUNT, RELAXED, own_points
from kinemix.core.cues.details import DetailFactory
from kinemix.core.cues.hands.flow import HandFlow
from kinemix.core.cues.hands.network import Hand, HandNetwork, crop_around, crop_from_wrist
from kinemix.core.cues.landmarks.networks import BEST_HAND, HAND, find_networks
from kinemix.core.progress import Progress
from kinemix.core.scene.settings import Settings
from kinemix.core.video.frame import Frame

# Body landmarks, the left then the right.
_WRISTS, _PINKIES, _INDICES = np.array([[15, 16], [17, 18], [19, 20]])
# Shoulders, upper arms, forearms and flanks, with their usual lengths in palms.
_SPANS = np.array([(11, 12), (11, 13), (12, 14), (13, 15), (14, 16), (11, 23), (12, 24)])
_SPAN_PALMS = np.array([4.0, 3.2, 3.2, 2.9, 2.9, 6.0, 6.0])
_PALM_POINTS = [0, *KNUCKLES]
_PALM = own_points(RELAXED)[_PALM_POINTS]
_PALM_SPREAD = np.sqrt(_PALM.var(0).sum()) / np.linalg.norm(_PALM[2])

_SMALLEST = 15.0  # pixels of palm; below this the network's fingers are guesses
_VISIBLE = 0.2  # of the body's wrist, for its hand to be sought
_PRESENT = 0.5  # the network's own threshold
_GLIMPSED, _SURE = 0.05, 0.6  # presences between which it looks twice
_ZOOMS = 1.0, 1.0, 1.25, 0.85  # a crop that failed would fail again
_LOST = 3.0  # the flow's change beyond which it says less than the body does
_ASTRAY = 9.0  # and beyond which its points are off the hand; half that after a failed look
_SIZES = 0.5, 3.0  # of a hand, over what the body suggests; one held out to the lens is large
_WRIST_NOISE, _FARTHEST = 0.6, 2.0  # palm lengths between the two networks' wrists
_MISTAKEN = 0.05  # how often the network is sure of the wrong side
_UNDECIDED = 2.0  # log odds by which a hand may suit the other side better, and still be kept
_SAME = 0.35  # palm lengths between two hands' points, below which they are one hand
_SOONEST, _LATEST = 0.09, 0.4  # seconds between keyframes
_CARRIED = 0.25  # of its keyframe's weight, for a frame that looks just like it


def hand_trackers(settings: Settings, progress: Progress) -> DetailFactory:
    """Loads the network once, for everybody's hands."""
    best = settings.quality == "best"
    name = BEST_HAND if best else HAND
    network = HandNetwork(find_networks(settings.networks, progress, [name]) / name)
    return lambda: HandTracker(network, every_frame=best)


@dataclass
class _Side:
    flow: HandFlow | None = None  # while the hand is followed
    misfit: float = 0.0  # of that hand to this side
    weight: float = 0.0  # of its keyframe
    looked: float = -np.inf  # seconds
    found: float = -np.inf  # seconds
    failures: int = 0  # looks since then
    sought: np.ndarray = field(default_factory=lambda: np.zeros(2))  # the wrist's pixel then


class HandTracker:
    """Gives the `hand_points` and `hand_weights` of `Sightings`, frame by frame."""

    def __init__(self, network: HandNetwork, every_frame: bool = False) -> None:
        self._network, self._every_frame = network, every_frame
        self._sides = _Side(), _Side()
        self._wrists = np.zeros((2, 2))

    def step(self, frame: Frame, landmarks: np.ndarray) -> dict[str, np.ndarray]:
        """`landmarks` [33, 3] are the body's x, y and visibility in this frame."""
        body, palm = landmarks[:, :2].astype(float), _expected_palm(landmarks)
        moves, self._wrists = body[_WRISTS] - self._wrists, body[_WRISTS]
        for index, side in enumerate(self._sides):
            if side.flow:
                side.flow.step(frame.image, moves[index])
                if not _shows(frame.image, side.flow.points):
                    side.flow = None
            if self._due(side, frame, landmarks[_WRISTS[index]], palm):
                self._look(index, frame, body, palm)
        self._keep_one_of_twins(palm)
        points, weights = np.zeros((2, POINT_COUNT, 3), np.float32), np.zeros(2, np.float32)
        for index, side in enumerate(self._sides):
            if side.flow and side.flow.change < _ASTRAY / (1 + side.failures):
                carried = _CARRIED / (1 + side.flow.change) ** 2
                points[index] = side.flow.points
                weights[index] = side.weight * (1 if side.found == frame.time else carried)
        return {"hand_points": points, "hand_weights": weights}

    def _due(self, side: _Side, frame: Frame, wrist: np.ndarray, palm: float) -> bool:
        age = np.inf if self._every_frame else frame.time - side.looked
        if side.flow:
            return age >= _SOONEST and side.flow.change + (age / _LATEST) ** 2 + side.failures >= 1
        inside = _in_picture(wrist[:2], frame.image, palm)
        moved = np.hypot(*(wrist[:2] - side.sought)) > palm
        wait = _SOONEST if moved else min(_SOONEST * side.failures, _LATEST)
        return bool(age >= wait and inside and wrist[2] > _VISIBLE and palm >= _SMALLEST)

    def _look(self, index: int, frame: Frame, body: np.ndarray, palm: float) -> None:
        """Look where the hand was carried to, or else where the body has it."""
        side, image, wrist = self._sides[index], frame.image, body[_WRISTS[index]]
        side.looked, side.sought = frame.time, wrist
        if side.flow and side.flow.change < _LOST and not side.failures:
            crop = crop_around(side.flow.points[:, :2])
        else:
            knuckles = (2 * body[_INDICES[index]] + body[_PINKIES[index]]) / 3
            crop = crop_from_wrist(wrist, knuckles, palm * _ZOOMS[side.failures % len(_ZOOMS)])
        hand = self._network(image, crop)
        if _GLIMPSED < hand.presence < _SURE:  # part of a hand, perhaps, which a better crop shows
            again = self._network(image, crop_around(hand.points[:, :2]))
            hand = max(hand, again, key=lambda hand: hand.presence)
        size = _palm_length(hand.points)
        misfits = _misfits(hand, body[_WRISTS], max(size, palm))
        if (
            hand.presence > _PRESENT
            and max(_SIZES[0] * palm, _SMALLEST) < size < _SIZES[1] * palm
            and np.hypot(*(hand.points[0, :2] - wrist)) < _FARTHEST * max(size, palm)
            and misfits[index] < misfits[1 - index] + _UNDECIDED
            and _shows(image, hand.points)
        ):
            side.flow, side.misfit = HandFlow(image, hand.points, size), misfits[index]
            side.found, side.failures = frame.time, 0
            # Nearly every gross error in 3D comes with doubt about the side.
            side.weight = hand.presence**2 * max((hand.left, 1 - hand.left)[index], _MISTAKEN)
        else:
            side.failures += 1
            if side.failures > 1:  # one blurred frame does not lose a hand
                side.flow = None

    def _keep_one_of_twins(self, palm: float) -> None:
        """Where one hand covers the other, both crops find the same one."""
        left, right = (side.flow for side in self._sides)
        if left and right:
            apart = np.hypot(*(left.points - right.points)[:, :2].T).mean()
            if apart < _SAME * palm:
                max(self._sides, key=lambda side: side.misfit).flow = None


def _misfits(hand: Hand, wrists: np.ndarray, palm: float) -> np.ndarray:
    """[2] the negative log-likelihood that `hand` is the left or the right of `wrists` [2, 2]."""
    distances = np.hypot(*(wrists - hand.points[0, :2]).T) / (_WRIST_NOISE * palm)
    return distances**2 / 2 - np.log(np.array([hand.left, 1 - hand.left]) + _MISTAKEN)


def _palm_length(points: np.ndarray) -> float:
    return float(np.sqrt(points[_PALM_POINTS].var(0).sum()) / _PALM_SPREAD)


def _expected_palm(landmarks: np.ndarray) -> float:
    """In pixels. Some part of the body is seen at nearly its full length."""
    lengths = np.hypot(*(landmarks[_SPANS[:, 0], :2] - landmarks[_SPANS[:, 1], :2]).T)
    return float(np.sort(lengths / _SPAN_PALMS)[-2])


def _shows(image: np.ndarray, points: np.ndarray) -> bool:
    """Whether the picture holds some of a hand's palm."""
    return any(_in_picture(point, image, 0) for point in points[_PALM_POINTS].tolist())


def _in_picture(pixel: np.ndarray, image: np.ndarray, margin: float) -> bool:
    height, width = image.shape[:2]
    return bool(-margin < pixel[0] < width + margin and -margin < pixel[1] < height + margin)
