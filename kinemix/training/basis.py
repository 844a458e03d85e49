"""Learning the basis functions: gradient descent on a mixture of experts with point weights."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from kinemix.core.body import state
from kinemix.core.body.skeleton import (
    ANKLES,
    ELBOWS,
    HIPS,
    KNEES,
    SHOULDERS,
    WRISTS,
)
from kinemix.models.learned import LearnedBasis, forward
from kinemix.models.mixture import MODES, Mixture
from kinemix.training.network import (
    ADAM,
    Tree,
    descend,
    learning_rate,
    random_matrix,
    random_network,
    standardisation,
)
from kinemix.training.recipes.base import Schedule

TYPICAL_ERROR = 0.05  # metres
_IMPORTANCE = np.full(state.SIZE, 0.6, np.float32)
# The trunk and the limbs' joints make the pose; the rest is detail.
state.vectors(_IMPORTANCE, state.POINTS)[[0, *SHOULDERS, *HIPS, *ELBOWS, *KNEES]] = 1.5
state.vectors(_IMPORTANCE, state.POINTS)[[*WRISTS, *ANKLES]] = 1.5
_HEAD = ("mean", "mean_bias", "noise", "noise_bias", "gate")


class BasisTrainer:
    """Holds the network, its temporary mixture head and the optimiser."""

    def __init__(
        self, schedule: Schedule, inputs: np.ndarray, states: np.ndarray, rng: np.random.Generator
    ) -> None:
        """Start at random, scaled to some examples: `inputs` [N, D] and `states` [N, SIZE]."""
        self.schedule = schedule
        sample = inputs[:20_000].astype(np.float32)
        self.centre, self.scale = standardisation(sample)
        # Descriptors are strongly correlated, which Adam takes long to undo. Whiten them halfway.
        values, vectors = np.linalg.eigh(np.cov((sample - self.centre) / self.scale, rowvar=False))
        gains = (values.clip(0) + 0.02 * values.mean()) ** -0.3
        gains /= np.sqrt(np.mean(values * gains**2))
        self.whitening = ((vectors * gains) @ vectors.T).astype(np.float32)
        features, size = schedule.features, MODES * state.SIZE
        weights = random_network(inputs.shape[1], schedule.width, schedule.blocks, features, rng)
        weights |= {
            "mean": random_matrix(features, size, 0.05, rng),
            "mean_bias": np.tile(states.mean(0) / state.scales() / TYPICAL_ERROR / 2, MODES),
            "noise": random_matrix(features, size, 0.01, rng),
            "noise_bias": np.ones(size),
            "gate": random_matrix(features, MODES, 0.01, rng),
        }
        self.weights = {name: jnp.asarray(value, jnp.float32) for name, value in weights.items()}
        self.moments = ADAM.init(self.weights)

    def whiten(self, inputs: np.ndarray) -> np.ndarray:
        """Descriptors [N, D] as `run_round` takes them."""
        return ((inputs - self.centre) / self.scale @ self.whitening).astype(np.float16)

    def run_round(
        self, number: int, inputs: np.ndarray, states: np.ndarray, rng: np.random.Generator
    ) -> float:
        """Take a round's steps on the pool; return the mixture mean's joint error in metres."""
        schedule, errors = self.schedule, []
        total = schedule.rounds * schedule.steps
        for step in range(number * schedule.steps, (number + 1) * schedule.steps):
            rows = rng.integers(len(inputs), size=schedule.batch)
            rate = learning_rate(step, total)
            guided = float(schedule.by_heading and step < 0.1 * total)
            self.weights, self.moments, error = _step(
                self.weights, self.moments, inputs[rows], states[rows], rate, guided
            )
            errors.append(error)
        return float(np.mean(errors[-100:]))

    def basis(self) -> LearnedBasis:
        arrays: Tree = {name: value for name, value in self.weights.items() if name not in _HEAD}
        arrays |= {"in": self.whitening @ arrays["in"], "centre": self.centre, "scale": self.scale}
        return LearnedBasis(LearnedBasis(arrays).to_arrays())

    def mixture(self, features: np.ndarray) -> Mixture:
        """The head's prediction, from which the Bayesian fit starts."""
        gates, means, noise = (np.asarray(part) for part in _head(self.weights, features))
        unit = state.scales() * TYPICAL_ERROR
        return Mixture(np.exp(gates), means * unit, np.exp(noise) * unit**2)

    def to_arrays(self) -> dict[str, np.ndarray]:
        """A checkpoint."""
        leaves = jax.tree.leaves(self._parts())
        return {f"leaf{number}": np.asarray(leaf) for number, leaf in enumerate(leaves)}

    def restore(self, arrays: Any) -> None:
        tree = jax.tree.structure(self._parts())
        leaves = [arrays[f"leaf{number}"] for number in range(len(self.to_arrays()))]
        parts = jax.tree.unflatten(tree, leaves)
        self.weights, self.moments, self.centre, self.scale, self.whitening = parts

    def _parts(self) -> tuple[Any, ...]:
        return self.weights, self.moments, self.centre, self.scale, self.whitening


