"""How well each pose space reconstructs and completes the poses of unseen subjects."""

import numpy as np

from kinemix.core.body import state
from kinemix.core.body.skeleton import BODY
from kinemix.models.mixture import Mixture
from kinemix.models.spaces import KernelPCASpace, PCASpace, ReducedSpace, SpectralSpace
from kinemix.training.heads import KEPT, joint_error
from kinemix.training.mocap.bank import Bank
from kinemix.training.synthesis.shots import Staging, draw_shots

_LEG = [BODY.index[name] for name in ("LeftLeg", "LeftFoot", "LeftToeBase")]
_LEG_AXES = [state.AXIS_SOURCES.index((name, 0)) for name in ("LeftUpLeg", "LeftFoot")]


def compare_spaces(
    bank: Bank, unseen: Bank, count: int, centres: int, rng: np.random.Generator
) -> list[list[str]]:
    """A table, header first, of spaces learned from `count` poses of `bank`."""
    training, states = _draw(bank, count, rng), _draw(unseen, count // 10, rng)
    hidden = states.copy()
    state.vectors(hidden, state.POINTS)[:, _LEG] = np.nan
    state.vectors(hidden, state.AXES)[:, _LEG_AXES] = np.nan
    rows = [["Pose space", "Dimensions", "Reconstruction, mm", "Hidden leg, mm"]]
    for name, space in _spaces(centres):
        codes = space.fit(training).encode(states)[:, None]
        decoded = space.decode(Mixture(np.ones((len(codes), 1)), codes, 0 * codes)).best()
        misses = state.centred_joints(space.complete(hidden) - states)[:, _LEG]
        errors = joint_error(decoded, states), np.linalg.norm(misses, axis=-1).mean()
        rows.append([name, str(space.n_components), *(f"{1000 * error:.0f}" for error in errors)])
    return rows


def _spaces(centres: int) -> list[tuple[str, ReducedSpace]]:
    scales = state.scales()
    spaces: list[tuple[str, ReducedSpace]] = []
    for size, embeddings in ((8, ("isomap", "lle", "laplacian")), (16, ("isomap",)), (48, ())):
        spaces.append(("PCA", PCASpace(scales, KEPT, size)))
        spaces.append(("Kernel PCA", KernelPCASpace(scales, KEPT, size, max(centres, 2 * size))))
        spaces += [
            (f"Spectral, {e}", SpectralSpace(scales, KEPT, size, e, centres)) for e in embeddings
        ]
    return spaces


def _draw(bank: Bank, count: int, rng: np.random.Generator) -> np.ndarray:
    shots = draw_shots(bank, count, np.zeros(1), rng, Staging(variation=0))
    return shots.states(np.tile([0.0, 0.0, 1.0], (count, 1)))
