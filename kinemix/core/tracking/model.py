"""A trained model, from descriptor to pose mixture, and its file."""

import hashlib
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

from kinemix.core.body import skeleton, state
from kinemix.core.errors import KinemixError
from kinemix.core.files import replacing
from kinemix.core.tracking.settings import CUES
from kinemix.models.arrays import nest, part
from kinemix.models.bme import BayesianMixtureOfExperts
from kinemix.models.kbme import load_experts
from kinemix.models.learned import LearnedBasis
from kinemix.models.mixture import MODES, Mixture
from kinemix.models.spaces import PoseSpace, load_space

VERSION = 1
SHIPPED = ("bme", "kbme")
ASSETS = Path(__file__).parents[2] / "assets"
MAX_BYTES = 200 << 20  # unpacked
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, TokenError, SyntaxError)
_MISFIT = (KeyError, ValueError, TypeError, IndexError, AttributeError, MemoryError)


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

    def save(self, path: Path, with_basis: bool = True) -> None:
        """Write the model. A shipped kBME leaves out the basis that it shares with its BME."""
        arrays: dict[str, Any] = {
            "version": VERSION,
            "cue": self.cue,
            "descriptor": self.descriptor,
            "skeleton": skeleton.NAMES,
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
        try:
            arrays = _read(path)
            if name == "kbme":
                shared = _read(ASSETS / f"{cue}.bme.npz")
                arrays |= {
                    k: v for k, v in shared.items() if k.startswith(("basis.", "descriptor."))
                }
            model = cls._from_arrays(arrays, path)
        except OSError as error:
            raise KinemixError(f"Cannot read the model {path}: {error.strerror}.") from error
        except (*_DAMAGE, *_MISFIT) as error:
            raise KinemixError(f"{path} is damaged or is not a kinemix model.") from error
        if model.cue not in CUES[1:]:
            raise KinemixError(f"{path} needs a cue that this kinemix lacks: {model.cue[:40]!r}.")
        if cue not in (None, model.cue):
            raise KinemixError(f"{path} is a model for the {model.cue} cue, not for {cue}.")
        return model

    @classmethod
    def _from_arrays(cls, arrays: dict[str, np.ndarray], path: Path) -> "PoseModel":
        if (version := int(arrays["version"])) != VERSION:
            raise KinemixError(
                f"{path} has format version {version}; this kinemix reads {VERSION}."
            )
        if tuple(arrays["skeleton"]) != skeleton.NAMES:
            raise KinemixError(f"{path} was trained for another skeleton.")
        model = cls(
            str(arrays["cue"]),
            str(arrays["descriptor"]),
            part("descriptor", arrays),
            LearnedBasis(part("basis", arrays)),
            load_experts(part("experts", arrays)),
            load_space(part("space", arrays)),
        )
        if _digest(model.basis) != arrays["digest"]:
            raise KinemixError(f"{path} was trained on another basis. Train it again.")
        means = model.space.decode(model.predict(model.basis.arrays["centre"])).means
        if means.shape != (MODES, state.SIZE) or not np.isfinite(means).all():
            raise ValueError("the parts do not fit together")
        return model


def _digest(basis: LearnedBasis) -> str:
    return hashlib.sha256(basis.arrays["out"].tobytes()).hexdigest()


def _read(path: Path) -> dict[str, np.ndarray]:
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
            raise KinemixError(f"{path} is larger than a model may be, {MAX_BYTES >> 20} MB.")
    with np.load(path, allow_pickle=False) as file:
        return dict(file)