def _head(weights: Tree, features: Any) -> tuple[Any, Any, Any]:
    """Log gates [N, K], and means and log variances [N, K, SIZE] in units of the typical error."""
    shape = (len(features), MODES, state.SIZE)
    means = 2 * (features @ weights["mean"] + weights["mean_bias"]).reshape(shape)
    noise = (features @ weights["noise"] + weights["noise_bias"]).reshape(shape)
    return jax.nn.log_softmax(features @ weights["gate"]), means, noise


def _loss(weights: Tree, inputs: Any, states: Any, guided: Any) -> tuple[Any, Any]:
    gates, means, noise = _head(weights, forward(weights, inputs))
    errors = means - (states / state.scales() / TYPICAL_ERROR)[:, None]
    fixed = jax.lax.stop_gradient
    # Linear beyond three deviations, so that one wild example cannot wreck a step.
    deviations = (jnp.abs(fixed(errors)) + 0.02) * jnp.exp(-0.5 * jnp.clip(noise, -12, 12))
    clipped = jnp.minimum(deviations, 3)
    misfit = (0.5 * noise + clipped * (deviations - 0.5 * clipped)).sum(-1)
    # Halving the gates' say keeps the experts that are behind in the race.
    shares = jax.nn.softmax(fixed(0.5 * gates - misfit / state.TEMPERATURE))
    shares = guided * _heading_shares(states) + (1 - guided) * shares
    # Means minimise distance, which is what users see. Idle experts learn a little, to stay sane.
    distance = (jnp.sqrt(errors**2 + 0.02) * _IMPORTANCE).sum(-1)
    loss = ((shares + 0.004) * (distance + 0.25 * misfit) - 3 * (shares + 0.002) * gates).sum(-1)
    blend = (jnp.exp(gates)[..., None] * errors).sum(1)[:, state.POINTS].reshape(len(inputs), -1, 3)
    error = jnp.linalg.norm(state.JOINT_MAP @ blend, axis=-1).mean() * TYPICAL_ERROR
    return loss.mean(), error


def _heading_shares(states: Any) -> Any:
    """Responsibilities [N, K] that give each expert a fifth of the compass."""
    across = states[:, 3 * HIPS[0] :][:, :3] - states[:, 3 * HIPS[1] :][:, :3]
    heading = jnp.arctan2(across[:, 2], across[:, 0])
    return jax.nn.softmax(6 * jnp.cos(heading[:, None] - np.arange(MODES) * 2 * np.pi / MODES))


@jax.jit(donate_argnums=(0, 1))
def _step(
    weights: Tree, moments: Any, inputs: Any, states: Any, rate: Any, guided: Any
) -> tuple[Tree, Any, Any]:
    inputs = inputs.astype(jnp.float32)
    gradients, error = jax.grad(_loss, has_aux=True)(weights, inputs, states, guided)
    return *descend(weights, moments, gradients, rate), error
