"""Closing a cycle, so that it can play for ever."""

from dataclasses import replace

import numpy as np

from kinemix.core.body.euler import wrap
from kinemix.core.body.heading import heading, yaw
from kinemix.core.body.motion import Motion
from kinemix.core.body.quaternions import to_vector
from kinemix.core.body.rotations import from_vector, rotate
from kinemix.core.body.skeleton import ANKLES, BODY

_EASING = 0.08  # seconds on either side of the seam over which the speeds are brought together
_SOFTENING = 0.03  # seconds over which the legs' corrections are blurred, or a straight knee snaps
_LEVEL = np.array([1.0, 0.0, 1.0])


def close_loop(cycle: Motion) -> Motion:
    """The cycle, at a constant rate, with its last frame as its first but moved along the floor.

    What the ends differ by is spread over the whole cycle, and a curved path is straightened. The
    feet take their share only while they swing.
    """
    skeleton, count = cycle.skeleton, len(cycle.time) - 1
    easing = _EASING / (cycle.time[1] - cycle.time[0])
    along = np.linspace(0, 1, count + 1)
    turn = wrap(np.diff(heading(cycle.rotations[:, 0]))).sum()
    straighten = yaw(turn * (0.5 - along))
    between = yaw(turn * (0.5 - (along[1:] + along[:-1]) / 2))
    local = _closed_rotations(skeleton.to_local(straighten[:, None] @ cycle.rotations), easing)
    rotations = skeleton.to_world(local)

    ankles = cycle.joints()[:, ANKLES]
    contacts = np.zeros((count + 1, 2)) if cycle.contacts is None else cycle.contacts
    swing = 1 - np.minimum(contacts[1:], contacts[:-1])[..., None] + 1e-6
    strides = _eased(rotate(between[:, None], np.diff(ankles, axis=0)), easing, swing)
    # A foot that never lifts decides how far the body travels.
    travel = np.average(strides.sum(0), 0, 1 / swing.sum((0, 2))) * _LEVEL
    steps = _eased(rotate(between, np.diff(cycle.root, axis=0)), easing)
    root = _path(steps, travel)
    root += cycle.root.mean(0) - root.mean(0)

    # A foot's share grows with its speed, so that it lifts off and lands as gently as it did.
    shares = swing * (np.linalg.norm(strides, axis=-1, keepdims=True) + 1e-6)
    goals, planted = _path(strides, travel, shares), contacts[..., None] + 1e-6
    places = skeleton.joints(root, rotations)[:, ANKLES] * _LEVEL + ankles * (1 - _LEVEL)
    goals += ((places - goals) * planted).sum(0) / planted.sum(0)
    body = BODY.with_offsets(skeleton.offsets[: len(BODY)])
    from kinemix.core.body.planting import plant  # it needs Numba, which other exports do not

    lift = plant(rotations[:, : len(BODY)], root, goals, body)[:, 0] - root
    bends = _between(local, skeleton.to_local(rotations))
    softening = _SOFTENING / _EASING * easing
    root += _blurred(lift, softening)
    rotations = skeleton.to_world(local @ from_vector(_blurred(bends, softening)))
    face, firmness = _closed_weights(cycle.face), _closed_weights(cycle.contacts)
    return replace(cycle, root=root, rotations=rotations, face=face, contacts=firmness)


def _closed_rotations(local: np.ndarray, easing: float) -> np.ndarray:
    along = np.linspace(0, 1, len(local))[:, None, None]
    local = local @ from_vector(along * _between(local[-1], local[0]))
    steps = _between(local[:-1], local[1:])
    changes = _path(_eased(steps, easing) - steps, 0.0)
    return local @ from_vector(changes - changes.mean(0))


def _closed_weights(weights: np.ndarray | None) -> np.ndarray | None:
    if weights is None:
        return None
    along = np.linspace(-0.5, 0.5, len(weights))[:, None]
    return np.clip(weights - along * (weights[-1] - weights[0]), 0, 1)


def _eased(steps: np.ndarray, easing: float, freedom: np.ndarray | float = 1.0) -> np.ndarray:
    """Steps [n, ...] in which the last runs on into the first, as smoothly as its neighbours do."""
    jolt = steps[0] - steps[-1] - (steps[1] - steps[0] + steps[-1] - steps[-2]) / 2
    after = np.arange(len(steps))
    # This falls away on both sides of the seam, and jumps by 1 across it.
    shape = np.exp(-((after / easing) ** 2) / 2)
    shape = (shape - shape[::-1]) / (2 * (shape[0] - shape[-1]))
    return steps - np.multiply.outer(shape, jolt) * freedom


def _blurred(values: np.ndarray, frames: float) -> np.ndarray:
    """Values [n + 1, ...] whose last is their first, under a Gaussian that wraps around."""
    count = len(values) - 1
    gain = np.exp(-2 * (np.pi * frames * np.fft.rfftfreq(count)) ** 2)
    blurred = np.fft.irfft(np.fft.rfft(values[:-1].T) * gain, count).T
    return np.concatenate([blurred, blurred[:1]])


def _path(
    steps: np.ndarray, total: np.ndarray | float, shares: np.ndarray | None = None
) -> np.ndarray:
    """Positions [n + 1, ...] from 0, whose steps are corrected by `shares` to add up to `total`."""
    shares = np.ones_like(steps) if shares is None else shares
    steps = steps + (total - steps.sum(0)) * shares / shares.sum(0)
    return np.concatenate([0 * steps[:1], steps.cumsum(0)])


def _between(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """The rotation vectors [..., 3], in the frames of `start`, that lead to `end`."""
    return to_vector(start.swapaxes(-1, -2) @ end)
