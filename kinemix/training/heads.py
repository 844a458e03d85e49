"""Fitting what sits on a learned basis: the pose space and the experts."""

from collections.abc import Callable

import numpy as np

from kinemix.core.body import state
from kinemix.core.body.state import TEMPERATURE
from kinemix.core.cues.model import PoseModel
from kinemix.models.bme import BayesianMixtureOfExperts
from kinemix.models.estimator import posterior
from kinemix.models.kbme import KernelBME
from kinemix.models.mixture import Mixture
from kinemix.models.rows import chunks
from kinemix.models.spaces import FullSpace, KernelPCASpace, PoseSpace, SpectralSpace

KINDS: dict[str, type[PoseSpace]] = {
    "bme": FullSpace,
    "kbme": KernelPCASpace,
    "latent": SpectralSpace,
}


def fit_head(
    kind: str,
    features: np.ndarray,
    states: np.ndarray,
    guess: Callable[[np.ndarray], Mixture],
) -> tuple[BayesianMixtureOfExperts, PoseSpace]:
    """The experts and their space for `features` [N, F]. EM starts from `guess(features)`."""
    space = KINDS[kind](state.scales(), state.SIZE - state.POSE.stop).fit(states)
    shares, noise = [], []
    for rows in chunks(len(states)):
        mixture = guess(features[rows])
        shares.append(posterior(mixture, states[rows], TEMPERATURE)[0])
        noise.append(np.exp(np.log(mixture.variances).mean(-1, keepdims=True)))
    estimator = KernelBME if kind == "kbme" else BayesianMixtureOfExperts
    experts = estimator(temperature=TEMPERATURE, heteroscedastic=True, max_iter=2)
    experts.fit(features, space.encode(states), np.concatenate(shares), np.concatenate(noise))
    return experts, space


def calibrate(model: PoseModel, descriptors: np.ndarray, states: np.ndarray) -> None:
    """Scale the experts' noise, in place, to the errors on examples of unseen subjects."""
    mixture, codes = model.predict(descriptors), model.space.encode(states)
    shares = posterior(mixture, codes, TEMPERATURE)[0]
    squares = np.minimum((codes[:, None] - mixture.means) ** 2 / mixture.variances, 16)
    ratio = np.einsum("nk,nkd->d", shares, squares) / len(codes)
    model.experts.scale_noise(ratio)


def joint_error(predicted: np.ndarray, states: np.ndarray) -> float:
    """The mean distance in metres between the hip-centred joints of two sets of states."""
    return float(np.linalg.norm(state.centred_joints(predicted - states), axis=-1).mean())
