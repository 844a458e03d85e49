"""A trained model, from descriptor to pose mixture, and its file."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from kinemix.core.archives import check_version, open_archive
from kinemix.core.body import state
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
            model = cls._from_arrays(arrays, path)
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
        descriptor = model.basis.arrays["centre"]
        means = model.space.decode(model.predict(descriptor)).means
        rates = model.rates(descriptor, means[0])
        moves = rates is None or (
            rates.shape[1] < len(model.space.scales) and np.isfinite(rates).all()
        )
        if means.shape != (MODES, state.SIZE) or not np.isfinite(means).all() or not moves:
            raise ValueError("its parts do not fit together")
        return model


def _digest(basis: LearnedBasis) -> str:
    return hashlib.sha256(basis.arrays["out"].tobytes()).hexdigest()
