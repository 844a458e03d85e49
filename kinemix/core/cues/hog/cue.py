"""The HOG cue: a detector proposes people, the descriptor confirms them, and poses follow them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from kinemix.core.body.skeleton import ANKLES, BODY, ELBOWS, HIPS, KNEES, SHOULDERS, WRISTS
from kinemix.core.cues.appearance import part_colours
from kinemix.core.cues.base import Cue, Detection, Observation
from kinemix.core.cues.pedestrians import find_people
from kinemix.core.cues.region import Region
from kinemix.core.descriptors.crop import SIDE, change_window, crop, window_around, window_change
from kinemix.core.descriptors.hog import Reader, Reading
from kinemix.core.errors import KinemixError
from kinemix.core.scene.status import Status
from kinemix.core.video.frame import Frame

# Log odds of a person: to start on looks alone, to start on one who moves or was just there, to
# keep up on average, and to keep up in every frame.
_SURE, _LIKELY, _TRUSTED, _KEPT = 7.5, 4.0, 1.5, -1.0
_PER_SCORE = 2.0  # log odds that each unit of the detector's score adds
_MEMORY = 0.3  # seconds of that average
_SMALLEST = 0.6 * SIDE  # pixels along the window's side
_WELL_FRAMED = np.array([0.06, 0.06, 0.12])  # twice the framing error that models are trained on
_OVERLAPPING = (0.15, 0.35, 0.7)  # a change of window within which it shows the same person
_PROPOSALS, _LEAST_SCORE = 6, -0.5  # of the detector; its doubtful boxes are checked too
# Whoever is this much larger than a sure person gains this score, or a bystander would be followed
# while the subject waits for the next search.
_NEARER, _NEARER_SCORE = 1.25, 1.0
_MARGIN = 1.15  # a window's side over the height of the detector's box
_EMPTY = _KEPT - 2  # log odds at which a window is not worth moving
_FINDING, _FOLLOWING = 4, 3  # readings of one window at most
# A picture holds many more small windows than large ones, and so more that deceive. Below this
# share of its height, a window loses these log odds for each factor of e.
_SMALL, _PER_SHRINKING = 0.6, 1.5
_IN_PICTURE = 0.6, 0.35  # shares of the joints that must be, to start and to go on
_KEYPOINTS = np.r_[[BODY.index["Head"]] * 2, SHOULDERS, ELBOWS, WRISTS, HIPS, KNEES, ANKLES]


@dataclass(frozen=True, eq=False, kw_only=True, slots=True)
class HogDetection(Detection):
    steady: ClassVar[bool] = False

    trust: float  # the running average of the log odds

    def coincides(self, other: Detection, shift: np.ndarray | float = 0.0) -> bool:
        return _overlap(self.region.window, other.region.moved(shift).window)


class HogCue(Cue):
    search_cost = 8.0

    def __init__(self, descriptor: str, arrays: dict[str, np.ndarray]) -> None:
        self._reader = Reader(descriptor, arrays)
        self._posed: Mapping[Detection, np.ndarray] = {}

    def warm_up(self) -> None:
        try:
            reading = self._reader.read(np.zeros((SIDE, SIDE, 3), np.uint8))
            reading.joints.reshape(len(BODY.names), 2)
        except (KeyError, ValueError, IndexError) as error:
            raise KinemixError("The model does not fit the descriptor that it names.") from error

    def prepare(self, frame: Frame, posed: Mapping[Detection, np.ndarray]) -> Status:
        self._posed = posed
        return Status.NOBODY

    def propose(self, frame: Frame, window: np.ndarray) -> list[Region]:
        regions = [Region.of(window[:2], len(frame.image))]  # where a subject usually stands
        boxes = find_people(frame.image, threshold=_LEAST_SCORE)[:_PROPOSALS]
        for left, top, right, bottom, score in boxes:
            centre = np.array([left + right, top + bottom]) / 2
            regions.append(Region.of(centre, _MARGIN * (bottom - top), score=score))
        found = [(region, seen) for region in regions if (seen := self.detect(frame, region))]
        smallest = min((seen.region.side for _, seen in found if seen.sure), default=np.inf)
        return [
            replace(region, score=max(region.score, 0) + _NEARER_SCORE)
            if seen.region.side > _NEARER * smallest
            else region
            for region, seen in found
        ]

    def detect(self, frame: Frame, region: Region) -> Detection | None:
        window, reading = self._read(frame.image, region.window, _FINDING)
        odds = reading.presence
        odds += _PER_SCORE * np.clip(region.score, 0, 2) * _overlap(window, region.window)
        odds += _PER_SHRINKING * min(np.log(window[2] / (_SMALL * min(frame.image.shape[:2]))), 0)
        found = _detection(frame, window, reading, reading.presence, odds > _SURE)
        whole = found.keypoints[:, 2].mean() > _IN_PICTURE[0]
        return found if odds > _LIKELY and _is_well_framed(reading) and whole else None

    def measure(self, frame: Frame, region: Region, near: Detection) -> Detection | None:
        assert isinstance(near, HogDetection)
        fitted = near.region.window
        posed = window_around(self._posed[near]) if near in self._posed else fitted
        window, reading = self._read(frame.image, (posed + fitted) / 2, _FOLLOWING)
        share = -np.expm1((near.time - frame.time) / _MEMORY)
        trust = near.trust + (reading.presence - near.trust) * share
        found = _detection(frame, window, reading, trust, trust > _LIKELY)
        in_picture = found.keypoints[:, 2].mean() > _IN_PICTURE[1]
        return found if reading.presence >= _KEPT and trust >= _TRUSTED and in_picture else None

    def _read(
        self, image: np.ndarray, window: np.ndarray, tries: int
    ) -> tuple[np.ndarray, Reading]:
        """Read `window`, and move it until it fits, unless it is plainly empty."""
        window = np.append(window[:2], np.clip(window[2], 16, 4 * max(image.shape)))
        reading = self._reader.read(crop(image, window))
        if tries == 1 or _is_well_framed(reading) or reading.presence < _EMPTY:
            return window, reading
        return self._read(image, change_window(window, reading.change), tries - 1)


def _detection(
    frame: Frame, window: np.ndarray, reading: Reading, trust: float, sure: bool
) -> HogDetection:
    joints = window[:2] + window[2] * reading.joints[_KEYPOINTS]
    visible = ((joints >= 0) & (joints < frame.image.shape[1::-1])).all(1)
    keypoints, fitted = np.column_stack([joints, visible]), change_window(window, reading.change)
    seen = Observation(reading.descriptor, window) if window[2] >= _SMALLEST else Status.TOO_SMALL
    return HogDetection(
        time=frame.time,
        region=Region.of(fitted[:2], fitted[2]),
        keypoints=keypoints,
        colours=part_colours(frame.image, keypoints),
        sure=bool(sure),
        observation=seen,
        trust=trust,
    )


def _is_well_framed(reading: Reading) -> bool:
    return bool((np.abs(reading.change) < _WELL_FRAMED).all())


def _overlap(window: np.ndarray, other: np.ndarray) -> bool:
    return bool((np.abs(window_change(window, other)) < _OVERLAPPING).all())
