"""Cutting the foreground into figures, each of which goes on from the frame before."""

from collections.abc import Callable
from dataclasses import dataclass, field
from operator import itemgetter

import cv2
import numpy as np

from kinemix.core.cues.silhouette import palettes
from kinemix.core.cues.silhouette.alignment import warp
from kinemix.core.cues.silhouette.blobs import GAP, LEAST, bounds, overlaps, paint, pieces, surround
from kinemix.core.cues.silhouette.shapes import judge
from kinemix.core.descriptors.outline import frame_mask
from kinemix.core.scene.status import Status

_PATIENCE = 0.7  # seconds for which a hidden person's place is kept
_MOST, _SPECK = 12, 8  # pieces, and pixels of one; more or smaller ones are noise
_CLAIM = 0.1  # of the smaller one's area, that a figure must cover of a piece to have a claim on it
_REMNANT = 0.3 * LEAST  # pixels that keep a figure going, if it touches nobody
# Seconds over which velocity is averaged. The visible part of somebody who touches another person
# moves as that person does, so then the course is held for longer.
_AGILE, _STEADY = 0.1, 0.6
_REJUDGE, _RESHAPED = 0.15, 0.1  # seconds, or the change in area, before a person is judged again
_SHORT, _CAME_ALONE = 0.62, 0.8  # of the tallest one's height, and their own heights travelled
_FRAGMENT, _NEAR = 0.4, 0.08  # of a body's area and length, for a limb that has come loose
_SECTION, _IN_LINE = 0.1, 0.3  # the same for a piece above or below it, at least and at most
_STRAYING = 25.0  # log odds against a pixel, for each of a figure's heights from its expected place


@dataclass(eq=False)
class Figure:
    """Something in the foreground, followed from frame to frame."""

    mask: np.ndarray  # spans the picture
    time: float  # when it was last seen
    colours: np.ndarray = field(default_factory=palettes.empty_palette)
    is_person: bool = False
    velocity: np.ndarray = field(default_factory=lambda: np.zeros(2))  # pixels per second
    travel: float = 0.0  # the furthest that its frame has been from the first, in pixels
    strikes: int = 0  # grows while it seems not to be a person after all
    person_odds: float = np.nan  # smoothed log odds that it is a whole person, once it is described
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

    def overlaps(self, runs: np.ndarray, count: int, time: float) -> list[int]:
        """How many pixels of each of `count` pieces it should cover at `time`."""
        x, y = self.drift(time).tolist()
        covered: list[int] = overlaps(runs, count, self.mask, round(x), round(y)).tolist()
        return covered

    def see(self, mask: np.ndarray, time: float) -> None:
        frame, elapsed = frame_mask(mask), time - self.time
        memory = _STEADY if self.crowded else _AGILE
        self.velocity += (frame[:2] - self.frame[:2] - self.velocity * elapsed) / (elapsed + memory)
        self.mask, self.frame, self.time, self.area = mask, frame, time, cv2.countNonZero(mask)
        if not self.crowded:
            x, y, height, width = np.abs(frame - self._first).tolist()
            self.travel = max(self.travel, x, y, height / 2, width / 2)
            self.alone = self.area, frame[2]
        area, judged = self._judged
        if abs(self.area - area) > _RESHAPED * area or time - judged > _REJUDGE * self.is_person:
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
    runs, areas = pieces(foreground, GAP)
    covered = {figure: figure.overlaps(runs, len(areas), time) for figure in figures}
    claims: dict[Figure, list[tuple[int, np.ndarray]]] = {figure: [] for figure in figures}
    crowded, strays = set(), []
    for label, area in sorted(enumerate(areas.tolist()), key=itemgetter(1), reverse=True)[:_MOST]:
        if area <= _SPECK:
            break
        piece = paint(runs, np.arange(len(areas)) == label, foreground.shape)
        owners = [f for f in figures if covered[f][label] > _CLAIM * min(area, f.area)]
        people = _rivals([figure for figure in owners if figure.is_person])
        if len(people) > 1:
            crowded.update(people)
            for figure, share in zip(people, _divide(piece, people, planes, time), strict=True):
                claims[figure].append((covered[figure][label], share))
        elif owners:
            owner = max(people or owners, key=lambda figure: figure.area)
            claims[owner].append((covered[owner][label], piece))
        else:
            strays.append(piece)

    masks = {}
    for figure, claimed in claims.items():
        figure.crowded = figure in crowded
        own = [piece for _, piece in sorted(claimed, key=itemgetter(0))]
        if own and cv2.countNonZero(own[-1]) > (LEAST if figure.crowded else _REMNANT):
            masks[figure] = own.pop()
            strays += own
    for piece in sorted(strays, key=cv2.countNonZero, reverse=True):
        whole = next((figure for figure, mask in masks.items() if _belongs(piece, mask)), None)
        if whole and is_solid(piece):
            masks[whole] = masks[whole] | piece
        elif not whole and cv2.countNonZero(piece) >= LEAST:
            masks[Figure(piece, time)] = piece
    for figure, mask in masks.items():
        figure.see(mask, time)
    hidden = [f for f in figures if f not in masks and f.is_person and time - f.time < _PATIENCE]
    return [*masks, *hidden]


def _rivals(people: list[Figure]) -> list[Figure]:
    """Those who deserve a share of a piece. One much shorter must have come by themselves."""
    tallest = max((figure.alone[1] for figure in people), default=0)
    return [
        f for f in people if f.alone[1] > _SHORT * tallest or f.travel > _CAME_ALONE * f.alone[1]
    ]


def _belongs(piece: np.ndarray, body: np.ndarray) -> bool:
    """Whether a piece lies above or below a body, as a cut-off shin does, or is a limb near it."""
    (x, y, width, height), (left, top, wide, tall) = bounds(piece), bounds(body)
    across, down = max(left - x - width, x - left - wide), max(top - y - height, y - top - tall)
    share = cv2.countNonZero(piece) / cv2.countNonZero(body)
    if share < _FRAGMENT and max(across, down) < _NEAR * max(wide, tall):
        return True
    stacked = across < -min(width, wide) / 2
    return share > _SECTION and stacked and down < _IN_LINE * max(tall, height)


def _divide(
    piece: np.ndarray, people: list[Figure], planes: np.ndarray, time: float
) -> list[np.ndarray]:
    """Part people who touch, by where each should be and by the colours that each wears."""
    box = surround(piece, 0)
    bins, inside = palettes.colour_bins(planes[:, *box]), piece[box]
    scores = []
    for figure in people:
        others = np.sum([other.colours for other in people if other is not figure], 0)
        place = warp(figure.mask, np.column_stack([np.eye(2), figure.drift(time)]), 0 * piece)
        away = cv2.distanceTransform(1 - place[box], cv2.DIST_L2, 3)
        colour = palettes.colour_odds(figure.colours, others).take(bins) * inside
        scores.append(
            cv2.blur(colour, (5, 5)) - np.minimum(away * (_STRAYING / figure.frame[2]), 1e3)
        )
    shares = np.zeros((len(people), *piece.shape), np.uint8)
    shares[:, *box] = inside & (np.argmax(scores, 0) == np.arange(len(people))[:, None, None])
    return list(shares)
