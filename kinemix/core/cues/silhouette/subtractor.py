"""Background subtraction, frame by frame."""

from collections.abc import Mapping
from functools import partial, reduce

import cv2
import numpy as np

from kinemix.core.cues.silhouette import body, cutting, pixels, screening
from kinemix.core.cues.silhouette.alignment import negligible, warp
from kinemix.core.cues.silhouette.background import Background
from kinemix.core.cues.silhouette.blobs import boxes_around, grow, surround
from kinemix.core.cues.silhouette.figures import Figure, follow_figures
from kinemix.core.cues.silhouette.opening import Opening
from kinemix.core.cues.silhouette.survey import Survey
from kinemix.core.scene.status import Status

UPDATE = 0.19  # seconds between updates of the background
_SETTLING = 8  # updates at rest after which a thing that is no person joins the background
_GHOST = 0.7  # a `presence` below which a figure is the gap that something has left
# Log odds by the zone of the expected body: where the background is unknown, and everywhere.
_GUESSES = np.resize(np.array([-3, -1, 0.3, 1.3], np.float32), 256)
_LEANINGS = np.resize(np.array([-0.7, 0, 0, 0.8], np.float32), 256)


class Subtractor:
    """Finds the `figures` in the reduced pictures of a still camera."""

    def __init__(self, picture: np.ndarray, time: float) -> None:
        """Start with `picture` as the background, to be corrected if somebody moves in it."""
        self._restart(picture, time, Status.LEARNING)

    def use(self, background: Background, time: float) -> None:
        """Start afresh on a background that has nobody in it."""
        self.background = background
        self.figures: list[Figure] = []
        self._opening: Opening | None = None
        self._trouble = Status.NOBODY, time  # what to report, and until when
        self._started = self._updated = time
        self._busy = np.zeros(background.trust.shape, np.uint8)  # all the figures
        self._colours = self._scene = cutting.palette(self._busy, self._busy)
        self._odds: np.ndarray | None = None  # of those two palettes

    def adopt(self, survey: Survey, index: int, time: float) -> None:
        """Start afresh on a survey, whose picture `index` is the next to come."""
        self.use(survey.background, time)
        self._busy, self._colours = survey.masks[index], survey.colours / len(survey.masks)

    def step(self, picture: np.ndarray, time: float, joints: Mapping[Figure, np.ndarray]) -> Status:
        """Update the figures, given their last `joints` [J, 2], and say why any is missing."""
        planes, odds = self.background.compare(picture, self._busy)
        corners, area = self.background.misfit(odds, self._busy)
        if corners > 0.4 or area > 0.5:
            planes, odds = self._recover(picture, planes, time)
        if opening := self._opening:
            if survey := opening.offer(picture, time, self._busy):
                self.adopt(survey, -1, time)
                planes, odds = self.background.compare(picture, self._busy)
            self._opening = None if opening.over else opening
            if opening.undecided(time):
                return Status.LEARNING

        zones = self._zones(joints, time)
        foreground, is_solid = self._cut_out(planes, odds, zones), partial(_is_solid, odds, zones)
        self.figures = follow_figures(self.figures, foreground, planes, time, is_solid)
        self._busy = np.zeros(zones.shape, np.uint8)
        for figure in self.figures:
            self._busy |= figure.mask
        is_ghost = partial(self._is_ghost, planes)
        newcomers = screening.admit(self.figures, is_ghost, vouched=time == self._started)
        if newcomers or time - self._updated >= UPDATE:
            self._updated = time
            screening.review(self.figures, is_ghost)
            self._learn_colours(planes, odds, time)
            self.background.learn(planes, odds, 1 - self._occupied(zones))
        trouble, until = self._trouble
        return trouble if time < until else screening.reason(self.figures)

    def _restart(self, picture: np.ndarray, time: float, status: Status) -> None:
        self.use(Background(pixels.to_planes(picture)), time)
        self._opening, self._trouble = Opening(picture, time), (status, time + 1.0)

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
            self.figures = [figure for figure in self.figures if figure.mask.any()]
            if self._opening:  # its pictures no longer line up
                self._opening = Opening(picture, time)
        planes, odds = self.background.compare(picture, self._busy)
        area = self.background.misfit(odds, self._busy)[1]
        if area < (0.5 if still else 0.1 if motion is None else 0.25):
            return planes, odds
        if still and self._busy.any():  # the light has changed, and the people are where they were
            trust = 1 - grow(self._busy, 2).astype(np.float32)
            self.background, self._odds = Background(pixels.to_planes(picture), trust), None
            bins = cutting.colour_bins(self.background.plate)
            self._colours, self._scene = 0.05 * cutting.palette(bins, self._busy), 0 * self._scene
        else:
            self._restart(picture, time, Status.LEARNING if still else Status.CAMERA_MOVED)
        return self.background.compare(picture, self._busy)

    def _zones(self, joints: Mapping[Figure, np.ndarray], time: float) -> np.ndarray:
        """Where bodies are expected: see `draw_body`. Without a pose, anywhere may be a limb."""
        if not any(figure in joints for figure in self.figures):
            return np.full_like(self._busy, body.LIMB)
        zones = (
            body.draw_body(joints[figure] + figure.drift(time), self._busy.shape)
            if figure in joints
            else body.LIMB * grow(figure.mask, 6)
            for figure in self.figures
            if figure.is_person or figure in joints
        )
        return reduce(np.maximum, zones)

    def _cut_out(self, planes: np.ndarray, odds: np.ndarray, zones: np.ndarray) -> np.ndarray:
        """The foreground, sought only around what has changed and around the last figures."""
        foreground = np.zeros(zones.shape, np.uint8)
        for box in boxes_around(odds, pixels.CHANGED, self._busy):
            view, trust = planes[:, *box].copy(), self.background.trust[box].copy()
            bins, guess = cutting.colour_bins(view), cv2.LUT(zones[box], _GUESSES)
            if self._odds is None:
                self._odds = self._learn_scene(bins, (odds[box] > pixels.CHANGED) | self._busy[box])
            evidence = cutting.weigh(odds[box].copy(), bins, self._odds, guess, trust)
            evidence += cv2.LUT(zones[box], _LEANINGS)
            foreground[box] |= cutting.cut(evidence, view, self.background.plate[:, *box], trust)
        return foreground

    def _is_ghost(self, planes: np.ndarray, figure: Figure) -> bool:
        return self.background.presence(planes, figure.mask) < _GHOST

    def _learn_scene(self, bins: np.ndarray, mask: np.ndarray) -> np.ndarray:
        """Note the colours around `mask`, and return the odds of each colour."""
        self._scene = 0.8 * self._scene + cutting.scene_colours(bins, mask)
        return cutting.colour_odds(self._colours, self._scene)

    def _learn_colours(self, planes: np.ndarray, odds: np.ndarray, time: float) -> None:
        if not self.figures:
            self._colours, self._scene, self._odds = 0 * self._colours, 0 * self._scene, None
            return
        box = surround(self._busy, 0.05)
        bins = cutting.colour_bins(planes[:, *box])
        sure = (odds[box] > pixels.SURE) & (self.background.trust[box] > 0.5)
        self._colours = 0.98 * self._colours
        for figure in self.figures:
            if figure.is_person and figure.time == time and not (figure.crowded or figure.strikes):
                figure.colours = 0.9 * figure.colours + cutting.palette(bins, figure.mask[box])
                self._colours += 0.02 * cutting.person_colours(bins, figure.mask[box], sure)
        self._odds = self._learn_scene(bins, self._busy[box])

    def _occupied(self, zones: np.ndarray) -> np.ndarray:
        """The mask of what the background must not learn. People stay in it, however still."""
        lively = self.background.stillness < _SETTLING
        occupied = (zones == body.CORE).view(np.uint8)
        for figure in self.figures:
            # What rests beyond a person's reach is furniture, though it may touch them.
            occupied |= figure.mask & (lively | (zones > body.FAR) if figure.is_person else lively)
        return grow(occupied, 3) & ~(self._busy & ~occupied)


def _is_solid(odds: np.ndarray, zones: np.ndarray, piece: np.ndarray) -> bool:
    """Whether much of a piece is unlike any shadow, or lies where a limb is expected."""
    box = surround(piece, 0)
    solid = (odds[box] > pixels.SURE) | (zones[box] >= body.LIMB)
    return bool(solid[piece[box] > 0].mean() > 0.3)
