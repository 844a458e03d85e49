"""Resting the arms that are out of the picture, about which the model can only guess."""

import numpy as np

from kinemix.core.body.arms import ARMS, arm_joints, blend, reach
from kinemix.core.body.hand import MIRRORS
from kinemix.core.body.rotations import from_vector
from kinemix.core.body.skeleton import BODY, SHOULDERS, Skeleton
from kinemix.core.solving.series import NEGLIGIBLE, Series, ramp
from kinemix.core.solving.viewpoints import Viewpoints

_CHEST = BODY.index["Spine2"]
_AWAY = 0.15, 0.75  # seconds out of sight, between which an arm comes to rest
_RETURN = 0.06  # seconds in which it takes up the picture again
_DECIDING = 0.3  # seconds over which flickering evidence is averaged
_SWAY = 0.06  # metres that the body may move without moving a resting hand
_TURNING = 0.2  # likewise, of an arm that is wholly unseen; shoulders follow a turn of the head


def _hanging() -> np.ndarray:
    """Arms [2, 3, 3, 3] in the chest's frame: at the sides, elbows a little bent, palms inwards."""
    down, forward, bend = from_vector(np.radians([(0, 0, -80), (-3, 0, 0), (0, -32, 0)]))
    left = forward @ down @ np.stack([np.eye(3), bend, bend])
    return left * MIRRORS[:, None, :, None] * MIRRORS[:, None, None, :]


_HANGING = _hanging()


def rest_arms(
    visible: np.ndarray,
    free: np.ndarray,
    skeleton: Skeleton,
    views: Viewpoints,
    series: Series,
) -> np.ndarray | None:
    """The arms [N, 2, 3, 3, 3] with those out of the picture at rest, or None if there are none.

    `visible` [N, 2, 2] says whether each side's elbow and wrist were seen. An arm hangs, unless it
    would then have been seen; either way its hand stays where it is while the body sways. An arm
    that is hidden within the picture is left to the model. `free` [N, 2] scales the change.
    """
    poses, gone = views.poses, ~visible[..., 1]
    arms, shoulders = poses.rotations[:, ARMS], poses.joints[:, SHOULDERS]
    hanging, can_hang = poses.rotations[:, _CHEST, None, None] @ _HANGING, gone
    if gone.any():
        dangling = hanging.copy()
        dangling[visible[..., 0], 0] = arms[visible[..., 0], 0]
        wrists = arm_joints(shoulders, dangling, skeleton)[..., 2, :]
        can_hang = gone & views.outside(views.project(wrists))
        gone = gone & (can_hang | views.outside(poses.pixels[:, ARMS[:, 2]]))
    rested = series.soften("rested", ramp(series.apart("arm", ~gone).min(0), *_AWAY), _RETURN)
    if rested.max() < NEGLIGIBLE:
        series.forget("hanging", "hand at rest", "hips at rest")
        return None
    loose = np.stack([can_hang, ~visible[..., 0]], 1)
    wrist, elbow = series.soften("hanging", loose, _DECIDING).swapaxes(0, 1)
    shares = np.stack([wrist * elbow, wrist], -1) * (rested * free)[..., None]
    turned = blend(arms, hanging, shares[..., [0, 1, 1]])
    wrists = arm_joints(shoulders, turned, skeleton)[..., 2, :]
    hips, slack = poses.joints[:, :1].repeat(2, 1), skeleton.scale * rested * free
    room = _SWAY + (_TURNING - _SWAY) * shares[..., 0]
    beside = series.trail("hand at rest", wrists - hips, room * slack)
    wrists = series.trail("hips at rest", hips, _SWAY * slack) + beside
    turned = reach(turned, wrists - shoulders, skeleton)
    return np.where((rested < NEGLIGIBLE)[..., None, None, None], arms, turned)
