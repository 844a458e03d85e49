"""A trained model, from descriptor to pose mixture, and its file."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from kinemix.core.archives import check_version, open_archive
from kinemix.core.body import state
from kinemix.core.body.parts import PARTS
from kinemix.core.body.skeleton import BODY
from kinemix.core.descriptors import landmarks
from kinemix.core.errors import KinemixError
from kinemix.core.files import ASSETS, replacing
from kinemix.core.scene.settings import CUES
from kinemix.models.arrays import nest, part
from kinemix.models.bme import BayesianMixtureOfExperts
from kinemix.models.kbme import load_experts
from kinemix.models.learned import LearnedBasis
from kinemix.models.mixture import MODES, Mixture
from kinemix.models.spaces import PoseSpace, load_space

VERSION = 2
SHIPPED = ("bme", "kbme")
MAX_BYTES = 200 << 20  # unpacked
_LARGEST = 1e15  # of any number in a model, so that its square fits a float32
_SHARED = ("basis.", "descriptor.")  # the arrays that a shipped kBME takes from its BME


@dataclass(frozen=True)
class PoseModel:
    """p(x|r) for one cue: a learned basis, and experts on it that predict in a pose space."""

    cue: str
    descriptor: str
    arrays: dict[str, np.ndarray]  # the descriptor's own, such as a codebook
    basis: LearnedBasis
    experts: BayesianMixtureOfExperts
    space: PoseSpace

    def predict(self, descriptors: np.ndarray) -> Mixture:
        """Mixtures in the model's space for descriptors [..., D]; `space.decode` gives states."""
        return self.experts.predict_mixture(self.basis.transform(descriptors))

    def rates(self, descriptor: np.ndarray, pose: np.ndarray) -> np.ndarray | None:
        """The speed and acceleration [2, L] of the body's codes near the state `pose`.

        Only a descriptor with a history shows them.
        """
        if not self._rates:
            return None
        return self.space.encode_changes(pose, self._rates.transform(descriptor).reshape(2, -1))

    @cached_property
    def _rates(self) -> LearnedBasis | None:
        arrays, size = part("rates", self.arrays), len(self.basis.arrays["centre"])
        return LearnedBasis(arrays).widened(size) if arrays else None

    def save(self, path: Path, with_basis: bool = True) -> None:
        """Write the model. A shipped kBME leaves out the basis that it shares with its BME."""
        arrays: dict[str, Any] = {
            "version": VERSION,
            "cue": self.cue,
            "descriptor": self.descriptor,
            "skeleton": BODY.names,
            "digest": _digest(self.basis),
            **nest("experts", self.experts.to_arrays()),
            **nest("space", self.space.to_arrays()),
        }
        if with_basis:
            arrays |= nest("descriptor", self.arrays) | nest("basis", self.basis.to_arrays())
        with replacing(path) as draft, draft.open("wb") as file:
            np.savez(file, **arrays)

    @classmethod
    def load(cls, cue: str | None, name: str | Path) -> "PoseModel":
        """A shipped model of `cue`, or the model in a file, which must suit `cue` unless None."""
        path = ASSETS / f"{cue}.{name}.npz" if name in SHIPPED else Path(name)
        with open_archive(path, "model", MAX_BYTES) as file:
            check_version(file, path, VERSION)
            arrays = dict(file)
            if name == "kbme":
                with open_archive(ASSETS / f"{cue}.bme.npz", "model", MAX_BYTES) as shared:
                    arrays |= {k: shared[k] for k in shared if k.startswith(_SHARED)}
            if name in SHIPPED:
                return cls._from_arrays(arrays, path)
            with np.errstate(all="raise", under="ignore"):
                _check_arrays(arrays)
                model = cls._from_arrays(arrays, path)
                model._try_out()
        if model.cue not in CUES[1:]:
            raise KinemixError(f"{path} needs a cue that this kinemix lacks: {model.cue[:40]!r}.")
        if cue not in (None, model.cue):
            raise KinemixError(f"{path} is a model for the {model.cue} cue, not for {cue}.")
        return model

    @classmethod
    def _from_arrays(cls, arrays: dict[str, np.ndarray], path: Path) -> "PoseModel":
        if tuple(arrays["skeleton"]) != BODY.names:
            raise KinemixError(f"{path} was trained for another skeleton.")
        basis = LearnedBasis(part("basis", arrays))
        if arrays["descriptor"] == "landmarks" and len(basis.arrays["in"]) == landmarks.FIRST_SIZE:
            basis = basis.widened(landmarks.SIZE)
        model = cls(
            str(arrays["cue"]),
            str(arrays["descriptor"]),
            part("descriptor", arrays),
            basis,
            load_experts(part("experts", arrays)),
            load_space(part("space", arrays)),
        )
        if _digest(model.basis) != arrays["digest"]:
            raise KinemixError(f"{path} was trained on another basis. Train it again.")
        return model

    def _try_out(self) -> None:
        """Raise unless a usual descriptor gives a mixture that can be filtered."""
        descriptor = self.basis.arrays["centre"] + self.basis.arrays["scale"]
        codes = self.predict(descriptor[None])[0]
        mixture, size = self.space.decode(codes), len(self.space.scales)
        rates = self.rates(descriptor, mixture.means[0])
        fits = [
            codes.means.shape == codes.variances.shape == (MODES, size),
            mixture.means.shape == (MODES, state.SIZE),
            (np.abs(mixture.means) < state.WILDEST).all(),
            (mixture.variances > 0).all() and (mixture.variances < state.WILDEST**2).all(),
            self.space.scales.dtype.kind == "f" and (self.space.scales > 0).all(),
            (self.basis.arrays["scale"] > 1 / _LARGEST).all(),
            rates is None or rates.shape[1] < size,
        ]
        if not all(fits):
            raise ValueError("its parts do not fit together")
        if self.cue == "silhouette":
            from kinemix.core.descriptors.silhouettes import person_odds

            person_odds(self.arrays, descriptor)


def _check_arrays(arrays: dict[str, np.ndarray]) -> None:
    for name, array in arrays.items():
        moderate = array.dtype.kind == "f" and float(np.abs(array).max(initial=0)) < _LARGEST
        if not (moderate or array.dtype.kind in "biuU"):
            raise ValueError(f"{name} holds numbers that no training gives")
    if parts := part("experts.parts", arrays):
        owners, used = parts["owners"], np.sign(parts["powers"])
        if not (np.array_equal(owners, PARTS.owners) and np.array_equal(used, PARTS.powers > 0)):
            raise ValueError("its limbs are divided in another way")


def _digest(basis: LearnedBasis) -> str:
    return hashlib.sha256(basis.arrays["out"].tobytes()).hexdigest()
