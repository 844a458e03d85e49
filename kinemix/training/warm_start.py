"""Taking up gradient descent again from a finished model."""

import jax.numpy as jnp
import numpy as np

from kinemix.core.cues.model import PoseModel
from kinemix.models.factored import FactoredMixture
from kinemix.training.basis import UNIT, BasisTrainer, depth_offsets

_IMITATED = 8000  # examples on which the head is fitted to the model
_LEAST_CHANCE = 0.01  # is added to the gates, so that an unused expert can come back
_RANK = 1e-3  # directions of the features that are weaker than this are left out


def start_from(trainer: BasisTrainer, model: PoseModel, descriptors: np.ndarray) -> None:
    """Make a new `trainer` predict what `model` does on `descriptors` [N, D].

    It must have the model's width and features. Any further blocks start out doing nothing.
    """
    old = dict(model.basis.arrays)
    # The same first layer, for inputs that are standardised and whitened anew.
    centre, scale = old.pop("centre"), old.pop("scale")
    old["in_bias"] = old["in_bias"] + (trainer.centre - centre) / scale @ old["in"]
    old["in"] = np.linalg.solve(trainer.whitening, (trainer.scale / scale)[:, None] * old["in"])
    idle = {name: 0 * value for name, value in trainer.weights.items() if name.startswith("down")}
    weights = trainer.weights | idle | old | _imitate(model, descriptors[:_IMITATED])
    trainer.weights = {name: jnp.asarray(value, jnp.float32) for name, value in weights.items()}


def _imitate(model: PoseModel, descriptors: np.ndarray) -> dict[str, np.ndarray]:
    """The trainer's head, by least squares on the model's output, whatever its pose space."""
    features = model.basis.transform(descriptors).astype(float)
    mixture = model.space.decode(model.predict(descriptors))
    head = {"gate": np.linalg.lstsq(features, _logits(mixture.weights), _RANK)[0]}
    targets = {"mean": mixture.means / UNIT / 2, "noise": np.log(mixture.variances / UNIT**2)}
    if isinstance(mixture, FactoredMixture):
        targets["link"] = _logits(mixture.links)
    else:
        targets["mean"] += depth_offsets() / 2
    centre = features.mean(0)
    inverse = np.linalg.pinv(features - centre, _RANK)
    for name, target in targets.items():
        head[name] = inverse @ target.reshape(len(features), -1)
        head[f"{name}_bias"] = target.mean(0).ravel() - centre @ head[name]
    return head


def _logits(chances: np.ndarray) -> np.ndarray:
    logits = np.log(chances + _LEAST_CHANCE)
    return logits - logits.mean(-1, keepdims=True)
