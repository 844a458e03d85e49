"""The last step of solving: arms out of the picture rest, and hands that were seen are attached."""

from dataclasses import replace

import numpy as np

from kinemix.core.body import hand
from kinemix.core.body.arms import ARMS, arm_joints
from kinemix.core.body.hand_fit import HandPrior, fit_hands
from kinemix.core.body.skeleton import SHOULDERS, Skeleton
from kinemix.core.camera import Camera
from kinemix.core.descriptors.landmarks import ELBOWS, WRISTS
from kinemix.core.scene import storage
from kinemix.core.scene.evidence import VISIBLE, PointKind, Sightings, ViewEvidence
from kinemix.core.scene.poses import Poses
from kinemix.core.scene.track import Track
from kinemix.core.solving.hands import attach_hands
from kinemix.core.solving.resting_arms import rest_arms
from kinemix.core.solving.series import Series, ramp
from kinemix.core.solving.viewpoints import Viewpoints
from kinemix.models.mixture import LONGEST_GAP
from kinemix.models.rows import chunks

_LANDMARKS = np.transpose([ELBOWS, WRISTS])  # each side's elbow and wrist
_HANDING_OVER = 0.15  # seconds in which a further camera takes over a wrist
_AHEAD = 3.0  # seconds beyond a chunk of rows that still bear on it


def finish_arms(track: Track, rows: range, poses: Poses, free: np.ndarray | None = None) -> None:
    """Change the arms of `poses`, which were solved for some unbroken `rows` of the `track`."""
    camera, evidence = track.views[0].shots[track.shot[rows.start]].camera, track.evidence
    sightings = evidence.sightings[rows.start : rows.stop]
    for view in evidence.views[1:]:  # a wrist that another camera saw is already in its place
        free = (1 - _wrists_seen(view, sightings.time)) * (1 if free is None else free)
    ArmSolver(camera, evidence.point_kind).finish(poses, sightings, track.skeleton, free)


def _wrists_seen(view: ViewEvidence, time: np.ndarray) -> np.ndarray:
    """[T, 2] from 0 to 1, at each `time` [T] on the first camera's clock."""
    own = view.evidence.sightings
    seen = own.tracked[:, None] * np.ones(2)
    if view.evidence.point_kind is PointKind.JOINTS:
        seen *= ramp(own.points[:, _LANDMARKS[:, 1], 2], 0, VISIBLE)
    series = Series()
    series.advance(time, len(time))
    sampled = [np.interp(time - view.offset, own.time, side, 0, 0) for side in seen.T]
    return series.soften("seen", np.transpose(sampled), _HANDING_OVER)


def with_hand_columns(poses: Poses, sightings: Sightings) -> Poses:
    """`poses` [N], with room for relaxed and unseen hands if the sightings have any."""
    if poses.has_hands or not sightings.hand_weights.shape[1]:
        return poses
    pairs = len(poses.weights), 2
    return replace(
        poses,
        fingers=np.tile(hand.RELAXED.astype(np.float32), (*pairs, 1)),
        hands_seen=np.zeros(pairs, bool),
        hand_pixels=storage.zeros((*pairs, hand.POINT_COUNT, 2), np.float32),
    )


def warm_up_arms(hands: bool) -> None:
    """Load or compile now what would otherwise hold up a live frame."""
    series, points = Series(), np.ones((1, 2, 3))
    series.advance(np.zeros(1), 1)
    series.trail("trail", series.soften("soften", points, 1), points[..., 0])
    if hands:
        series.follow("follow", points, points[..., 0], 1)
        fit_hands(hand.own_points(hand.RELAXED[None]), np.ones(3), HandPrior.shipped())


class ArmSolver:
    """Takes one person's rows in order: a `step` at a time if live, or else an unbroken motion."""

    def __init__(self, camera: Camera, kind: PointKind) -> None:
        self._camera, self._kind, self._series = camera, kind, Series()
        self._time, self._shot = -np.inf, 0

    def step(self, poses: Poses, sighting: Sightings, skeleton: Skeleton) -> Poses:
        """One frame's `poses` with the arms changed, given its row of sightings."""
        if sighting.time[0] - self._time > LONGEST_GAP or sighting.shot[0] != self._shot:
            self._series = Series()
        self._time, self._shot = sighting.time[0], sighting.shot[0]
        row = with_hand_columns(poses[None], sighting)
        self.finish(row, sighting, skeleton)
        return row[0]

    def finish(
        self,
        poses: Poses,
        sightings: Sightings,
        skeleton: Skeleton,
        free: np.ndarray | None = None,
    ) -> None:
        """Change the arms of `poses` [N], which are `with_hand_columns`.

        `free` [N, 2] is 0 where an elbow and wrist must stay as they are, and by default 1.
        """
        time = sightings.time
        free = np.ones((len(time), 2)) if free is None else free
        for kept in chunks(len(time)):
            rows = slice(kept.start, np.searchsorted(time, time[kept.stop - 1] + _AHEAD))
            self._series.advance(time[rows], kept.stop - kept.start)
            self._finish(poses[rows], sightings[rows], skeleton, free[rows], kept.stop - kept.start)

    def _finish(
        self, poses: Poses, sightings: Sightings, skeleton: Skeleton, free: np.ndarray, kept: int
    ) -> None:
        views = Viewpoints(poses, self._camera)
        visible = self._visible(poses, sightings, views)
        arms = rest_arms(visible, free, skeleton, views, self._series)
        if poses.has_hands:
            arms = poses.rotations[:, ARMS] if arms is None else arms
            arms, fingers, points = attach_hands(
                arms, sightings, free, skeleton, views, self._series
            )
        elif arms is None:
            return
        joints = arm_joints(poses.joints[:, SHOULDERS], arms, skeleton)
        poses.pixels[:kept, ARMS[:, 1:]] = views.project(joints[..., 1:, :])[:kept]
        poses.rotations[:kept, ARMS], poses.joints[:kept, ARMS] = arms[:kept], joints[:kept]
        if poses.has_hands:
            poses.fingers[:], poses.hand_pixels[:] = (
                fingers,
                views.project(joints[..., 2:, :] + points),
            )

    def _visible(self, poses: Poses, sightings: Sightings, views: Viewpoints) -> np.ndarray:
        """[N, 2, 2] whether each side's elbow and wrist were seen."""
        if self._kind is not PointKind.JOINTS:
            return ~views.outside(poses.pixels[:, ARMS[:, 1:]])
        points = sightings.points[:, _LANDMARKS]
        visible = (points[..., 2] > VISIBLE) & ~views.outside(points[..., :2])
        if poses.has_hands:
            visible[..., 1] |= sightings.hand_weights > 0
        return visible & sightings.tracked[:, None, None]
