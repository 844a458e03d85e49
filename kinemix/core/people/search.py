"""Looking for people a step at a time, so that no frame waits long."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import cycle

import cv2
import numpy as np

from kinemix.core.cues.base import Cue, Detection
from kinemix.core.cues.pedestrians import find_people, search_heights
from kinemix.core.cues.region import Region
from kinemix.core.people.budget import InferenceBudget
from kinemix.core.people.identity import is_new
from kinemix.core.people.selection import PROBATION
from kinemix.core.people.tracklet import Tracklet
from kinemix.core.video.camera_motion import STILL_PERIOD
from kinemix.core.video.frame import SMALL, Frame

WATCH = 1.0  # seconds for which a lost person's place is watched, and a new shot is searched
# Steps a second while there is reason to look, and seconds between steps while there is none:
_ALONE, _IN_COMPANY = (20.0, 0.25), (1.3, 2.0)  # with nobody followed, and with somebody
_AFTER_LOSS = 4.0  # times as many steps in company, while somebody else has just been lost
_TIRING, _WEARY = 15, 0.4  # steps in vain that halve the rate, and the least share of it
_SETTLING = 10.0  # seconds in which the pause in company grows by its first length
_LONGEST_PAUSE = 4.0  # times that length
_BURST = 12.0  # steps that can be saved up
_OPENING = 7  # proposals at the start of a shot: the whole picture, and about half the tiles
_KNOWN = 0.13  # sides within which a proposal is somebody who is followed already
_BLOB_TURNS = (0, 1, 0, 2)
_TILE = 0.55  # of the picture's longer side
_PART = 0.6  # of the picture's width that is searched for pedestrians at once, to keep steps short
_ZOOM = 1.5  # a window's side over that of the box that it looks at
_LATELY, _CHANGE = 0.3, 18  # seconds and grey levels that make motion
_LEAST_MOTION = 25  # pixels, at half the size of `Frame.small`

Windows = Callable[[np.ndarray], list[np.ndarray]]  # squares (x, y, side), given the picture


class MotionMap:
    """What has changed in the picture lately."""

    def __init__(self) -> None:
        self._before: np.ndarray = np.zeros((0, 0, 3), np.uint8)
        self._since = -np.inf
        self._changed, self._scale = np.zeros((1, 1), np.uint8), 1.0

    def update(self, frame: Frame) -> None:
        small = cv2.resize(frame.small, None, fx=0.5, fy=0.5)
        self._scale = max(small.shape[:2]) / max(frame.image.shape[:2])
        if self._before.shape == small.shape:
            gain = (sum(cv2.mean(small)) + 1) / (sum(cv2.mean(self._before)) + 1)  # of exposure
            change = cv2.absdiff(small, cv2.convertScaleAbs(self._before, alpha=gain))
            self._changed = (cv2.inRange(change, (0,) * 3, (_CHANGE,) * 3) == 0).view(np.uint8)
        if frame.time - self._since > _LATELY:
            self._before, self._since = small, frame.time

    def stirs(self, detection: Detection) -> bool:
        """Whether the picture has changed at a fair share of somebody's keypoints."""
        near = cv2.dilate(self._changed, np.ones((3, 3), np.uint8))
        pixels = detection.keypoints[detection.keypoints[:, 2] > 0.5, :2] * self._scale
        x, y = np.clip(pixels, 0, np.array(near.shape[::-1]) - 1).astype(int).T
        return bool(near[y, x].sum() > 0.2 * len(x))

    def unexplained(self, followed: Sequence[Tracklet]) -> list[np.ndarray]:
        """Windows (x, y, side) around what has moved away from those followed, largest first."""
        changed = self._changed.copy()
        for tracklet in followed:
            points = tracklet.last.keypoints[:, :2] * self._scale
            margin = 0.15 * tracklet.last.region.side * self._scale  # for hands, hair and lag
            corners = np.array([points.min(0) - margin, points.max(0) + margin])
            (left, top), (right, bottom) = corners.clip(0, SMALL).astype(int)
            changed[top:bottom, left:right] = 0
        if cv2.countNonZero(changed) < _LEAST_MOTION / 2:
            return []
        joined = cv2.morphologyEx(changed, cv2.MORPH_CLOSE, np.ones((9, 5), np.uint8))
        blobs = cv2.connectedComponentsWithStats(joined)[2][1:]
        blobs = blobs[np.argsort(-blobs[:, 4])][: (blobs[:, 4] > _LEAST_MOTION).sum()]
        return [_window(np.r_[b[:2], b[:2] + b[2:4]] / self._scale) for b in blobs]


