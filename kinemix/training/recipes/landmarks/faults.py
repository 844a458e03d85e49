"""What the 2D network makes of a true body."""

import numpy as np

from kinemix.core.body.skeleton import BODY
from kinemix.core.descriptors.landmarks import LIMBS, USED
from kinemix.training.synthesis.shots import Shots

# Where the network puts each landmark on the body: (joint, offset at rest for the left side,
# spread of that offset between people, usual error), in metres. In the order of USED.
_SITES = [
    ("Head", (0, 0.025, 0.1), 0.008, 0.005),
    ("Arm", (-0.008, 0.004, 0), 0.010, 0.010),
    ("ForeArm", (0, 0, 0), 0.008, 0.012),
    ("Hand", (0, 0, 0), 0.008, 0.012),
    ("UpLeg", (0, -0.012, 0), 0.015, 0.014),
    ("Leg", (0, 0, 0.005), 0.010, 0.012),
    ("Foot", (0, 0.005, 0), 0.010, 0.011),
    ("Head", (0.034, 0.06, 0.078), 0.005, 0.003),
    ("Head", (0.07, 0.045, 0.005), 0.007, 0.005),
    ("Hand", (0.08, -0.005, -0.02), 0.010, 0.012),
    ("Hand", (0.085, -0.005, 0.015), 0.010, 0.012),
    ("Foot", (0, -0.04, -0.04), 0.010, 0.008),
    ("Foot", (0, -0.055, 0.15), 0.015, 0.014),
]
_ROWS = [(_SITES[0], "", 1)] + [
    (site, side, sign) for site in _SITES[1:] for side, sign in (("Left", 1), ("Right", -1))
]
_JOINT = np.array([BODY.index.get(side + site[0], BODY.index["Head"]) for site, side, _ in _ROWS])
_OFFSET = np.array([np.multiply(site[1], (sign, 1, 1)) for site, _, sign in _ROWS], np.float32)
_SPREAD, _ERROR = np.array([site[2:] for site, _, _ in _ROWS], np.float32).T
_KIND = (np.arange(len(USED)) + 1) // 2
_SIGN = np.array([(sign, 1, 1) for _, _, sign in _ROWS], np.float32)
_OTHER_SIDE = np.array([0, *(np.arange(len(USED) - 1) ^ 1) + 1])
# Face, fingers and feet share the error of the nose, wrist or ankle.
_CARRIER = np.array([*range(len(LIMBS)), 0, 0, 0, 0, 5, 6, 5, 6, 11, 12, 11, 12])
_LEG = np.isin(USED, [25, 26, 27, 28, 29, 30, 31, 32])
_ARM = np.isin(USED, [13, 14, 15, 16, 17, 18, 19, 20])
_LIMB = _LEG | _ARM


