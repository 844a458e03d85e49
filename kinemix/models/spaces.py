"""Pose spaces: the coordinates in which the experts predict and the filter runs."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from kinemix.models.arrays import Arrays, nest, part
from kinemix.models.bases import RBFBasis
from kinemix.models.kernel_map import KernelMap, fit_kernel_pca, fit_pca, fit_sparse_map
from kinemix.models.mixture import Mixture
from kinemix.models.spectral import Prior, expect, fit_spectral

SAMPLE = 20_000  # states from which a map back to poses is learned


@dataclass(eq=False)
class PoseSpace(ABC):
    """Codes [..., L + kept] for states [..., S], whose last `kept` entries pass through unchanged.

    `state_scales` [S] says how much change of each entry is one unit of distance.
    """

    kind: ClassVar[str]
    state_scales: np.ndarray
    kept: int

    @property
    @abstractmethod
    def scales(self) -> np.ndarray:
        """What `state_scales` is to states, for codes."""

    @abstractmethod
    def fit(self, states: np.ndarray) -> Self:
        """Learn from states [N, S] in random order."""

    @abstractmethod
    def encode(self, states: np.ndarray) -> np.ndarray:
        """The codes of states [..., S]."""

    @abstractmethod
    def decode(self, codes: Mixture) -> Mixture:
        """A mixture over codes as one over states, whose variances include what codes lose."""

    def encode_changes(self, state: np.ndarray, changes: np.ndarray) -> np.ndarray:
        """Small `changes` [N, S - kept] of the reduced part of a `state` [S], as those of codes."""
        return changes

    def to_arrays(self) -> dict[str, np.ndarray]:
        kind, kept = np.array(self.kind), np.array(self.kept)
        return {"kind": kind, "kept": kept, "state_scales": self.state_scales}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        return cls(arrays["state_scales"], int(arrays["kept"]))


class FullSpace(PoseSpace):
    """The state itself."""

    kind = "full"

    @property
    def scales(self) -> np.ndarray:
        return self.state_scales

    def fit(self, states: np.ndarray) -> Self:
        return self

    def encode(self, states: np.ndarray) -> np.ndarray:
        return states

    def decode(self, codes: Mixture) -> Mixture:
        return codes


@dataclass(eq=False)
class ReducedSpace(PoseSpace):
    """`n_components` latent coordinates, with a map each way. Subclasses find the maps."""

    n_components: int = 48

    @abstractmethod
    def _fit_maps(self, bodies: np.ndarray) -> tuple[KernelMap, KernelMap]:
        """The encoder and decoder for scaled bodies [N, S - kept]."""

    def _fit_prior(self, latents: np.ndarray) -> Prior:
        return Prior(latents.mean(0, keepdims=True), np.linalg.pinv(np.cov(latents.T)))

    @property
    def scales(self) -> np.ndarray:
        lengths = np.sqrt((self.gains_ / self._units**2).sum(1))
        return np.concatenate([1 / lengths, self.state_scales[len(self._units) :]])

    @property
    def _units(self) -> np.ndarray:
        return self.state_scales[: len(self.state_scales) - self.kept]

    def fit(self, states: np.ndarray) -> Self:
        bodies = (states[:, : len(self._units)] / self._units).astype(np.float32)
        self.encoder_, decoder = self._fit_maps(bodies)
        self.decoder_ = decoder.then(np.diag(self._units))
        latents = self.encoder_.transform(bodies[:SAMPLE])
        lost = self.decoder_.transform(latents) - bodies[:SAMPLE] * self._units
        self.noise_ = (lost**2).mean(0, dtype=np.float32) + np.float32(1e-8)
        # Variances go through the mean squared Jacobian: the local one would cost more than the
        # filter saves.
        self.gains_ = (self.decoder_.jacobian(latents[:500]) ** 2).mean(0)
        self.prior_ = self._fit_prior(latents)
        return self

    def encode(self, states: np.ndarray) -> np.ndarray:
        size = len(self._units)
        latents = self.encoder_.transform(states[..., :size] / self._units)
        return np.concatenate([latents, states[..., size:]], -1)

    def encode_changes(self, state: np.ndarray, changes: np.ndarray) -> np.ndarray:
        body = state[None, : len(self._units)] / self._units
        return self.encoder_.jacobian(body, changes / self._units)[0]

    def decode(self, codes: Mixture) -> Mixture:
        size = len(self.gains_)
        means = self.decoder_.transform(codes.means[..., :size])
        variances = codes.variances[..., :size] @ self.gains_ + self.noise_
        return Mixture(
            codes.weights,
            np.concatenate([means, codes.means[..., size:]], -1),
            np.concatenate([variances, codes.variances[..., size:]], -1),
        )

    def complete(self, states: np.ndarray, temperature: float = 12.0) -> np.ndarray:
        """States [N, S] with the NaN entries of their reduced part filled in from the rest.

        What codes lose is correlated between entries, so `temperature` of them count as one.
        """
        completed = states.copy()
        bodies = completed[:, : len(self._units)]
        expected = expect(self.decoder_, bodies, temperature * self.noise_, self.prior_)
        np.copyto(bodies, expected, where=np.isnan(bodies))
        return completed

    def to_arrays(self) -> dict[str, np.ndarray]:
        return (
            super().to_arrays()
            | {"noise": self.noise_, "gains": self.gains_}
            | nest("encoder", self.encoder_.to_arrays())
            | nest("decoder", self.decoder_.to_arrays())
            | nest("prior", vars(self.prior_))
        )

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        space = super().from_arrays(arrays)
        space.noise_, space.gains_ = arrays["noise"], arrays["gains"]
        space.encoder_ = KernelMap.from_arrays(part("encoder", arrays))
        space.decoder_ = KernelMap.from_arrays(part("decoder", arrays))
        space.prior_, space.n_components = Prior(**part("prior", arrays)), len(space.gains_)
        return space


class PCASpace(ReducedSpace):
    """The leading principal subspace."""

    kind = "pca"

    def _fit_maps(self, bodies: np.ndarray) -> tuple[KernelMap, KernelMap]:
        encoder = localise(fit_pca(bodies, self.n_components), bodies[:SAMPLE])
        return encoder, KernelMap(bodies.mean(0), np.asarray(encoder.linear).T)


@dataclass(eq=False)
class KernelPCASpace(ReducedSpace):
    """The leading kernel principal subspace, with a sparse regression as the pre-image."""

    kind = "kpca"
    n_centres: int = 256
    width: float = 4.0

    def _fit_maps(self, bodies: np.ndarray) -> tuple[KernelMap, KernelMap]:
        encoder = fit_kernel_pca(bodies, self.n_components, RBFBasis(self.n_centres, self.width))
        bodies = bodies[:SAMPLE]
        encoder = localise(encoder, bodies)
        return encoder, fit_sparse_map(encoder.transform(bodies), bodies, RBFBasis(self.n_centres))


@dataclass(eq=False)
class SpectralSpace(ReducedSpace):
    """The sparse spectral latent variable model, from an "isomap", "lle" or "laplacian" start."""

    kind = "spectral"
    n_components: int = 8
    embedding: str = "isomap"
    n_centres: int = 300

    def _fit_maps(self, bodies: np.ndarray) -> tuple[KernelMap, KernelMap]:
        return fit_spectral(bodies[:SAMPLE], self.n_components, self.embedding, self.n_centres)

    def _fit_prior(self, latents: np.ndarray) -> Prior:
        return Prior.kernel_density(latents[:1000])


SPACES: dict[str, type[PoseSpace]] = {
    space.kind: space for space in (FullSpace, PCASpace, KernelPCASpace, SpectralSpace)
}


def load_space(arrays: Arrays) -> PoseSpace:
    """The inverse of any space's `to_arrays`."""
    return SPACES[str(arrays["kind"])].from_arrays(arrays)


def localise(encoder: KernelMap, bodies: np.ndarray) -> KernelMap:
    """Turn the latent axes (orthomax) so that each moves few joints, by one unit of distance.

    Variances are diagonal, so on principal axes doubt about a leg would spread to the arms.
    """
    loadings = np.linalg.lstsq(encoder.transform(bodies), bodies - bodies.mean(0))[0]
    left, lengths, axes = np.linalg.svd(loadings, full_matrices=False)
    turn = np.eye(len(axes))
    for _ in range(100):
        turned = axes.T @ turn
        # With varimax's factor of 1 for 0.5, mirrored limbs can swap axes for ever.
        u, _, vt = np.linalg.svd(axes @ (turned**3 - 0.5 * turned * (turned**2).mean(0)))
        turn = u @ vt
    return encoder.then(left * lengths @ turn)
