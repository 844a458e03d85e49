"""How the camera turns, from the flow of the background."""

import cv2
import numpy as np

from kinemix.core.body.rotations import nearest_rotation, unit
from kinemix.core.camera import Camera
from kinemix.core.video.frame import SMALL, Frame

_PERIOD, STILL_PERIOD = 0.025, 0.15  # seconds between looks at a moving camera and a still one
_STILL = 0.35  # pixels of `Frame.small`; a smaller shift is noise
_FAINT = 4e-4  # a corner weaker than this is noise on a plain wall
_NOISE, _MOST = 1, 0.7  # grey levels by which that share of corners changes under a still camera
_FEW = 10  # corners; with fewer, the camera is taken to stay as it was


class CameraMotion:
    """Measures against a reference frame and renews it seldom, so a still camera never drifts.

    A camera that travels is taken to turn; planted feet correct what that gets wrong.
    """

    def __init__(self, camera: Camera) -> None:
        self._camera, self._scale = camera, SMALL / max(camera.width, camera.height)
        self.turn = np.zeros(3)  # rotation vector from the present camera to the first
        self._base: np.ndarray = np.eye(3)  # the same for the reference frame
        self._reference: np.ndarray = np.zeros((0, 0), np.uint8)
        self._corners: np.ndarray = np.zeros((0, 2), np.float32)
        self._moved = self._corners
        self._due, self._measured = -np.inf, self._reference

    def step(self, frame: Frame, person: np.ndarray | None) -> np.ndarray:
        """The camera's `turn` at `frame`, ignoring what is near the `person`'s pixels [P, 2]."""
        if frame.time < self._due:
            return self.turn
        grey = cv2.cvtColor(frame.small, cv2.COLOR_BGR2GRAY)
        box = np.zeros((2, 2))
        if person is not None:
            low, high = person.min(0) * self._scale, person.max(0) * self._scale
            box = np.array([low, high]) + 0.2 * (high - low).max() * np.array([[-1], [1]])
        before = self.turn
        if len(self._corners) < _FEW or not (self._unchanged(grey) or self._measure(grey, box)):
            self._renew(grey, box)
        self._due = frame.time + (STILL_PERIOD if np.array_equal(before, self.turn) else _PERIOD)
        return self.turn

    def _unchanged(self, grey: np.ndarray) -> bool:
        """Whether most corners look as they last did, so that measuring would find no motion."""
        change = cv2.blur(cv2.absdiff(grey, self._measured), (3, 3))
        x, y = np.rint(self._moved).clip(0, np.array(grey.shape[::-1]) - 1).astype(int).T
        if (change[y, x] <= _NOISE).mean() > _MOST:
            return True
        self._measured = grey
        return False

    def _measure(self, grey: np.ndarray, box: np.ndarray) -> bool:
        """Update `turn`, and say whether the reference frame is still good."""
        moved, found, error = cv2.calcOpticalFlowPyrLK(
            self._reference,
            grey,
            self._corners,
            self._moved.copy(),
            winSize=(11, 11),
            maxLevel=3,
            flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
        )
        covered = ((box[0] < moved) & (moved < box[1])).all(1)
        good = (found[:, 0] > 0) & (error[:, 0] < 20) & ~covered
        if good.sum() < _FEW:
            return False
        start, end = self._corners[good], moved[good]
        # People nearby may hold many of the corners, but a moving camera shifts them all alike.
        if np.percentile(np.linalg.norm(end - self._moved[good], axis=1), 25) > _STILL:
            rotation, miss = self._fit(start, end)
            shift = np.median(np.linalg.norm(end - start, axis=1))
            if miss > _STILL + 0.2 * shift:
                return False
            self.turn = cv2.Rodrigues(self._base @ rotation)[0].ravel()
            self._moved += np.median(end - self._moved[good], 0)
            self._moved[good] = end
        return bool(good.mean() > 0.55 and np.abs(np.median(end - start, 0)).max() < 0.06 * SMALL)

    def _fit(self, start: np.ndarray, end: np.ndarray) -> tuple[np.ndarray, float]:
        """The rotation that takes rays through `end` to `start`, and its usual miss in pixels."""
        flat = self._camera.normalise(np.array([start, end], float) / self._scale)
        a, b = unit(np.concatenate([flat, np.ones((2, len(start), 1))], -1))
        miss = np.linalg.norm(a - b - np.median(a - b, 0), axis=1)
        for _ in range(3):
            weights = 1 / (1 + (miss / (np.median(miss) + 1e-4)) ** 2) ** 2
            rotation = nearest_rotation((a.T * weights) @ b)
            miss = np.linalg.norm(a - b @ rotation.T, axis=1)
        return rotation, float(np.percentile(miss, 65) * self._camera.focal * self._scale)

    def _renew(self, grey: np.ndarray, box: np.ndarray) -> None:
        mask = np.full_like(grey, 255)
        (left, top), (right, bottom) = box.clip(0, SMALL).astype(int)
        mask[top:bottom, left:right] = 0
        corners, strength = cv2.goodFeaturesToTrackWithQuality(grey, 48, 0.01, 16, mask)
        self._corners = (
            self._corners[:0] if corners is None else corners[strength.ravel() > _FAINT, 0]
        )
        self._reference, self._measured, self._moved = grey, grey, self._corners.copy()
        self._base = cv2.Rodrigues(self.turn)[0]
