"""Learning the basis functions: gradient descent on a mixture of experts with point weights."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from kinemix.core.body import state
from kinemix.core.body.limbs import CHAINS
from kinemix.core.body.parts import PARTS
from kinemix.core.body.skeleton import HIPS
from kinemix.models.factored import FactoredMixture
from kinemix.models.learned import LearnedBasis, forward
from kinemix.models.mixture import MODES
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
UNIT = state.scales() * TYPICAL_ERROR  # [SIZE] in which the head predicts
_IMPORTANCE = np.full(state.SIZE, 0.6, np.float32)
# The trunk and the limbs' joints make the pose; the rest is detail.
state.vectors(_IMPORTANCE, state.POINTS)[[0, *CHAINS.ravel()]] = 1.5
_HEAD = ("mean", "mean_bias", "noise", "noise_bias", "gate", "link", "link_bias")
_LINKS = (len(CHAINS), MODES, MODES)
_MEMBERS = np.eye(len(PARTS.entries), dtype=np.float32)[PARTS.owners]  # [SIZE, parts]
_TIE = 1.5  # log odds by which a limb's mode starts out going with the trunk's of the same number
# A limb's modes start with its two bones level, or towards and away from the camera.
_DEPTHS = 0.04 * np.cumsum([(0, 0), (1, 1), (-1, -1), (1, -1), (-1, 1)], 1)  # [K, 2] metres
_WHITENING, _WHITENING_FLOOR = 0.3, 0.02  # the power of the eigenvalues, and their least share
_GUIDED = 0.1  # the share of the steps in which `Schedule.by_heading` holds
_SOFTENING = 0.02  # typical errors (squared, in a distance) that keep the gradient finite at 0
_WILD = 3.0  # deviations beyond which the loss is linear, so that no example can wreck a step
_GATE_SAY = 0.5  # in the responsibilities; below 1, experts that are behind stay in the race
# Soft responsibilities let all of a part's experts settle on one answer.
_SHARPNESS, _TRUNK_SHARPNESS = 8.0, 2.0
_SURPRISE = 3.0  # typical errors of the mixture's mean at which a limb's example counts twice
_IDLE_SHARE = 0.004  # idle experts learn a little, to stay sane
_MISFIT_WEIGHT, _GATE_WEIGHT, _LINK_WEIGHT, _BLEND_WEIGHT = 0.25, 2.0, 2.5, 1.0  # beside distance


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
        gains = (values.clip(0) + _WHITENING_FLOOR * values.mean()) ** -_WHITENING
        gains /= np.sqrt(np.mean(values * gains**2))
        self.whitening = ((vectors * gains) @ vectors.T).astype(np.float32)
        features, size = schedule.features, MODES * state.SIZE
        weights = random_network(inputs.shape[1], schedule.width, schedule.blocks, features, rng)
        weights |= {
            "mean": random_matrix(features, size, 0.05, rng),
            "mean_bias": (states.mean(0) / UNIT + depth_offsets()).ravel() / 2,
            "noise": random_matrix(features, size, 0.01, rng),
            "noise_bias": np.ones(size),
            "gate": random_matrix(features, MODES, 0.01, rng),
            "link": random_matrix(features, int(np.prod(_LINKS)), 0.01, rng),
            "link_bias": np.broadcast_to(_TIE * np.eye(MODES), _LINKS).ravel(),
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
            rate = schedule.pace * learning_rate(step, total)
            guided = float(schedule.by_heading and step < _GUIDED * total)
            self.weights, self.moments, error = _step(
                self.weights, self.moments, inputs[rows], states[rows], rate, guided
            )
            errors.append(error)
        return float(np.mean(errors[-100:]))

    def basis(self) -> LearnedBasis:
        arrays: Tree = {name: value for name, value in self.weights.items() if name not in _HEAD}
        arrays |= {"in": self.whitening @ arrays["in"], "centre": self.centre, "scale": self.scale}
        return LearnedBasis(LearnedBasis(arrays).to_arrays())

    def mixture(self, features: np.ndarray) -> FactoredMixture:
        """The head's prediction, from which the Bayesian fit starts."""
        gates, links, means, noise = map(np.asarray, _head(self.weights, features))
        variances = np.exp(noise) * UNIT**2
        return FactoredMixture(np.exp(gates), means * UNIT, variances, np.exp(links), PARTS)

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


