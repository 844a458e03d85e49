"""How uncertain each limb of a pose is."""

import numpy as np

from kinemix.core.body.limbs import CHAINS
from kinemix.core.scene.poses import Poses


def limb_uncertainty(poses: Poses) -> np.ndarray:
    """[..., 4] metres: the expected error of each limb's middle and end, as a root mean square.

    It counts the spread of each hypothesis, and how far its limb is from the selected pose's.
    """
    chains = poses.hypotheses[..., CHAINS, :]
    reach = chains[..., 1:, :] - chains[..., :1, :]
    squares = (reach - reach[..., :1, :, :, :]) ** 2
    squares += np.square(poses.spread[..., CHAINS[:, 1:], :], dtype=np.float32)
    return np.sqrt(np.einsum("...k,...kljd->...l", poses.weights, squares) / 2)
