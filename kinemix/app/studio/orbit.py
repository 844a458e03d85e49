"""The viewpoint of the 3D view."""

from collections.abc import Sequence

import numpy as np

from kinemix import BODY, Poses
from kinemix.toolkit import NEAR, Lens, from_vector

# Degrees around the figure from its front, and above it.
VIEWS = {"front": (0.0, 4.0), "side": (90.0, 4.0), "top": (0.0, 89.0)}
NAMED_VIEWS = (*VIEWS, "camera", "close-up")
_CLOSE = 2.0  # metres from the chest, which shows the head and both hands
_CHEST = BODY.index["Spine2"]
_FOCAL = 1.9  # in heights of the view
_LEASH = 0.3  # metres that the figure may stray before the view follows
_COMPANY = 6.0  # metres within which other people are kept in view
_EASE = 0.2  # the share of a change in the group's size that each frame takes up
_TIGHTEST = 1.05  # times the room that it has, which a group may need meanwhile
_VISIBLE = 0.8  # metres to each side of the target that show at the usual distance


class Orbit:
    """Circles a point that follows the figure, or looks from where the real camera stood."""

    def __init__(self) -> None:
        self._poses: Poses | None = None
        self.target = np.array([0.0, 0.9, 0.0])
        self._room = 1.0  # the factor on the distance that makes room for a group
        self._tallness = 1.0
        self.reset()

    def reset(self) -> None:
        self.view = ""  # one of NAMED_VIEWS, until the user turns it
        self._close = False  # whether the target is the upper body
        self.azimuth, self.elevation, self.distance = 32.0, 14.0, 4.5
        self._pan = np.zeros(3)

    def fit(self, tallness: float) -> None:
        """Make room for a figure this many times as tall as the person."""
        self._tallness = float(np.clip(tallness, 1, 3))

    def follow(self, poses: Poses, others: Sequence[Poses] = ()) -> None:
        """Keep the selected `poses` in view, and those of the `others` that are near."""
        self._poses = poses
        group = np.array([each.joints[0] for each in (poses, *others)])
        group = group[np.linalg.norm(group - group[0], axis=1) < _COMPANY]
        hips = (group.min(0) + group.max(0)) / 2
        room = max(np.linalg.norm(group - hips, axis=1).max() / _VISIBLE, 1)
        self._room = max(self._room + (room - self._room) * _EASE, room / _TIGHTEST)
        away = np.array([hips[0], max(hips[1] - _LEASH, 0.88), hips[2]]) - self.target
        if self._close:
            away = poses.joints[_CHEST] - self.target
        # Drift towards a figure that is near, and never let it get further than the leash.
        self.target = self.target + away * max(0.03, 1 - _LEASH / (np.linalg.norm(away) + 1e-9))

    def look(self, view: str) -> None:
        """Look from the figure's front, side or top, from the camera, or if "" as at first.

        "close-up" is its upper body from the front.
        """
        self.reset()
        self.view = view
        if view == "close-up":
            view, self._close, self.distance = "front", True, _CLOSE
            self.target = self._poses.joints[_CHEST].astype(float) if self._poses else self.target
        if view in VIEWS:
            self.azimuth, self.elevation = VIEWS[view]
            if self._poses is not None:
                left = self._poses.rotations[0, :, 0]  # unlike its front, level even in a bow
                self.azimuth += np.degrees(np.arctan2(-left[2], left[0]))

    def turn(self, right: float, up: float) -> None:
        """By degrees."""
        if self.view == "camera" and self._poses is not None:
            x, y, z = self._poses.eye - self.target
            self.azimuth, self.elevation = np.degrees(np.arctan2([x, y], [z, np.hypot(x, z)]))
        self.view = ""
        self.azimuth += right
        self.elevation = float(np.clip(self.elevation + up, -10, 89))

    def pan(self, right: float, down: float) -> None:
        """By heights of the view."""
        self._pan = self._pan + self._axes() @ [right, down, 0] * self.distance / _FOCAL

    def zoom(self, factor: float) -> None:
        self.distance = float(np.clip(self.distance / factor, 1, 20))

    def lens(self, width: float, height: float, mirrored: bool = False) -> Lens:
        target, axes = self.target * [1, self._tallness, 1] + self._pan, self._axes()
        distance = self.distance * max(1 if self._close else self._room, self._tallness)
        eye, focal = target - axes[:, 2] * distance, _FOCAL * min(height, 1.25 * width)
        centre = np.array([width / 2, height / 2])
        flip = np.array([-1 if mirrored else 1, 1, 1])
        if self.view == "camera" and self._poses is not None:
            eye, axes = self._poses.eye, self._poses.view
            seen = (target - eye) @ axes * flip
            focal *= max(seen[2], NEAR) / distance
            centre -= seen[:2] / max(seen[2], NEAR) * focal
        return Lens(eye, axes * flip, float(focal), centre)

    def _axes(self) -> np.ndarray:
        azimuth, elevation = np.radians([self.azimuth, self.elevation])
        around, above = from_vector(np.array([[0, azimuth, 0], [-elevation, 0, 0]]))
        return around @ above * [1, -1, -1]
