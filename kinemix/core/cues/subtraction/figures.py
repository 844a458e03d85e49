"""Who is who: keeping the pieces of foreground with the people they belong to."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from kinemix.core.cues.subtraction import cutting
from kinemix.core.cues.subtraction.blobs import LEAST, grow, overlap, pieces, shift, surround
from kinemix.core.descriptors.outline import frame_mask

_PATIENCE = 0.7  # seconds for which a hidden person's place is kept
_MOST = 12  # pieces; more are noise


@dataclass(eq=False)
class Figure:
    """Something in the foreground, followed from frame to frame."""

    mask: np.ndarray  # spans the picture
    time: float  # when it was last seen
    colours: np.ndarray  # its palette
    number: int = 0  # in order of appearance, or 0 until it is known to be a person
    velocity: np.ndarray = field(default_factory=lambda: np.zeros(2))  # pixels per second
    travel: float = 0.0  # the furthest that its frame has been from the first, in pixels
    doubts: int = 0  # lessons in a row at which it did not look like a person
    crowded: bool = False  # touching another person

    def __post_init__(self) -> None:
        self.frame = self._first = frame_mask(self.mask)  # see `frame_moments`
        self.born = self.time

    @property
    def area(self) -> int:
        return cv2.countNonZero(self.mask)

    def predict(self, time: float) -> np.ndarray:
        return shift(self.mask, self.velocity * (time - self.time))

    def see(self, mask: np.ndarray, time: float) -> None:
        frame, elapsed = frame_mask(mask), time - self.time
        # In a crowd the visible part moves as the other person does, so hold the course.
        memory = 0.6 if self.crowded else 0.1
        self.velocity += (frame[:2] - self.frame[:2] - self.velocity * elapsed) / (elapsed + memory)
        self.travel = max(self.travel, np.abs((frame - self._first) * (1, 1, 0.5, 0.5)).max())
        self.mask, self.frame, self.time = mask, frame, time


def follow_figures(
    figures: list[Figure], foreground: np.ndarray, planes: np.ndarray, time: float
) -> list[Figure]:
    """Share `foreground` among the figures, in place. Returns those that go on, and new ones."""
    box = surround(foreground, 0)
    labels, areas = pieces(foreground[box], 2)
    places = {figure: grow(figure.predict(time), 2) for figure in figures}
    claims: dict[Figure, list[np.ndarray]] = {figure: [] for figure in figures}
    crowded, strays = set(), []
    for label in np.argsort(-areas)[: min(np.count_nonzero(areas > 8), _MOST)]:
        piece = np.zeros_like(foreground)
        piece[box] = labels == label
        owners = [
            f for f in figures if overlap(piece, places[f]) > 0.15 * min(areas[label], f.area)
        ]
        people = [figure for figure in owners if figure.number]
        if len(people) > 1:
            crowded.update(people)
            for figure, share in zip(people, _divide(piece, people, planes, time), strict=True):
                claims[figure].append(share)
        elif owners:
            claims[max(people or owners, key=lambda figure: figure.area)].append(piece)
        else:
            strays.append(piece)

    masks = {}
    for figure, claimed in claims.items():
        figure.crowded = figure in crowded
        claimed.sort(key=lambda piece, place=places[figure]: overlap(piece, place))  # type: ignore[misc]
        if claimed and cv2.countNonZero(claimed[-1]) > LEAST * (0.3 + 0.7 * figure.crowded):
            masks[figure] = claimed.pop()
            strays += claimed
    for piece in sorted(strays, key=cv2.countNonZero, reverse=True):
        owner = next((figure for figure, mask in masks.items() if _belongs(piece, mask)), None)
        if owner:
            masks[owner] = masks[owner] | piece
        elif cv2.countNonZero(piece) >= LEAST:
            masks[Figure(piece, time, cutting.palette(piece, 0 * piece))] = piece
    for figure, mask in masks.items():
        figure.see(mask, time)
    hidden = [f for f in figures if f not in masks and f.number and time - f.time < _PATIENCE]
    return [*masks, *hidden]


def _belongs(piece: np.ndarray, body: np.ndarray) -> bool:
    """Whether a piece lies above or below a body, as a cut-off shin does, or is a hand near it."""
    (x, y, width, height), (left, top, wide, tall) = cv2.boundingRect(piece), cv2.boundingRect(body)
    across = max(left - x - width, x - left - wide)
    down = max(top - y - height, y - top - tall)
    if cv2.countNonZero(piece) < 0.12 * cv2.countNonZero(body):
        return max(across, down) < 0.1 * max(wide, tall)
    return across < -0.5 * min(width, wide) and down < 0.3 * max(tall, height)


def _divide(
    piece: np.ndarray, people: list[Figure], planes: np.ndarray, time: float
) -> list[np.ndarray]:
    """Part people who touch, by where each should be and by the colours that each wears."""
    box = surround(piece, 0)
    bins, inside = cutting.colour_bins(planes[:, *box]), piece[box]
    scores = []
    for figure in people:
        others = np.sum([other.colours for other in people if other is not figure], 0)
        away = cv2.distanceTransform(1 - figure.predict(time)[box], cv2.DIST_L2, 3)
        colour = cutting.colour_odds(figure.colours, others).take(bins) * inside
        scores.append(cv2.blur(colour, (5, 5)) - np.minimum(away * (25 / figure.frame[2]), 1e3))
    shares = np.zeros((len(people), *piece.shape), np.uint8)
    shares[:, *box] = inside & (np.argmax(scores, 0) == np.arange(len(people))[:, None, None])
    return list(shares)
