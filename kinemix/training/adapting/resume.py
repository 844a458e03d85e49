"""Taking up gradient descent again from a finished model."""

import jax.numpy as jnp
import numpy as np

from kinemix.core.body import state
from kinemix.core.cues.model import PoseModel
from kinemix.training.basis import TYPICAL_ERROR, BasisTrainer
from kinemix.training.recipes.base import Schedule

_SKIPPED = 3  # it runs the last of this many + 1 parts of a schedule, where the steps are small


class ResumedTrainer(BasisTrainer):
    """A trainer that starts out predicting what `model` does on some examples."""

    def __init__(
        self,
        model: PoseModel,
        descriptors: np.ndarray,
        states: np.ndarray,
        rounds: int,
        steps: int,
        rng: np.random.Generator,
    ) -> None:
        old = dict(model.basis.arrays)
        width, features = old["out"].shape
        blocks = sum(name.startswith("down") for name in old)
        self._first = _SKIPPED * rounds
        schedule = Schedule(width, blocks, features, rounds=self._first + rounds, steps=steps)
        super().__init__(schedule, descriptors, states, rng)
        # The same first layer, for inputs that are standardised and whitened anew.
        centre, scale = old.pop("centre"), old.pop("scale")
        old["in_bias"] = old["in_bias"] + (self.centre - centre) / scale @ old["in"]
        old["in"] = np.linalg.solve(self.whitening, (self.scale / scale)[:, None] * old["in"])
        weights = old | _imitate(model, descriptors[:8000])
        self.weights = {name: jnp.asarray(weights[name], jnp.float32) for name in self.weights}

    def run_round(
        self, number: int, inputs: np.ndarray, states: np.ndarray, rng: np.random.Generator
    ) -> float:
        return super().run_round(self._first + number, inputs, states, rng)


def _imitate(model: PoseModel, descriptors: np.ndarray) -> dict[str, np.ndarray]:
    """The trainer's head, by least squares on the model's output, whatever its pose space."""
    features = model.basis.transform(descriptors).astype(float)
    mixture = model.space.decode(model.predict(descriptors))
    unit = state.scales() * TYPICAL_ERROR
    logits = np.log(mixture.weights + 1e-12)
    head = {"gate": np.linalg.lstsq(features, logits - logits.mean(1, keepdims=True), 1e-3)[0]}
    centre = features.mean(0)
    inverse = np.linalg.pinv(features - centre, 1e-3)
    targets = {"mean": mixture.means / unit / 2, "noise": np.log(mixture.variances / unit**2)}
    for name, target in targets.items():
        head[name] = inverse @ target.reshape(len(features), -1)
        head[f"{name}_bias"] = target.mean(0).ravel() - centre @ head[name]
    return head
