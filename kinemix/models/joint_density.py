"""A mixture of experts learned from the joint density of inputs and outputs."""

import numpy as np

from kinemix.models.ard import weighted_product
from kinemix.models.bme import BayesianMixtureOfExperts
from kinemix.models.gates import Gates
from kinemix.models.mixture import Mixture, softmax

RIDGE = 1e-3  # added to the variances of the standardised features, which may be collinear


class JointDensityMixtureOfExperts(BayesianMixtureOfExperts):
    """The same sparse experts, each with a full Gaussian over the basis functions as its gate.

    Bayes' rule turns p(x, y) into p(y | x). The gates have a closed form and need no inner loop,
    but spend their parameters on describing x, so they suit few inputs.
    """

    _stored = (*BayesianMixtureOfExperts._stored, "whitening", "log_peaks")

    def _fit_gates(self, design: np.ndarray, shares: np.ndarray, start: Gates | None) -> Gates:
        size, whitening, log_peaks = design.shape[1], [], []
        for share in shares.T + 1e-9:
            moments = weighted_product(design, design, share) / share.sum()
            mean = moments[-1, :-1]
            covariance = moments[:-1, :-1] - np.outer(mean, mean) + RIDGE * np.eye(size - 1)
            root = np.linalg.inv(np.linalg.cholesky(covariance)).T
            whitening.append(np.vstack([root, -mean @ root]))
            log_peaks.append(np.log(share.mean()) + np.log(root.diagonal()).sum())
        self.whitening_ = np.stack(whitening, 1).astype(np.float32)  # [F + 1, K, F]
        self.log_peaks_ = np.array(log_peaks, np.float32)
        return Gates(np.zeros((size, self.n_experts)), np.full(size, np.inf))

    def _mixture(self, design: np.ndarray, uncertain: bool = True) -> Mixture:
        experts = super()._mixture(design, uncertain)
        deviations = np.tensordot(design.astype(np.float32), self.whitening_, 1)
        weights = softmax(self.log_peaks_ - np.vecdot(deviations, deviations) / 2)
        return Mixture(weights, experts.means, experts.variances)
