"""Starting and stepping the residual network of `kinemix.models.learned`."""

from typing import Any

import jax
import numpy as np
import optax

Tree = dict[str, Any]
ADAM = optax.chain(optax.scale_by_adam(b2=0.99), optax.add_decayed_weights(0.03))


def standardisation(inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A centre and scale [D] for inputs [N, D], which leave nearly constant ones small."""
    spread = inputs.std(0)
    return inputs.mean(0), spread + 0.3 * spread.mean()


def random_matrix(rows: int, columns: int, gain: float, rng: np.random.Generator) -> np.ndarray:
    return rng.normal(0, gain / np.sqrt(rows), (rows, columns))


def random_network(
    inputs: int, width: int, blocks: int, outputs: int, rng: np.random.Generator
) -> Tree:
    weights = {
        "in": random_matrix(inputs, width, 1, rng),
        "in_bias": np.zeros(width),
        "out": random_matrix(width, outputs, 1, rng),
    }
    for block in range(blocks):
        weights[f"up{block}"] = random_matrix(width, width, 1, rng)
        weights[f"bias{block}"] = np.zeros(width)
        weights[f"down{block}"] = random_matrix(width, width, 0.2, rng)
    return weights


def learning_rate(step: int, total: int) -> float:
    """It warms up, holds for a fifth of the steps, and falls to nearly nothing."""
    return 1.2e-3 * min((step + 1) / 100, 1, 0.005 + 1.25 * (1 - step / total))


def descend(weights: Tree, moments: Any, gradients: Tree, rate: Any) -> tuple[Tree, Any]:
    """The weights and moments after one step of `ADAM`."""
    steps, moments = ADAM.update(gradients, moments, weights)
    return jax.tree.map(lambda weight, step: weight - rate * step, weights, steps), moments
