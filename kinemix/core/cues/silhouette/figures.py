"""Cutting the foreground into figures, each of which goes on from the frame before."""

from collections.abc import Callable
from dataclasses import dataclass, field
from operator import itemgetter

import cv2
import numpy as np

from kinemix.core.cues.silhouette import cutting
from kinemix.core.cues.silhouette.alignment import warp
from kinemix.core.cues.silhouette.blobs import LEAST, Box, count_labels, pieces, surround
from kinemix.core.cues.silhouette.body import judge
from kinemix.core.descriptors.outline import frame_mask
from kinemix.core.scene.status import Status

_PATIENCE = 0.7  # seconds for which a hidden person's place is kept
_MOST = 12  # pieces; more are noise


@dataclass(eq=False)
class Figure:
    """Something in the foreground, followed from frame to frame."""

    mask: np.ndarray  # spans the picture
    time: float  # when it was last seen
    colours: np.ndarray  # its palette
    is_person: bool = False
    velocity: np.ndarray = field(default_factory=lambda: np.zeros(2))  # pixels per second
    travel: float = 0.0  # the furthest that its frame has been from the first, in pixels
    strikes: int = 0  # grows while it seems not to be a person after all
    likeness: float = np.nan  # smoothed log odds that it is a whole person, once it is described
    believed: bool = False  # by those odds
    crowded: bool = False  # touching another person

    def __post_init__(self) -> None:
        self.frame = self._first = frame_mask(self.mask)  # see `frame_moments`
        self.area = cv2.countNonZero(self.mask)
        self.alone = self.area, self.frame[2]  # its area and height when it last touched nobody
        self.verdict = judge(self.mask)
        self.convincing = False  # it looked like a person twice running
        self._judged = self.area, self.time

    def drift(self, time: float) -> np.ndarray:
        """How far (x, y) it should have moved by `time`."""
        return self.velocity * (time - self.time)

    def overlaps(self, labels: np.ndarray, count: int, box: Box, time: float) -> np.ndarray:
        """How many pixels of each of the `labels` in `box` it should cover at `time`."""
        x, y = self.drift(time).tolist()
        return count_labels(
            labels, count, self.mask, box[1].start - round(x), box[0].start - round(y)
        )

    def see(self, mask: np.ndarray, time: float) -> None:
        frame, elapsed = frame_mask(mask), time - self.time
        # In a crowd the visible part moves as the other person does, so hold the course.
        memory = 0.6 if self.crowded else 0.1
        self.velocity += (frame[:2] - self.frame[:2] - self.velocity * elapsed) / (elapsed + memory)
        self.mask, self.frame, self.time, self.area = mask, frame, time, cv2.countNonZero(mask)
        if not self.crowded:
            x, y, height, width = np.abs(frame - self._first).tolist()
            self.travel = max(self.travel, x, y, height / 2, width / 2)
            self.alone = self.area, frame[2]
        area, judged = self._judged
        if abs(self.area - area) > 0.1 * area or time - judged > (0.15 if self.is_person else 0):
            verdict, self._judged = judge(mask), (self.area, time)
            self.convincing, self.verdict = verdict == self.verdict == Status.TRACKED, verdict


def follow_figures(
    figures: list[Figure],
    foreground: np.ndarray,
    planes: np.ndarray,
    time: float,
    is_solid: Callable[[np.ndarray], bool],
) -> list[Figure]:
    """Share `foreground` among the figures, in place. Returns those that go on, and new ones.

    A loose piece joins the figure beside it only if it `is_solid`, and not perhaps a shadow.
    """
    box = surround(foreground, 0)
    labels, areas = pieces(foreground[box], 2)
    overlaps = {figure: figure.overlaps(labels, len(areas), box, time) for figure in figures}
    claims: dict[Figure, list[tuple[int, np.ndarray]]] = {figure: [] for figure in figures}
    crowded, strays = set(), []
    for label in np.argsort(-areas)[: min(np.count_nonzero(areas > 8), _MOST)].tolist():
        piece = np.zeros(foreground.shape, np.uint8)
        piece[box] = labels == label
        owners = [f for f in figures if overlaps[f][label] > 0.1 * min(areas[label], f.area)]
        people = _rivals([figure for figure in owners if figure.is_person])
        if len(people) > 1:
            crowded.update(people)
            for figure, share in zip(people, _divide(piece, people, planes, time), strict=True):
                claims[figure].append((overlaps[figure][label], share))
        elif owners:
            owner = max(people or owners, key=lambda figure: figure.area)
            claims[owner].append((overlaps[owner][label], piece))
        else:
            strays.append(piece)

    masks = {}
    for figure, claimed in claims.items():
        figure.crowded = figure in crowded
        own = [piece for _, piece in sorted(claimed, key=itemgetter(0))]
        if own and cv2.countNonZero(own[-1]) > LEAST * (0.3 + 0.7 * figure.crowded):
            masks[figure] = own.pop()
            strays += own
    for piece in sorted(strays, key=cv2.countNonZero, reverse=True):
        whole = next((figure for figure, mask in masks.items() if _belongs(piece, mask)), None)
        if whole and is_solid(piece):
            masks[whole] = masks[whole] | piece
        elif not whole and cv2.countNonZero(piece) >= LEAST:
            masks[Figure(piece, time, cutting.palette(piece, 0 * piece))] = piece
    for figure, mask in masks.items():
        figure.see(mask, time)
    hidden = [f for f in figures if f not in masks and f.is_person and time - f.time < _PATIENCE]
    return [*masks, *hidden]


def _rivals(people: list[Figure]) -> list[Figure]:
    """Those who deserve a share of a piece. One much shorter must have come by themselves."""
    tallest = max((figure.alone[1] for figure in people), default=0)
    return [f for f in people if f.alone[1] > 0.62 * tallest or f.travel > 0.8 * f.alone[1]]


def _belongs(piece: np.ndarray, body: np.ndarray) -> bool:
    """Whether a piece lies above or below a body, as a cut-off shin does, or is a limb near it."""
    (x, y, width, height), (left, top, wide, tall) = cv2.boundingRect(piece), cv2.boundingRect(body)
    across, down = max(left - x - width, x - left - wide), max(top - y - height, y - top - tall)
    share = cv2.countNonZero(piece) / cv2.countNonZero(body)
    if share < 0.4 and max(across, down) < 0.08 * max(wide, tall):
        return True
    return share > 0.1 and across < -0.5 * min(width, wide) and down < 0.3 * max(tall, height)


def _divide(
    piece: np.ndarray, people: list[Figure], planes: np.ndarray, time: float
) -> list[np.ndarray]:
    """Part people who touch, by where each should be and by the colours that each wears."""
    box = surround(piece, 0)
    bins, inside = cutting.colour_bins(planes[:, *box]), piece[box]
    scores = []
    for figure in people:
        others = np.sum([other.colours for other in people if other is not figure], 0)
        place = warp(figure.mask, np.column_stack([np.eye(2), figure.drift(time)]), 0 * piece)
        away = cv2.distanceTransform(1 - place[box], cv2.DIST_L2, 3)
        colour = cutting.colour_odds(figure.colours, others).take(bins) * inside
        scores.append(cv2.blur(colour, (5, 5)) - np.minimum(away * (25 / figure.frame[2]), 1e3))
    shares = np.zeros((len(people), *piece.shape), np.uint8)
    shares[:, *box] = inside & (np.argmax(scores, 0) == np.arange(len(people))[:, None, None])
    return list(shares)
