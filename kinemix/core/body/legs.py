"""Where the soles are."""

import numpy as np

from kinemix.core.body.skeleton import ANKLE_HEIGHT, ANKLES, BODY, TOES

TOE_HEIGHT = ANKLE_HEIGHT + BODY.offsets[TOES[0], 1]


def sole_heights(joints: np.ndarray, scale: float) -> np.ndarray:
    """The height [..., 2] of each foot's lowest point, for a body `scale` times 1.70 m."""
    heel = joints[..., ANKLES, 1] - ANKLE_HEIGHT * scale
    return np.minimum(heel, joints[..., TOES, 1] - TOE_HEIGHT * scale)
