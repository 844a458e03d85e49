"""From the hand network's points to steady hands on the body's arms."""

from dataclasses import dataclass

import numpy as np

from kinemix.core.body import hand
from kinemix.core.body.arms import ARMS, arm_joints, blend, reach, turn_hands
from kinemix.core.body.hand_fit import HandPrior, fit_hands
from kinemix.core.body.quaternions import to_matrices, to_quaternions
from kinemix.core.body.rotations import unit
from kinemix.core.body.skeleton import SHOULDERS, Skeleton
from kinemix.core.camera import Camera, ray_frame
from kinemix.core.scene.evidence import Sightings
from kinemix.core.solving.hand_contact import touching_depths
from kinemix.core.solving.series import NEGLIGIBLE, Series, ramp
from kinemix.core.solving.viewpoints import Viewpoints

# Measured on the films of benchmarks/hand_films.py.
_POINT_NOISE = np.array([0.004, 0.004, 0.016])  # metres across and along the line of sight
_NETWORK_WRIST = 0.008, -0.007, 0.0  # its first point, in the hand's own frame
_POOR_FIT = 60.0  # the cost at which a fit counts half
_CLEARLY = 10.0  # how much lower the cost of the hand with its depths reversed must be
# The noise of one keyframe's fit.
_ANGLE_NOISE = 0.1  # radians
_TURN_NOISE = 0.06  # of a rotation matrix's entries
_PLACE_NOISE = 0.004  # metres across the line of sight
_SIZE_NOISE = 0.08  # of the hand's size
_DRIFT = 1.0  # times those, that a hand which holds still may change in a second
_LAG = 0.025  # seconds; rounds off the steps from keyframe to keyframe
_BLINK = 0.21  # seconds; a hand that is seen on both sides of such a gap counts as seen in it
_MISSING = 0.25, 0.7  # seconds out of sight, between which a hand eases to rest
_TAKING_UP = 0.04  # seconds in which a hand that is found leaves its rest
_DEPTH_LAG = 0.06  # seconds
_ARM_DEPTH_NOISE = 0.07  # metres by which the body misplaces a wrist along the line of sight
_HAND_SIZE_NOISE = 0.15  # by which a hand's size in the picture misstates its distance
_FULL_REACH = 0.99  # of an arm's length


@dataclass(frozen=True)
class _Hands:
    """Both hands over N rows, in the camera frame."""

    rotations: np.ndarray  # [N, 2, 3, 3]
    fingers: np.ndarray  # [N, 2, 20]
    centres: np.ndarray  # [N, 2, 2] the normalised position of the mean of the 21 points
    distances: np.ndarray  # [N, 2] the logarithm of the metres at which it has its usual size
    quality: np.ndarray  # [N, 2] from 0 to 1: how well the jointed hand explains the points


