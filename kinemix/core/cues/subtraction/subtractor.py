"""Background subtraction, frame by frame."""

import numpy as np

from kinemix.core.cues.base import Status
from kinemix.core.cues.subtraction import cutting, pixels
from kinemix.core.cues.subtraction.alignment import negligible, warp
from kinemix.core.cues.subtraction.background import Background
from kinemix.core.cues.subtraction.blobs import LEAST, boxes_around, despeckle, grow, surround
from kinemix.core.cues.subtraction.body import draw_body, judge
from kinemix.core.cues.subtraction.figures import Figure, follow_figures
from kinemix.core.cues.subtraction.opening import Opening
from kinemix.core.cues.subtraction.survey import Survey

LESSON = 0.19  # seconds between updates of the background
_SETTLING = 8  # lessons after which a thing that is no person joins the background
_GHOST = 0.7  # a `presence` below which a figure is the gap that something has left


class Subtractor:
    """Finds the figures in the reduced pictures of a still camera."""

    def __init__(self, picture: np.ndarray, time: float) -> None:
        """Start with `picture` as the background, to be corrected if somebody moves in it."""
        self.figures: list[Figure] = []
        self._arrivals = 0
        self._restart(picture, time, Status.LEARNING)

    def adopt(self, survey: Survey, index: int, time: float) -> None:
        """Take over a survey, whose picture `index` is the next to come."""
        self.use(survey.background, time)
        self._busy, self._colours = survey.masks[index], survey.colours / len(survey.masks)

    def use(self, background: Background, time: float) -> None:
        """Take over a background that has nobody in it. Whoever then shows need not move first."""
        self.background, self._opening, self._given = background, None, time
        self._trouble = Status.NOBODY, time

    def step(
        self, picture: np.ndarray, time: float, joints: np.ndarray | None, owner: Figure | None
    ) -> Status:
        """Update `figures`, and give the reason in case none of them is a person.

        `joints` [J, 2] is where the last pose of the figure `owner` lay in the picture.
        """
        planes, odds = self.background.compare(picture, self._busy)
        corners, area = self.background.misfit(odds, self._busy)
        if corners > 0.4 or area > 0.5:
            planes, odds = self._recover(picture, planes, time)
        if opening := self._opening:
            if survey := opening.offer(picture, time, self._busy):
                self.adopt(survey, -1, time)
                planes, odds = self.background.compare(picture, self._busy)
            self._opening = None if opening.over else opening

        core, reach = np.zeros_like(self._busy), np.ones_like(self._busy)
        if owner and joints is not None:
            core, reach = draw_body(joints + owner.velocity * (time - owner.time), reach.shape)
            for other in self.figures:
                if other.number and other is not owner:
                    reach |= grow(other.mask, 8)
        foreground = self._cut_out(planes, odds, core, reach)
        self.figures = follow_figures(self.figures, foreground, planes, time)
        newcomers = self._admit(planes, time)
        self._busy = np.zeros_like(foreground)
        for figure in self.figures:
            self._busy |= figure.mask
        if newcomers or time - self._taught >= LESSON:
            self._taught = time
            self._learn_colours(planes, odds, time)
            self.background.learn(planes, odds, 1 - self._occupied(planes, core, reach))
        status, until = self._trouble
        return status if time < until else Status.NOBODY

    def _restart(self, picture: np.ndarray, time: float, status: Status) -> None:
        self.background = Background(pixels.to_planes(picture))
        self._opening: Opening | None = Opening(picture, time)
        self._trouble = status, time + 1.0  # what to report, and until when
        self._busy = np.zeros(picture.shape[:2], np.uint8)
        self._colours = self._scene = cutting.palette(self._busy, self._busy)
        self._taught, self._given, self.figures = time, -np.inf, []

    def _recover(
        self, picture: np.ndarray, planes: np.ndarray, time: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """Deal with a scene that no longer matches, and compare again."""
        motion = self.background.find_motion(planes)
        still = negligible(motion, self._busy.shape)
        if motion is not None and not still:
            self.background.move(motion, planes)
            self._busy = warp(self._busy, motion, 0 * self._busy)
            for figure in self.figures:
                figure.mask = warp(figure.mask, motion, 0 * figure.mask)
            self._opening = None  # its pictures no longer line up
        planes, odds = self.background.compare(picture, self._busy)
        area = self.background.misfit(odds, self._busy)[1]
        if area < (0.5 if still else 0.1 if motion is None else 0.25):
            return planes, odds
        if still and self._busy.any():  # the light has changed, and the people are where they were
            trust = 1 - grow(self._busy, 2).astype(np.float32)
            self.background = Background(pixels.to_planes(picture), trust)
        else:
            self._restart(picture, time, Status.LEARNING if still else Status.CAMERA_MOVED)
        return self.background.compare(picture, self._busy)

    def _cut_out(
        self, planes: np.ndarray, odds: np.ndarray, core: np.ndarray, reach: np.ndarray
    ) -> np.ndarray:
        """The foreground, sought only around what has changed and around the last figures."""
        plate, trust = self.background.plate, self.background.trust
        changed = despeckle((odds > pixels.CHANGED).view(np.uint8))
        foreground = np.zeros_like(changed)
        for box in boxes_around(changed | self._busy, LEAST):
            view, known = np.ascontiguousarray(planes[:, *box]), trust[box]
            bins = cutting.colour_bins(view)
            if not self._scene.any():
                self._learn_scene(bins, (changed | self._busy)[box])
            body, far = core[box].astype(np.float32), 1 - reach[box].astype(np.float32)
            evidence = cutting.weigh(odds[box], self._odds.take(bins), 0.3 + body - 3 * far, known)
            evidence += 0.8 * body - 0.7 * far
            foreground[box] |= cutting.cut(evidence, view, plate[:, *box], known)
        return foreground

    def _admit(self, planes: np.ndarray, time: float) -> bool:
        """Number the figures that have shown themselves to be people, the largest first."""
        before = self._arrivals
        for figure in sorted(self.figures, key=lambda figure: -figure.area):
            alive = figure.travel > 3 or figure.born <= self._given
            if not figure.number and alive and self._is_person(figure, planes):
                self._arrivals += 1
                figure.number = self._arrivals
        return self._arrivals > before

    def _is_person(self, figure: Figure, planes: np.ndarray) -> bool:
        return judge(figure.mask) == Status.TRACKED and not self._is_ghost(figure, planes)

    def _is_ghost(self, figure: Figure, planes: np.ndarray) -> bool:
        return self.background.presence(planes, figure.mask, surround(figure.mask, 0)) < _GHOST

    def _learn_scene(self, bins: np.ndarray, mask: np.ndarray) -> None:
        self._scene = 0.8 * self._scene + cutting.scene_colours(bins, mask)
        self._odds = cutting.colour_odds(self._colours, self._scene)

    def _learn_colours(self, planes: np.ndarray, odds: np.ndarray, time: float) -> None:
        if not self.figures:
            self._colours, self._scene = 0 * self._colours, 0 * self._scene
            return
        box = surround(self._busy, 0.05)
        bins = cutting.colour_bins(planes[:, *box])
        sure = (odds[box] > pixels.SURE) & (self.background.trust[box] > 0.5)
        self._colours = 0.98 * self._colours
        for figure in self.figures:
            if figure.number and figure.time == time and not figure.crowded:
                figure.colours = 0.9 * figure.colours + cutting.palette(bins, figure.mask[box])
                self._colours += 0.02 * cutting.person_colours(bins, figure.mask[box], sure)
        self._learn_scene(bins, self._busy[box])

    def _occupied(self, planes: np.ndarray, core: np.ndarray, reach: np.ndarray) -> np.ndarray:
        """The mask of what the background must not learn. People stay in it however still."""
        at_rest, occupied = self.background.stillness >= _SETTLING, core.copy()
        for figure in self.figures:
            person = figure.number and not self._is_ghost(figure, planes)
            person = person and not (figure.crowded and judge(figure.mask) != Status.TRACKED)
            figure.doubts = 0 if person else figure.doubts + 1
            if figure.doubts >= _SETTLING:
                figure.number = 0
            # What rests beyond a person's reach is furniture, though it may touch them.
            occupied |= figure.mask & (~at_rest | reach if figure.number else ~at_rest)
        return grow(occupied, 3) & ~(self._busy & ~occupied)
