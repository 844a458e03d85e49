"""Carrying a limb that the network has lost, by the picture's own intensities and edges.

These are the two image likelihoods of Sminchisescu's ICCV 2005 tutorial, for a limb of two bones
in the picture's plane. The limb is dressed in its colours from a nearby frame, and its candidates
are scored by how well those match, and by the contrast along both sides of each bone.
"""

from collections.abc import Collection

import cv2
import numpy as np

from kinemix.core.cues.landmarks.blazepose import CONFIDENCE, VISIBILITY, XY

LIMBS = np.array([[11, 13, 15], [12, 14, 16], [23, 25, 27], [24, 26, 28]])
_LOST, _HELD = 0.45, 0.6  # confidences below which a joint is lost, and above which it is known
_HALF_WIDTH = 0.02  # of a limb, in sides of the region
_ALONG = np.linspace(0.15, 0.95, 6)  # where each bone is sampled
_TURNS = np.radians(np.linspace(-42, 42, 15))  # of each bone from the nearby frame
_COLOUR, _CONTRAST = 25.0, 30.0  # grey levels at which a mismatch and an edge count half
_EDGE_WEIGHT = 0.5
_MARGIN = 0.25  # of cost, by which a candidate must beat the network's own guess
_FADING = 0.85  # a carried joint's confidence over that which it had, so that carrying ends


def dress(image: np.ndarray, points: np.ndarray, side: float) -> np.ndarray:
    """The colours [4, 2, samples, 3, 3] along the bones of the limbs of `points` [33, 8]."""
    return _sample(image, points[LIMBS, XY], _HALF_WIDTH * side * np.array([-0.5, 0, 0.5]))


def carry_limbs(
    image: np.ndarray,
    points: np.ndarray,
    side: float,
    before: np.ndarray,
    colours: np.ndarray,
    terms: Collection[str],
) -> None:
    """Mend the lost limbs of `points` [33, 8], which were at `before` in these `colours`."""
    for limb, joints in enumerate(LIMBS):
        lost = points[joints[1:], CONFIDENCE].min() < _LOST
        known = before[joints[1:]][:, [CONFIDENCE, VISIBILITY]].min() > _HELD
        if not (terms and lost and known):
            continue
        chains = np.concatenate(
            [points[None, joints, XY], _candidates(before[joints, XY], points[joints[0], XY])]
        )
        costs = limb_costs(image, chains, side, colours[limb], terms)
        if costs.min() < costs[0] - _MARGIN:
            tip = joints[2] + 2 * np.arange(1, 4 if limb < 2 else 3)  # the hand or the foot
            best = chains[costs.argmin()]
            points[tip, XY] = before[tip, XY] - before[joints[2], XY] + best[2]
            points[joints, XY] = best
            points[joints[1:], CONFIDENCE] = _FADING * before[joints[1:], CONFIDENCE]


def limb_costs(
    image: np.ndarray, chains: np.ndarray, side: float, colours: np.ndarray, terms: Collection[str]
) -> np.ndarray:
    """The negative log likelihoods [K], up to scale, of a limb's joints being at [K, 3, 2]."""
    costs, width = np.zeros(len(chains)), _HALF_WIDTH * side
    if "intensity" in terms:
        seen = _sample(image, chains, width * np.array([-0.5, 0, 0.5])).astype(np.float32)
        miss = ((seen - colours) ** 2).mean(-1)
        costs += (miss / (miss + _COLOUR**2)).mean((1, 2, 3))
    if "edges" in terms:
        # A limb has two edges, so each side is compared with the middle and the weaker counts.
        seen = _sample(image, chains, width * np.array([-1.8, 0, 1.8])).astype(np.float32)
        contrast = np.abs(seen[..., ::2, :] - seen[..., 1:2, :]).mean(-1).min(-1)
        costs += _EDGE_WEIGHT * (_CONTRAST / (contrast + _CONTRAST)).mean((1, 2))
    return costs


def _candidates(chain: np.ndarray, root: np.ndarray) -> np.ndarray:
    """[K, 3, 2]: the `chain` [3, 2] moved to `root`, with each bone turned by each of _TURNS."""
    upper, lower = (np.diff(chain, axis=0) @ [1, 1j])[:, None] * np.exp(1j * _TURNS)
    steps = np.stack(np.broadcast_arrays(root @ [1, 1j], upper[:, None], lower), -1)
    joints = steps.reshape(-1, 3).cumsum(1)
    return np.stack([joints.real, joints.imag], -1)


def _sample(image: np.ndarray, chains: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Colours [K, 2, samples, O, 3] `offsets` [O] pixels beside the bones of chains [K, 3, 2]."""
    joints = chains @ [1, 1j]
    bones = np.diff(joints, axis=1)[..., None, None]
    places = joints[:, :2, None, None] + bones * (
        _ALONG[:, None] + 1j * offsets / (abs(bones) + 1e-6)
    )
    x, y = (part.reshape(len(chains), -1).astype(np.float32) for part in (places.real, places.imag))
    colours = cv2.remap(image, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return colours.reshape(*places.shape, 3)
