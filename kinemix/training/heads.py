"""Fitting what sits on a learned basis: the pose space and the experts."""

from collections.abc import Callable

import numpy as np

from kinemix.core.body import state
from kinemix.core.body.parts import PARTS
from kinemix.core.body.state import TEMPERATURE
from kinemix.core.cues.model import PoseModel
from kinemix.models.bme import BayesianMixtureOfExperts
from kinemix.models.estimator import posterior
from kinemix.models.factored import FactoredMixture, responsibilities
from kinemix.models.factored_bme import FactoredBME
from kinemix.models.kbme import KernelBME
from kinemix.models.rows import chunks
from kinemix.models.spaces import FullSpace, KernelPCASpace, PoseSpace, SpectralSpace

_WILD = 4.0  # deviations; a larger error counts as this in the calibration
KEPT = state.SIZE - state.POSE.stop  # entries that pass through any pose space unreduced
KINDS: dict[str, type[PoseSpace]] = {
    "bme": FullSpace,
    "kbme": KernelPCASpace,
    "latent": SpectralSpace,
}


def fit_head(
    kind: str,
    features: np.ndarray,
    states: np.ndarray,
    guess: Callable[[np.ndarray], FactoredMixture],
) -> tuple[BayesianMixtureOfExperts, PoseSpace]:
    """The experts and their space for `features` [N, F]. EM starts from `guess(features)`."""
    space = KINDS[kind](state.scales(), KEPT).fit(states)
    if kind == "bme":
        factored = FactoredBME(parts=PARTS, heteroscedastic=True, max_iter=1)
        return factored.fit(features, states, guess), space
    # The codes of a reduced space mix the limbs, so its modes are of the whole body.
    shares, noise = [], []
    for rows in chunks(len(states)):
        mixture = guess(features[rows]).collapsed()
        shares.append(posterior(mixture, states[rows], TEMPERATURE)[0])
        noise.append(np.exp(np.log(mixture.variances).mean(-1, keepdims=True)))
    estimator = KernelBME if kind == "kbme" else BayesianMixtureOfExperts
    experts = estimator(temperature=TEMPERATURE, heteroscedastic=True, max_iter=2)
    experts.fit(features, space.encode(states), np.concatenate(shares), np.concatenate(noise))
    return experts, space


def calibrate(model: PoseModel, descriptors: np.ndarray, states: np.ndarray) -> None:
    """Scale the experts' noise, in place, to the errors on examples of unseen subjects."""
    mixture, codes = model.predict(descriptors), model.space.encode(states)
    shares = np.zeros_like(mixture.means)
    for entries, part in responsibilities(mixture, codes, TEMPERATURE):
        shares[..., entries] = part[..., None]
    squares = np.minimum((codes[:, None] - mixture.means) ** 2 / mixture.variances, _WILD**2)
    ratio = (shares * squares).sum(1).mean(0)
    model.experts.scale_noise(ratio)


def best_states(model: PoseModel, descriptors: np.ndarray) -> np.ndarray:
    """The most probable expert's state [N, SIZE] for each of `descriptors` [N, D]."""
    return model.space.decode(model.predict(descriptors)).best()


def joint_error(predicted: np.ndarray, states: np.ndarray) -> float:
    """The mean distance in metres between the hip-centred joints of two sets of states."""
    return float(np.linalg.norm(state.centred_joints(predicted - states), axis=-1).mean())