def detect(
    shots: Shots, times: np.ndarray, rng: np.random.Generator, cropped: float = 0.0
) -> np.ndarray:
    """Landmarks [N, T, USED, 3] as the network would report them: normalised x, y, visibility.

    A share `cropped` of the people is cut off by the picture's edge or by a table.
    """
    count = len(shots.joints)

    def normal(*shape: int) -> np.ndarray:
        return rng.standard_normal((count, *shape), np.float32)

    sites = _OFFSET + _SPREAD[:, None] * _SIGN * normal(len(_SITES), 3)[:, _KIND]
    turned = shots.rotations[:, :, _JOINT] * sites[:, None, :, None]
    body = shots.joints[:, :, _JOINT] + turned[..., 0] + turned[..., 1] + turned[..., 2]
    depth = np.maximum(body[..., 2:], 0.2)
    image = body[..., :2] / depth
    distance = depth[:, :1, 1:3].mean(2, keepdims=True)

    hidden = _self_occlusion(image[:, 0] * distance[:, 0], depth[:, 0, :, 0])
    hidden *= rng.uniform(0, 1.15, (count, len(USED))).astype(np.float32)[:, _CARRIER]
    hidden = np.maximum(hidden, _LIMB * rng.random((count, len(USED)), np.float32) ** 8 * 0.5)
    # Behind a table the network still guesses, where beyond the picture's edge it is ignored.
    framed = _framing(image * distance, rng, cropped).astype(np.float32)
    table = rng.random(count) < 0.2
    hidden[table] = np.maximum(hidden, (1 - framed[:, 0]) * rng.uniform(0.4, 1.3, (count, 1)))[
        table
    ]
    framed[table] = 1
    visibility = np.clip(1 - hidden, 0, 1)[:, None] * np.ones((len(times), 1), np.float32)

    # Errors last: part stays, part drifts over a second or so, and little is new in each frame.
    phase = (times * rng.uniform(1, 9, (count, 1))).astype(np.float32)[..., None, None]
    shape = (len(USED), 2)
    noise = 0.55 * normal(1, *shape) + 0.35 * normal(len(times), *shape)
    noise += 0.6 * (np.cos(phase) * normal(1, *shape) + np.sin(phase) * normal(1, *shape))
    size = _ERROR * np.exp(0.3 * normal(1) + 0.3 * normal(len(USED))) * (1 + 3 * hidden)
    size *= np.where(_LIMB & (rng.random(size.shape) < 0.01), 5, 1)
    noise *= (size * np.minimum(distance[:, 0, 0] / 3 + 0.3, 1))[:, None, :, None]
    noise[:, :, len(LIMBS) :] += noise[:, :, _CARRIER[len(LIMBS) :]]
    image += noise / distance

    # Legs that cross in profile are sometimes taken for each other.
    apart = np.abs(image[:, :, 7, 0] - image[:, :, 8, 0]) * distance[..., 0, 0]
    swapped = (apart < 0.1) & (rng.random(apart.shape) < 0.2 * (rng.random((count, 1)) < 0.2))
    image[swapped] = image[swapped][:, np.where(_LEG, _OTHER_SIDE, np.arange(len(USED)))]

    # So are front and back, for a moment, when the face is hidden.
    flipped = rng.random(apart.shape) < 0.2 * (rng.random((count, 1)) < 0.03)
    image[flipped] = image[flipped][:, _OTHER_SIDE]

    visibility *= framed * (body[..., 2] > 0.2)
    return np.concatenate([image, visibility[..., None]], -1)


def _self_occlusion(flat: np.ndarray, depth: np.ndarray) -> np.ndarray:
    """How far [N, USED] limbs lie behind the trunk or their twin, from positions in metres."""
    trunk = [1, 2, 7, 8]
    top, bottom = flat[:, 1:3].mean(1, keepdims=True), flat[:, 7:9].mean(1, keepdims=True)
    axis = bottom - top
    along = np.clip(((flat - top) * axis).sum(-1) / ((axis**2).sum(-1) + 1e-6), -0.3, 1.3)
    beside = np.linalg.norm(flat - top - along[..., None] * axis, axis=-1)
    behind = np.clip((depth - depth[:, trunk].mean(1, keepdims=True)) / 0.12, 0, 1)
    twin = np.linalg.norm(flat - flat[:, _OTHER_SIDE], axis=-1)
    farther = np.clip((depth - depth[:, _OTHER_SIDE]) / 0.15, 0, 1)
    by_trunk, by_twin = np.clip(2 - beside / 0.14, 0, 1), np.clip(1 - twin / 0.35, 0, 0.7)
    return _LIMB * np.maximum(behind * by_trunk, farther * by_twin)


def _framing(flat: np.ndarray, rng: np.random.Generator, cropped: float) -> np.ndarray:
    """1 inside the picture and 0 outside, for positions [N, T, USED, 2] in metres."""
    count, now = len(flat), flat[:, 0]
    shoulders, low, high = now[:, 1:3].mean(1), now.min(1), now.max(1)

    def edge(chance: float, start: np.ndarray, end: np.ndarray, beyond: float) -> np.ndarray:
        place = start + (end - start) * rng.random(count) ** 1.3
        return np.where(rng.random(count) < chance, place, beyond)[:, None, None]

    x, y, side = flat[..., 0], flat[..., 1], 0.02 + 0.25 * cropped
    inside = np.minimum(
        np.minimum(
            edge(cropped, shoulders[:, 1] + 0.06, high[:, 1], np.inf) - y,
            y - edge(side, low[:, 1], shoulders[:, 1] - 0.04, -np.inf),
        ),
        np.minimum(
            x - edge(side, low[:, 0], shoulders[:, 0], -np.inf),
            edge(side, high[:, 0], shoulders[:, 0], np.inf) - x,
        ),
    )
    return np.clip(inside / 0.04 + 0.5, 0, 1)
