"""Learning the hand's pose prior from BVH files with fingers.

    python -m kinemix.training.hand_prior FOLDER [OUTPUT.npz]

Without an output it rebuilds the shipped prior.
"""

from argparse import ArgumentParser
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from kinemix.core.body import hand
from kinemix.core.body.hand_fit import PRIOR_FILE, HandPrior, fit_hands
from kinemix.core.body.motion import Motion
from kinemix.core.body.rigs.from_rig import from_rig
from kinemix.core.body.rotations import rotate
from kinemix.core.body.skeleton import BODY, WRISTS
from kinemix.core.formats.bvh_reader import read_bvh

# The clips of benchmarks/hand_films.py.
HELD_OUT = (
    "f_gestic_presentation_right_01",
    "m_gestic_thoughtful_01",
    "f_wave_02",
    "m_gestic_presentation_left_01",
    "m_claphands_02",
    "f_cheer_01",
    "m_idle_touch_face_02",
    "f_gestic_presentation_left_01",
)
_STRIDE = 6  # frames between samples
_CELL = 0.35  # radians; hands that share a cell of this size count once, or rest would dominate
# Animators curl all fingers together, but signers and counters move each alone.
_COUPLING = 0.5  # the share of the covariance between digits that is kept
_UNSEEN = np.radians(8)  # a standard deviation on each angle, for shapes that the data lack
_VAGUE = HandPrior(hand.RELAXED, np.eye(hand.ANGLE_COUNT))
_EXACT = np.full(3, 0.002)  # metres of noise on an animated point


def finger_angles(motion: Motion) -> np.ndarray:
    """Angles [N, 2, 20] that copy the fingers of a `motion` with 52 joints."""
    count = len(motion.time)
    wrists = motion.rotations[:, WRISTS, None, None].swapaxes(-1, -2)
    own = wrists @ motion.rotations[:, len(BODY) :].reshape(count, 2, 5, 3, 3, 3)
    mirrors = hand.MIRRORS[:, None, None]
    bones = np.tile(hand.BONES, (count, 2, 1, 1, 1))
    bones[..., 1:, :] = rotate(own, hand.BONES[:, 1:] * mirrors) * mirrors
    points = np.pad(bones.cumsum(-2).reshape(-1, 20, 3), ((0, 0), (1, 0), (0, 0)))
    return fit_hands(points, _EXACT, _VAGUE).angles.reshape(count, 2, -1)


def learn(motions: Iterable[Motion]) -> HandPrior:
    angles = np.concatenate([finger_angles(motion)[::_STRIDE] for motion in motions])
    angles = angles.reshape(-1, hand.ANGLE_COUNT)
    angles = angles[np.unique(np.round(angles / _CELL), return_index=True, axis=0)[1]]
    same_digit = np.kron(np.eye(5), np.ones((4, 4)))
    covariance = np.cov(angles.T) * np.maximum(same_digit, _COUPLING)
    covariance += _UNSEEN**2 * np.eye(hand.ANGLE_COUNT)
    return HandPrior(angles.mean(0), np.linalg.inv(covariance))


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("output", type=Path, nargs="?", default=PRIOR_FILE)
    options = parser.parse_args()
    paths = [path for path in sorted(options.folder.rglob("*.bvh")) if path.stem not in HELD_OUT]
    prior = learn(from_rig(read_bvh(path), skeleton=hand.FINGERED) for path in paths)
    np.savez(options.output, mean=prior.mean, precision=prior.precision)


if __name__ == "__main__":
    main()
