"""Learning which way is up in a picture of a room or a landscape.

python -m kinemix.training.scenery BACKGROUNDS [OUTPUT.npy]

Without an output it rebuilds the shipped weights.
"""

from argparse import ArgumentParser
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from kinemix.core.descriptors.scenery import SIZE, describe_turns
from kinemix.core.people.orientation import WEIGHTS
from kinemix.training.synthesis.backgrounds import read_backgrounds

_CROPS = 4  # of each picture
_RIDGE = 0.01  # the most that leaves the accuracy on held-out scenes as it is


def describe_crops(pictures: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Descriptors [N, 4, SIZE] of random parts of upright `pictures`, in their four turns."""
    described = []
    for picture in pictures.repeat(_CROPS, 0):
        height, width = (rng.uniform(0.5, 1, 2) * picture.shape[:2]).astype(int)
        top, left = rng.integers(np.subtract(picture.shape[:2], (height, width)) + 1)
        described.append(describe_turns(picture[top : top + height, left : left + width]))
    return np.array(described)


def fit(turns: np.ndarray) -> np.ndarray:
    """Weights [SIZE] whose softmax over each example's four `turns` picks the first."""

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logs = log_softmax(turns @ weights, 1)
        slope = ((np.exp(logs)[..., None] * turns).sum(1) - turns[:, 0]).mean(0)
        return _RIDGE * weights @ weights - logs[:, 0].mean(), slope + 2 * _RIDGE * weights

    return minimize(loss, np.zeros(SIZE), jac=True, method="L-BFGS-B").x


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("backgrounds", type=Path)
    parser.add_argument("output", type=Path, nargs="?", default=WEIGHTS)
    options, rng = parser.parse_args(), np.random.default_rng(0)
    train, test = (describe_crops(part, rng) for part in read_backgrounds(options.backgrounds))
    np.save(options.output, weights := fit(train))
    scores = test @ weights
    print(f"Upright beats another turn in {(scores[:, :1] > scores[:, 1:]).mean():.0%} of pairs.")


if __name__ == "__main__":
    main()
