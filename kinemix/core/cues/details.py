"""The interface of trackers that add a part of the body, such as hands or a face."""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from kinemix.core.video.frame import Frame


class DetailTracker(Protocol):
    """Follows one person through an unbroken run of frames."""

    def step(self, frame: Frame, landmarks: np.ndarray) -> dict[str, np.ndarray]:
        """This frame's row of each of its `Sightings` columns, given the body's landmarks [33, 3].

        The names and shapes are the same in every frame. All zeros means not seen.
        """


DetailFactory = Callable[[], DetailTracker]