def attach_hands(
    arms: np.ndarray,
    sightings: Sightings,
    free: np.ndarray,
    skeleton: Skeleton,
    views: Viewpoints,
    series: Series,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The `arms` [N, 2, 3, 3, 3] carrying the hands that were seen, with the fingers [N, 2, 20]
    and the points [N, 2, 21, 3] about the wrists. It sets the poses' `hands_seen`.

    `free` [N, 2], from 0 to 1, is how far each wrist may be moved.
    """
    poses, weights = views.poses, sightings.hand_weights * sightings.tracked[:, None]
    seen, shoulders = weights > 0, poses.joints[:, SHOULDERS]
    apart = series.apart("hand", seen)
    poses.hands_seen[:] = (apart.sum(0) < _BLINK) & sightings.tracked[:, None]
    present = series.soften("present", 1 - ramp(apart.min(0), *_MISSING), _TAKING_UP)
    hands = _steady(_fit(sightings.hand_points, seen, views.camera), weights, series)
    rotations = views.rotation[:, None] @ hands.rotations
    fingers = hand.RELAXED + present[..., None] * (hands.fingers - hand.RELAXED)
    own = hand.own_points(fingers) * (skeleton.scale * hand.MIRRORS[:, None])
    if present.max() < NEGLIGIBLE:
        series.forget("shift", "deeper")
        return arms, fingers, own @ arms[..., 2, :, :].swapaxes(-1, -2)
    points = (own - own.mean(-2, keepdims=True)) @ rotations.swapaxes(-1, -2)

    rays = unit(_homogeneous(hands.centres)) @ views.rotation.swapaxes(1, 2)
    wrists = arm_joints(shoulders, arms, skeleton)[..., 2, :]
    start = views.eye[:, None] + points[..., 0, :]  # the wrists, were the hands at the lens
    usual = ((wrists - start) * rays).sum(-1)
    apparent = np.exp(hands.distances) * skeleton.scale
    trust = _ARM_DEPTH_NOISE**2 / (_ARM_DEPTH_NOISE**2 + (_HAND_SIZE_NOISE * usual) ** 2)
    depths = usual + trust * (apparent - usual)
    placed = (views.eye[:, None] + depths[..., None] * rays)[..., None, :] + points
    depths += touching_depths(placed, rays, seen, poses, skeleton.scale)
    depths = _within_reach(depths, rays, shoulders - start, skeleton)
    # Where a hand is not seen, its last correction goes with the body's wrist, and fades.
    across = start + usual[..., None] * rays - wrists
    held = series.follow("shift", np.dstack([across, depths - usual]), seen * 1e6, 1.0)
    deeper = series.soften("deeper", held[..., 3:], _DEPTH_LAG)
    wrists += (held[..., :3] + deeper * rays) * (present * free)[..., None]

    arms = reach(arms, wrists - shoulders, skeleton)
    arms = turn_hands(arms, blend(arms[..., 2, :, :], rotations, present))
    return arms, fingers, own @ arms[..., 2, :, :].swapaxes(-1, -2)


def _fit(points: np.ndarray, seen: np.ndarray, camera: Camera) -> _Hands:
    """Each hand by itself, from `points` [N, 2, 21, 3]. Those not `seen` [N, 2] are filler."""
    shape = seen.shape
    rotations, fingers = np.tile(np.eye(3), (*shape, 1, 1)), np.tile(hand.RELAXED, (*shape, 1))
    hands = _Hands(rotations, fingers, np.zeros((*shape, 2)), np.zeros(shape), np.ones(shape))
    if not seen.any():
        return hands
    places, mirrors = camera.normalise(points[seen].astype(float)), hand.MIRRORS[seen.nonzero()[1]]
    # Seen along its own ray a hand is small, so its perspective is weak.
    frames = ray_frame(places[..., :2].mean(1))
    rays = _homogeneous(places[..., :2]) @ frames
    facing = np.dstack([rays[..., :2], places[..., 2:]]) / rays[..., 2:]
    facing, known = facing * mirrors[:, None], (_POINT_NOISE, HandPrior.shipped(), _NETWORK_WRIST)
    fit = fit_hands(facing, *known)
    # A network that takes a hand for the other one sees it inside out.
    if len(poor := np.flatnonzero(fit.cost > _POOR_FIT)):
        reversed_ = fit_hands(facing[poor] * [1, 1, -1], *known)
        better = reversed_.cost < fit.cost[poor] - _CLEARLY
        fit.put(poor[better], reversed_[better])
    hands.quality[seen] = 1 / (1 + (fit.cost / _POOR_FIT) ** 4)
    rotations[seen] = frames @ (fit.rotation * mirrors[:, None] * mirrors[..., None])
    fingers[seen], hands.centres[seen] = fit.angles, places[..., :2].mean(1)
    hands.distances[seen] = -np.log(np.clip(fit.scale, 0.02, 10))
    return hands


def _steady(hands: _Hands, weights: np.ndarray, series: Series) -> _Hands:
    """The hands without their noise, and carried across the rows whose `weights` are 0."""
    trusted = weights * hands.quality

    def follow(name: str, values: np.ndarray, noise: float, weights: np.ndarray) -> np.ndarray:
        return series.follow(name, values / noise, weights, _DRIFT) * noise

    count = len(weights)
    turns = follow("turn", hands.rotations.reshape(count, 2, 9), _TURN_NOISE, trusted)
    digits = hands.fingers.reshape(count, 2, 5, 4)
    fingers = follow("digits", digits, _ANGLE_NOISE, trusted[..., None]).reshape(count, 2, -1)
    turns, fingers = np.split(series.soften("shape", np.dstack([turns, fingers]), _LAG), [9], -1)
    distances = follow("size", hands.distances[..., None], _SIZE_NOISE, trusted)[..., 0]
    centres = follow("centre", hands.centres, _PLACE_NOISE, np.exp(2 * distances) * (weights > 0))
    rotations = to_matrices(to_quaternions(turns.reshape(count, 2, 3, 3)))
    return _Hands(rotations, fingers, centres, distances, hands.quality)


def _within_reach(
    depths: np.ndarray, rays: np.ndarray, shoulders: np.ndarray, skeleton: Skeleton
) -> np.ndarray:
    """The nearest `depths` [N, 2] along `rays` that arms from `shoulders` [N, 2, 3] can reach."""
    length = _FULL_REACH * np.linalg.norm(skeleton.offsets[ARMS[:, 1:]], axis=-1).sum(1)
    nearest = (shoulders * rays).sum(-1)
    room = np.sqrt(np.maximum(length**2 - (shoulders**2).sum(-1) + nearest**2, 0))
    return np.clip(depths, nearest - room, nearest + room)


def _homogeneous(positions: np.ndarray) -> np.ndarray:
    return np.concatenate([positions, np.ones_like(positions[..., :1])], -1)