def depth_offsets() -> np.ndarray:
    """[K, SIZE] in `UNIT`: what sets each limb's modes apart at the start."""
    offsets = np.zeros((MODES, state.SIZE))
    state.vectors(offsets, state.POINTS)[:, CHAINS[:, 1:], 2] = _DEPTHS[:, None]
    return offsets / UNIT


def _head(weights: Tree, features: Any) -> tuple[Any, Any, Any, Any]:
    """Log gates [N, K], log links [N, L, K, K], and means and log variances [N, K, SIZE]."""
    shape = (len(features), MODES, state.SIZE)
    means = 2 * (features @ weights["mean"] + weights["mean_bias"]).reshape(shape)
    noise = (features @ weights["noise"] + weights["noise_bias"]).reshape(shape)
    links = (features @ weights["link"] + weights["link_bias"]).reshape(-1, *_LINKS)
    return jax.nn.log_softmax(features @ weights["gate"]), jax.nn.log_softmax(links), means, noise


def _loss(weights: Tree, inputs: Any, states: Any, guided: Any) -> tuple[Any, Any]:
    gates, links, means, noise = _head(weights, forward(weights, inputs))
    errors, fixed = means - (states / UNIT)[:, None], jax.lax.stop_gradient
    deviations = (jnp.abs(fixed(errors)) + _SOFTENING) * jnp.exp(-0.5 * jnp.clip(noise, -12, 12))
    clipped = jnp.minimum(deviations, _WILD)
    misfit = 0.5 * noise + clipped * (deviations - 0.5 * clipped)

    trunk, limbs = fixed(_responsibilities(gates, links, errors, misfit))
    trunk = guided * _heading_shares(states) + (1 - guided) * trunk + _IDLE_SHARE / 2
    pairs = trunk[:, None, :, None] * (limbs[:, :, None] + _IDLE_SHARE / 2)
    shares = _by_entry(trunk, pairs) + _IDLE_SHARE / 2

    # Means minimise distance, which is what users see. So does the mean of the whole mixture.
    chances = jnp.exp(gates)
    blend = (_by_entry(chances, chances[:, None, :, None] * jnp.exp(links)) * errors).sum(1)
    # Where that mean is far out, the alternatives matter most.
    surprise = jnp.sqrt(fixed(blend) ** 2 @ PARTS.pooling).at[:, 0].set(0) / _SURPRISE
    emphasis = (1 + jnp.minimum(surprise, _WILD)) @ _MEMBERS.T
    loss = (shares * (emphasis[:, None] * _distance(errors) + _MISFIT_WEIGHT * misfit)).sum()
    loss += _BLEND_WEIGHT * _distance(blend).sum()
    loss -= _GATE_WEIGHT * (trunk * gates).sum() + _LINK_WEIGHT * (pairs * links).sum()
    joints = state.JOINT_MAP @ blend[:, state.POINTS].reshape(len(inputs), -1, 3)
    return loss / len(inputs), jnp.linalg.norm(joints, axis=-1).mean() * TYPICAL_ERROR


def _responsibilities(gates: Any, links: Any, errors: Any, misfit: Any) -> tuple[Any, Any]:
    """Those of the trunk's modes [N, K] and of the limbs' [N, L, K].

    A limb goes to its nearest mode. By likelihood, one broad mode would take every surprise, and
    the others would all settle on the usual answer.
    """
    squares = (errors**2 @ PARTS.pooling).swapaxes(1, 2)[:, 1:]
    limbs = jax.nn.softmax(-_SHARPNESS * squares / (squares.min(-1, keepdims=True) + _SOFTENING))
    support = jnp.log((jnp.exp(links) * limbs[:, :, None]).sum(-1) + 1e-6).sum(1)
    fit = -misfit @ PARTS.pooling[:, 0]
    return jax.nn.softmax(_GATE_SAY * (gates + support) + _TRUNK_SHARPNESS * fit), limbs


def _distance(errors: Any) -> Any:
    return jnp.sqrt(errors**2 + _SOFTENING) * _IMPORTANCE


def _by_entry(trunk: Any, pairs: Any) -> Any:
    """Each mode's share [N, K, SIZE], from the trunk's [N, K] and the joint ones [N, L, K, K]."""
    return jnp.concatenate([trunk[:, None], pairs.sum(2)], 1).swapaxes(1, 2) @ _MEMBERS.T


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
