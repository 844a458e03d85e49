"""Learning how the body is moving, from its recent landmarks. The live filter steers by it."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from tqdm import trange

from kinemix.core.body import state
from kinemix.models.learned import LearnedBasis, forward
from kinemix.training.network import (
    ADAM,
    Tree,
    descend,
    learning_rate,
    random_network,
    standardisation,
)

_WIDTH, _BLOCKS, _BATCH = 256, 3, 256
_UNITS = np.outer([0.3, 3.0], state.scales()[state.POSE]).ravel()  # of speed and acceleration


def learn_rates(
    descriptors: np.ndarray, rates: np.ndarray, steps: int, rng: np.random.Generator
) -> LearnedBasis:
    """A network from `descriptors` [N, D] to the flattened `rates` [N, 2, BODY]."""
    centre, scale = standardisation(descriptors[:20_000].astype(np.float32))
    weights = random_network(len(centre), _WIDTH, _BLOCKS, len(_UNITS), rng)
    weights["out"] *= 0.1
    weights = jax.tree.map(jnp.float32, weights)
    moments = ADAM.init(weights)
    for step in trange(steps, desc="Learning the body's rates", leave=False, disable=None):
        rows = rng.integers(len(rates), size=_BATCH)
        batch = (descriptors[rows] - centre) / scale, rates[rows].reshape(_BATCH, -1)
        weights, moments = _step(weights, moments, *batch, learning_rate(step, steps))
    return LearnedBasis(
        weights | {"out": weights["out"] * _UNITS, "centre": centre, "scale": scale}
    )


def _loss(weights: Tree, inputs: Any, rates: Any) -> Any:
    """Nearly the distance, since captures have spikes of acceleration that nothing foretells."""
    return jnp.sqrt((forward(weights, inputs) - rates / _UNITS) ** 2 + 0.1).mean()


@jax.jit(donate_argnums=(0, 1))
def _step(weights: Tree, moments: Any, inputs: Any, rates: Any, rate: Any) -> tuple[Tree, Any]:
    return descend(weights, moments, jax.grad(_loss)(weights, inputs, rates), rate)
