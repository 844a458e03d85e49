"""One instant, live or replayed, as the views draw it."""

from dataclasses import dataclass, replace

import numpy as np

from kinemix import Camera, Poses, Status
from kinemix.toolkit import Figure, Lens

HISTORY = 10.0  # seconds in the plot of a joint's angle


@dataclass(frozen=True)
class Moment:
    time: float
    camera: Camera
    image: np.ndarray | None = None  # BGR, spanning the camera's picture at any resolution
    figure: Figure | None = None
    status: Status | None = None  # None until the frame has been through the tracker
    advice: str = ""
    arrived: float = 0.0  # when a live frame reached us, by `time.perf_counter`
    others: tuple[Figure, ...] = ()  # everybody in view but the selected `figure`
    cameras: tuple[Lens, ...] = ()  # of every view, if there are several

    @property
    def figures(self) -> tuple[Figure, ...]:
        return (self.figure, *self.others) if self.figure else self.others

    def through(self, view: int) -> "Moment":
        """With its figures' pixels as one of `cameras` has them."""
        lens = self.cameras[view]

        def seen(figure: Figure) -> Figure:
            poses, blank = figure.poses, figure.sighting.blank(figure.sighting.time)
            pixels, hands = (
                lens.project(p)[0] for p in (poses.joints, poses.hands(figure.skeleton))
            )
            blank.window[0] = *pixels.mean(0), np.ptp(pixels, axis=0).max()
            poses = replace(poses, pixels=pixels, hand_pixels=hands)
            return replace(figure, poses=poses, sighting=blank, mask=None)

        width, height = (2 * lens.centre).astype(int).tolist()
        camera = Camera(width, height, lens.focal)
        figure, others = self.figure and seen(self.figure), tuple(map(seen, self.others))
        return replace(self, camera=camera, figure=figure, others=others)

    def person_at(self, pixel: tuple[float, float]) -> int | None:
        """The number of whoever is at this place in the picture."""
        nearest = min(self.figures, key=lambda figure: figure.distance(pixel), default=None)
        return nearest.person if nearest and nearest.distance(pixel) < 1 else None


@dataclass(frozen=True)
class History:
    """The tracked frames around a moment."""

    time: np.ndarray  # [n]
    poses: Poses
    span: tuple[float, float]  # the stretch of time that was searched
