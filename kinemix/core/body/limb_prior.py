"""How people hold a limb, whatever the picture shows.

It is a Gaussian mixture over the directions of the two bones in the trunk's frame, one for arms
and one for legs. It knows the joints' limits without knowing how a bone is twisted.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from kinemix.core.body.limbs import CHAINS
from kinemix.core.body.rotations import cross, unit
from kinemix.core.body.skeleton import BODY, HIPS, SHOULDERS
from kinemix.core.files import ASSETS

PATH = ASSETS / "limbs.npz"
_SPINE = BODY.index["Spine1"]


@dataclass(frozen=True)
class LimbPrior:
    means: np.ndarray  # [K, 6] of `trunk_directions`
    whitening: np.ndarray  # [K, 6, 6] square roots of the precisions
    log_peaks: np.ndarray  # [K] the log density of each weighted component at its mean

    def log_density(self, directions: np.ndarray) -> np.ndarray:
        """[B] of `directions` [B, 6]."""
        deviations = (directions - self.means[:, None]) @ self.whitening
        logs = self.log_peaks[:, None] - np.vecdot(deviations, deviations) / 2
        top = logs.max(0)
        return top + np.log(np.exp(logs - top).sum(0))


@cache
def limb_prior(limb: int) -> LimbPrior:
    with np.load(PATH) as file:
        return LimbPrior(*(file[name][limb // 2] for name in LimbPrior.__annotations__))


def trunk_axes(joints: np.ndarray, limb: int) -> np.ndarray:
    """[..., 3, 3] columns: outwards, up and ahead, at the limb's base in `joints` [..., J, 3]."""
    girdle = joints[..., SHOULDERS if limb < 2 else HIPS, :]
    left = unit(girdle[..., 0, :] - girdle[..., 1, :])
    up = (girdle.mean(-2) - joints[..., _SPINE, :]) * (1 if limb < 2 else -1)
    ahead = unit(cross(left, up))
    return np.stack([left * (-1) ** limb, cross(ahead, left), ahead], -1)


def trunk_directions(joints: np.ndarray, limb: int) -> np.ndarray:
    """[..., 6] the directions of a limb's bones along `trunk_axes`; a right one is mirrored."""
    bones = unit(np.diff(joints[..., CHAINS[limb], :], axis=-2)) @ trunk_axes(joints, limb)
    return bones.reshape(*joints.shape[:-2], 6)
