"""Which figures are people, and which of them is followed."""

from collections.abc import Callable

import cv2
import numpy as np

from kinemix.core.cues.silhouette.figures import Figure
from kinemix.core.scene.status import Status

_ALIVE = 3.0  # pixels that a figure must travel, so that a chair that was put down does not count
_SLIMMEST = 0.05  # area over the frame's height squared; a person seen from the side has 0.07
_PATIENCE = 10  # lessons for which a scrap, or a sliver of somebody else, may pass for a person


class Roster:
    """Numbers people in order of appearance, the largest first, and follows number `wanted`.

    When they have gone, a newcomer takes their place: with `successors` anyone for person 1, and
    otherwise only somebody in the same colours. Whoever was seen beside them never does.
    """

    def __init__(self, wanted: int, successors: bool = True) -> None:
        self._wanted, self._successors = wanted, successors and wanted == 1
        self._switched = False  # to somebody else, by a click in this frame
        self._believed, self._judged = False, 0.0
        self._pointed: np.ndarray | None = None
        self.clear()

    def clear(self) -> None:
        self.chosen: Figure | None = None
        self._favourite: Figure | None = None
        self._count = self._known = 0  # people numbered: in all, and when the chosen was last seen

    def favour(self, figure: Figure | None) -> None:
        """Having been cleared, go back to whoever is where `figure` was, unless that is a scrap."""
        self._favourite = figure

    def point_at(self, pixel: np.ndarray) -> None:
        self._pointed = pixel

    def admit(
        self, figures: list[Figure], is_ghost: Callable[[Figure], bool], vouched: bool
    ) -> bool:
        """Number the new people among `figures`, if any. If `vouched` for, they need not move."""
        before = self._count
        ordered = sorted(figures, key=lambda figure: -figure.area)
        for figure in ordered:
            if figure.number or figure.area < _SLIMMEST * figure.frame[2] ** 2:
                continue
            given = (
                vouched and figure.verdict == Status.TRACKED and figure.area > 0.3 * ordered[0].area
            )
            if (given or (figure.convincing and figure.travel > _ALIVE)) and not is_ghost(figure):
                figure.number = self._count = self._count + 1
        return self._count > before

    def review(self, figures: list[Figure], is_ghost: Callable[[Figure], bool]) -> None:
        """Dismiss what has turned out to be a gap in the background, or a part of somebody else."""
        crowd = [figure for figure in figures if figure.crowded]
        merged = sum(f.area for f in crowd) < 1.2 * max((f.alone[0] for f in crowd), default=0)
        people = [figure for figure in figures if figure.number]
        yielding = len(people) > 1 and not self._believed
        for figure in people:
            doubtful = figure.verdict != Status.TRACKED or (figure.crowded and merged)
            doubt = 4 if is_ghost(figure) else int(yielding if figure is self.chosen else doubtful)
            figure.doubts = figure.doubts + doubt if doubt else 0
            if figure.doubts >= _PATIENCE:
                figure.number, figure.travel, figure.doubts = 0, 0, 0
                if figure is self.chosen:
                    self._known = 0  # the real person may be any of the others

    def choose(self, figures: list[Figure], time: float) -> None:
        people = [figure for figure in figures if figure.number and figure.time == time]
        before, self._switched = self.chosen, False
        if self._pointed is not None and people:
            pixel, self._pointed = self._pointed, None
            self.chosen = min(people, key=lambda figure: _distance(figure.mask, pixel))
            self._switched = before not in (None, self.chosen)
        elif before is None and (same := self._find_favourite(people)):
            self.chosen = same
        elif before is None:
            self.chosen = next((figure for figure in people if figure.number == self._wanted), None)
        elif before not in figures or not before.number:
            heirs = [f for f in people if f.number > self._known]
            heirs = [f for f in heirs if self._successors or _likeness(f, before) > 0.5]
            self.chosen = max(heirs, key=lambda figure: figure.area, default=before)
        if self.chosen in people:
            self._known = self._count

    def believe(self, likeness: float, time: float) -> bool:
        """Whether the chosen figure is a whole person, by this frame's log odds and earlier ones.

        It takes more to be believed than to stay so, or the answer would flicker.
        """
        figure, elapsed, self._judged = self.chosen, time - self._judged, time
        assert figure
        if np.isnan(figure.likeness):
            figure.likeness, self._believed = likeness, False
        figure.likeness += (likeness - figure.likeness) * elapsed / (elapsed + 0.3)
        self._believed = figure.likeness > (-3.5 if self._believed else -0.5)
        return self._believed

    def _find_favourite(self, people: list[Figure]) -> Figure | None:
        favourite, self._favourite = self._favourite, None
        least = 0.3 * max((figure.area for figure in people), default=0)
        found = (
            f for f in people if favourite and f.area > least and (f.mask & favourite.mask).any()
        )
        return next(found, None)

    def status(self, figures: list[Figure], time: float) -> Status:
        """Whether the chosen person can be described. If not, the largest stray says why."""
        if self._switched:
            return Status.SOMEBODY_ELSE
        if self.chosen and self.chosen.number and self.chosen.time == time:
            return self.chosen.verdict
        strays = [figure for figure in figures if not figure.number and figure.travel > _ALIVE]
        if not strays:
            return Status.NOBODY
        verdict = max(strays, key=lambda figure: figure.area).verdict
        return Status.NOT_A_PERSON if verdict == Status.TRACKED else verdict


def _likeness(a: Figure, b: Figure) -> float:
    shares = [figure.colours / (figure.colours.sum() + 1) for figure in (a, b)]
    return float(np.minimum(*shares).sum())


def _distance(mask: np.ndarray, pixel: np.ndarray) -> float:
    return float(np.linalg.norm(cv2.findNonZero(mask).reshape(-1, 2) - pixel, axis=1).min())
