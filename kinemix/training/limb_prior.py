"""Fitting `core.body.limb_prior` to motion capture.

python -m kinemix.training.limb_prior FOLDER [OUTPUT.npz]

Without an output it rebuilds the shipped prior.
"""

from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.mixture import GaussianMixture

from kinemix.core.body.limb_prior import PATH, LimbPrior, trunk_directions
from kinemix.training.mocap.clips import Clip, read_clips, split

_COMPONENTS = 24
_CELL = 0.3  # of a unit vector's entries; poses within one cell are of one kind
_RARITY = 0.6  # a kind with n frames has each drawn as n ** -_RARITY, or standing would drown all
_BLUR = 0.1  # the least standard deviation, about the 6 degrees by which a tracked trunk is off
_SAMPLES = 20_000


def fit_limb_prior(clips: Sequence[Clip], limbs: Sequence[int]) -> LimbPrior:
    poses = (clip.motion.joints()[::3] for clip in clips)
    examples = np.concatenate([trunk_directions(each, limb) for each in poses for limb in limbs])
    cells = np.floor(examples / _CELL).astype(int)
    _, kinds, counts = np.unique(cells, axis=0, return_inverse=True, return_counts=True)
    chance = counts[kinds] ** -_RARITY
    drawn = np.random.default_rng(0).choice(examples, _SAMPLES, p=chance / chance.sum())
    mixture = GaussianMixture(_COMPONENTS, reg_covar=_BLUR**2, random_state=0).fit(drawn)
    roots = mixture.precisions_cholesky_
    peaks = np.log(mixture.weights_) + np.linalg.slogdet(roots)[1] - 3 * np.log(2 * np.pi)
    return LimbPrior(mixture.means_, roots, peaks)


def save_limb_priors(clips: Sequence[Clip], path: Path) -> None:
    arms, legs = (vars(fit_limb_prior(clips, limbs)) for limbs in ((0, 1), (2, 3)))
    arrays: dict[str, Any] = {name: np.stack([arms[name], legs[name]]) for name in arms}
    np.savez(path, **arrays)


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("output", type=Path, nargs="?", default=PATH)
    options = parser.parse_args()
    save_limb_priors(split(read_clips(options.folder))[0], options.output)


if __name__ == "__main__":
    main()
