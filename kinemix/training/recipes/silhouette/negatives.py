"""Teaching the silhouette cue what is not a whole person: parts of one, and patches of scenery."""

import warnings
from collections.abc import Iterator

import cv2
import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from kinemix.core.body.skeleton import BODY, ELBOWS, KNEES, WRISTS
from kinemix.core.cues.silhouette.blobs import main_pieces
from kinemix.core.descriptors import silhouettes
from kinemix.training.mocap.bank import Bank
from kinemix.training.synthesis.looks import draw_looks
from kinemix.training.synthesis.render import render
from kinemix.training.synthesis.shots import draw_shots

_SIDE, _BATCH = 80, 50
_SPOTS = [
    *WRISTS,
    *WRISTS,
    *ELBOWS,
    *KNEES,
    BODY.index["Head"],
    BODY.index["Head"],
    BODY.index["Spine2"],
]


def draw_negatives(
    bank: Bank, scenery: np.ndarray, rng: np.random.Generator
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Pictures and masks without end, as subtraction gives them when only something small moves."""
    radii = np.hypot(*(np.indices((_SIDE, _SIDE), np.float32) / _SIDE - 0.5))
    while True:
        shots = draw_shots(bank, _BATCH, np.zeros(1), rng)
        spots = shots.joints[np.arange(_BATCH), 0, rng.choice(_SPOTS, _BATCH)]
        windows = np.column_stack([spots[:, :2], rng.uniform(0.35, 1.0, _BATCH)]) / spots[:, 2:]
        people = render(shots, draw_looks(_BATCH, rng), windows, (_SIDE, _SIDE))
        for colour, body in zip(people.colour, people.mask, strict=True):
            y, x = rng.integers(np.array(scenery.shape[:2]) - _SIDE)
            picture = scenery[y : y + _SIDE, x : x + _SIDE].copy()
            grain = rng.standard_normal(rng.integers(2, 14, 2), np.float32)
            field = cv2.resize(grain, (_SIDE, _SIDE), interpolation=cv2.INTER_CUBIC)
            mask = (radii + rng.uniform(0, 0.25) * field < rng.uniform(0.2, 0.5)).view(np.uint8)
            if rng.random() < 0.75:
                cv2.copyTo(colour, body, picture)
                mask &= cv2.dilate(body, np.ones((rng.choice([1, 1, 3, 7]),) * 2, np.uint8))
            mask = main_pieces(mask, 2, 0.2)
            if cv2.countNonZero(mask) > 150:
                yield cv2.GaussianBlur(picture, (3, 3), 0.6), mask


def learn_person_odds(
    people: np.ndarray, negatives: np.ndarray, seed: int
) -> dict[str, np.ndarray]:
    """The arrays of `silhouettes.person_odds`, from descriptors [N, D] of both kinds."""
    inputs = np.vstack([people, negatives])
    centre, used = inputs.mean(0), np.ones(inputs.shape[1], np.float32)
    used[silhouettes.WHEREABOUTS] = 0
    network = MLPClassifier([64], alpha=0.02, max_iter=10, random_state=seed)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        network.fit((inputs - centre) * used, np.arange(len(inputs)) < len(people))
    (first, second), (bias, offset) = network.coefs_, network.intercepts_
    first = first * used[:, None]
    return {
        "hidden": np.vstack([first, bias - centre @ first]),
        "verdict": np.append(second, offset),
    }