class Search:
    """Searches one shot: eagerly at its start, after a loss and where something moves."""

    def __init__(self, cue: Cue, start: float) -> None:
        self._cue, self._start, self._searched = cue, start, -np.inf
        self._motion, self._watched = MotionMap(), -np.inf
        self._moving: list[np.ndarray] = []
        self._budget = InferenceBudget(0, _BURST)
        self._proposals: list[Region] = []  # that wait to be checked, the largest last
        self._plan: Iterator[Windows] | None = None
        self._steps = self._proposed = self._in_vain = 0

    def step(
        self, frame: Frame, followed: Sequence[Tracklet], lost: Sequence[Tracklet]
    ) -> list[Detection] | None:
        """Newly found people, or None if no step is due. `lost` are those who have just gone."""
        cue = self._cue
        if cue.search_cost and frame.time - self._watched >= STILL_PERIOD:
            self._watched = frame.time
            self._motion.update(frame)
            self._moving = self._motion.unexplained(followed)
        self._steps += 1
        if lost and (not cue.sparse or self._steps % 2):
            watched = lost[self._steps // 2 % len(lost)]
            found = self._check(frame, [watched.predict(frame.time)], followed, expected=True)
            if found or cue.sparse:
                return found
        if not (self._proposals or self._is_due(frame.time, followed, bool(lost))):
            return None
        self._searched = frame.time
        self._budget.spend(cue.search_cost)
        if not self._proposals:
            self._propose(frame, followed)
        # A sparse cue's network is slow, so it checks one proposal a step.
        count = 1 if cue.sparse else len(self._proposals)
        regions, self._proposals = self._proposals[-count:], self._proposals[:-count]
        found = self._check(frame, regions[::-1], followed, expected=False)
        self._in_vain = 0 if found or not self._moving else self._in_vain + 1
        return found

    def _is_due(self, time: float, followed: Sequence[Tracklet], loss: bool) -> bool:
        cost = self._cue.search_cost
        company = any(t.alive or t.duration < PROBATION for t in followed)
        self._budget.rate, pause = _IN_COMPANY if company else _ALONE
        # A shadow or a fan moves all the time, so the search tires of motion that shows nobody.
        keenness = _AFTER_LOSS if loss else max(1 / (1 + self._in_vain / _TIRING), _WEARY)
        self._budget.earn(time, keenness if company else 1)
        if company:  # whoever was there all along has been found by now, and newcomers move
            pause *= min(1 + (time - self._start) / _SETTLING, _LONGEST_PAUSE)
        eager = loss or self._moving or (time - self._start < WATCH and self._proposed < _OPENING)
        return self._budget.saved >= cost and bool(eager or time - self._searched >= pause * cost)

    def _propose(self, frame: Frame, followed: Sequence[Tracklet]) -> None:
        height, width = frame.image.shape[:2]
        whole = np.array([width / 2, height / 2, max(width, height)])
        if self._cue.sparse:
            self._plan, self._proposed = self._plan or _plan(whole), self._proposed + 1
            if self._moving and self._proposed % 2:  # each blob in turn, the largest most often
                windows = [self._moving[_BLOB_TURNS[self._proposed // 2 % 4] % len(self._moving)]]
            else:
                windows = next(self._plan)(frame.image)
            regions = [r for window in windows for r in self._cue.propose(frame, window)]
        else:  # it takes in the whole picture at once, but may miss whoever is not upright
            regions = self._cue.propose(frame, whole)
            regions += [Region.of(window[:2], window[2]) for window in self._moving[:1]]
        known = [tracklet.predict(frame.time) for tracklet in followed if self._cue.search_cost]
        new = [r for r in regions if all(r.distance(other) > _KNOWN for other in known)]
        self._proposals = sorted(new, key=lambda region: region.side)

    def _check(
        self, frame: Frame, regions: list[Region], followed: Sequence[Tracklet], expected: bool
    ) -> list[Detection]:
        """Cues take some furniture for people, but weakly, and furniture does not move."""
        found: list[Detection] = []
        for region in regions:
            detection = self._cue.detect(frame, region)
            if not detection or not (detection.sure or expected or self._motion.stirs(detection)):
                continue
            if is_new(detection, followed) and not any(map(detection.coincides, found)):
                found.append(detection)
        return found


def _plan(whole: np.ndarray) -> Iterator[Windows]:
    """Where a face detector looks, step by step. It misses small people unless it zooms."""
    width, height, side = 2 * whole[0], 2 * whole[1], _TILE * whole[2]
    tiles = [np.array([x, y, side]) for y in _centres(height, side) for x in _centres(width, side)]
    heights = cycle(search_heights(width, height)[::-1])
    for step, tile in enumerate(cycle(tiles)):
        if step % 2 == 0:
            yield partial(_fixed, whole)
        yield partial(_fixed, tile)
        if step % 2 and (tall := next(heights, None)):
            for left in 0, (1 - _PART) * width:
                yield partial(_pedestrian, np.array([left, 0, left + _PART * width, height]), tall)


def _fixed(window: np.ndarray, image: np.ndarray) -> list[np.ndarray]:
    return [window]


def _pedestrian(part: np.ndarray, tall: float, image: np.ndarray) -> list[np.ndarray]:
    """A window around the likeliest person in that box of the picture who is that `tall`."""
    return [_window(box) for box in find_people(image, part, np.array([tall]), threshold=0.3)[:1]]


def _window(box: np.ndarray) -> np.ndarray:
    """(x, y, side) around a box (left, top, right, bottom)."""
    return np.append((box[:2] + box[2:4]) / 2, _ZOOM * (box[2:4] - box[:2]).max())


def _centres(length: float, side: float) -> np.ndarray:
    """The centres of tiles that overlap by about 40% along one side of the picture."""
    count = 1 + int(np.ceil((length - 1.15 * side) / (0.6 * side)))
    return np.linspace(side / 2, length - side / 2, count) if count > 1 else np.array([length / 2])
