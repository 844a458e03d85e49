"""Background subtraction, frame by frame."""

from collections.abc import Mapping
from functools import partial, reduce

import numpy as np

from kinemix.core.cues.silhouette import cutting, palettes, pixels, screening
from kinemix.core.cues.silhouette.alignment import negligible, warp
from kinemix.core.cues.silhouette.background import KNOWN, Background
from kinemix.core.cues.silhouette.blobs import boxes_around, grow, surround
from kinemix.core.cues.silhouette.figures import Figure, follow_figures
from kinemix.core.cues.silhouette.opening import Opening
from kinemix.core.cues.silhouette.survey import Survey
from kinemix.core.cues.silhouette.zones import CORE, FAR, LIMB, draw_body, zone_odds
from kinemix.core.scene.status import Status

UPDATE = 0.19  # seconds between updates of the background
_SETTLING = 8  # updates at rest after which a thing that is no person joins the background
_GHOST = 0.7  # a `presence` below which a figure is the gap that something has left
_REPORTED = 1.0  # seconds for which a fresh start is given as the reason for a missing person
_MOVED_CORNERS, _CHANGED_AREA = 0.4, 0.5  # shares of the scene that put the background in doubt
# Shares of the area that may still differ after a bump, if its motion was found and if not.
_AFTER_FOLLOWED, _AFTER_UNKNOWN = 0.25, 0.1
# What each update keeps of the scene's palette, of everybody's and of one person's.
_SCENE_KEPT, _PEOPLE_KEPT, _OWN_KEPT = 0.8, 0.98, 0.9
_RELIT = 0.05  # the weight of the people's colours in the frame in which the light changed
_UNPOSED, _HALO = 6, 3  # pixels around a mask: where limbs may go, and that are never learned
_SOLID = 0.3  # the share of a loose piece that must be more than shadow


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
        self._covered = np.zeros(background.trust.shape, np.uint8)  # by any figure
        self._colours, self._scene = palettes.empty_palette(), palettes.empty_palette()
        self._odds: np.ndarray | None = None  # of those two palettes

    def adopt(self, survey: Survey, index: int, time: float) -> None:
        """Start afresh on a survey, whose picture `index` is the next to come. People go on."""
        people = [figure for figure in self.figures if figure.is_person and figure.believed]
        self.use(survey.background, time)
        self.figures = people
        self._covered, self._colours = survey.masks[index], survey.colours / len(survey.masks)

    def step(self, picture: np.ndarray, time: float, joints: Mapping[Figure, np.ndarray]) -> Status:
        """Update the figures, given their last `joints` [J, 2], and say why any is missing."""
        planes, odds = self.background.compare(picture, self._covered)
        corners, area = self.background.misfit(odds, self._covered)
        if corners > _MOVED_CORNERS or area > _CHANGED_AREA:
            planes, odds = self._recover(picture, planes, time)
        if opening := self._opening:
            if survey := opening.offer(picture, time, self._covered):
                self.adopt(survey, -1, time)
                planes, odds = self.background.compare(picture, self._covered)
            self._opening = None if opening.over else opening
            if opening.undecided(time):
                return Status.LEARNING

        zones = self._zones(joints, time)
        foreground, is_solid = self._cut_out(planes, odds, zones), partial(_is_solid, odds, zones)
        self.figures = follow_figures(self.figures, foreground, planes, time, is_solid)
        self._covered = np.zeros(zones.shape, np.uint8)
        for figure in self.figures:
            self._covered |= figure.mask
        is_ghost = partial(self._is_ghost, planes)
        newcomers = screening.admit(self.figures, is_ghost, at_start=time == self._started)
        if newcomers or time - self._updated >= UPDATE:
            self._updated = time
            screening.review(self.figures, is_ghost)
            self._learn_colours(planes, odds, time)
            self.background.learn(planes, odds, 1 - self._occupied(zones))
        trouble, until = self._trouble
        return trouble if time < until else screening.reason(self.figures)

    def _restart(self, picture: np.ndarray, time: float, status: Status) -> None:
        self.use(Background(pixels.to_planes(picture)), time)
        self._opening, self._trouble = Opening(picture, time), (status, time + _REPORTED)

    def _recover(
        self, picture: np.ndarray, planes: np.ndarray, time: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """Deal with a scene that no longer matches, and compare again."""
        motion = self.background.find_motion(planes)
        still = negligible(motion, self._covered.shape)
        if motion is not None and not still:
            self.background.move(motion, planes)
            self._covered = warp(self._covered, motion, 0 * self._covered)
            for figure in self.figures:
                figure.mask = warp(figure.mask, motion, 0 * figure.mask)
            self.figures = [figure for figure in self.figures if figure.mask.any()]
            if self._opening:  # its pictures no longer line up
                self._opening = Opening(picture, time)
        planes, odds = self.background.compare(picture, self._covered)
        area = self.background.misfit(odds, self._covered)[1]
        if area < (
            _CHANGED_AREA if still else _AFTER_UNKNOWN if motion is None else _AFTER_FOLLOWED
        ):
            return planes, odds
        if (
            still and self._covered.any()
        ):  # the light has changed, and the people are where they were
            trust = 1 - grow(self._covered, 2).astype(np.float32)
            self.background, self._odds = Background(pixels.to_planes(picture), trust), None
            bins = palettes.colour_bins(self.background.plate)
            self._colours = _RELIT * palettes.palette(bins, self._covered)
            self._scene = palettes.empty_palette()
        else:
            self._restart(picture, time, Status.LEARNING if still else Status.CAMERA_MOVED)
        return self.background.compare(picture, self._covered)

    def _zones(self, joints: Mapping[Figure, np.ndarray], time: float) -> np.ndarray:
        """Where bodies are expected: see `draw_body`. Without a pose, anywhere may be a limb."""
        if not any(figure in joints for figure in self.figures):
            return np.full_like(self._covered, LIMB)
        zones = (
            draw_body(joints[figure] + figure.drift(time), self._covered.shape)
            if figure in joints
            else LIMB * grow(figure.mask, _UNPOSED)
            for figure in self.figures
            if figure.is_person or figure in joints
        )
        return reduce(np.maximum, zones)

    def _cut_out(self, planes: np.ndarray, odds: np.ndarray, zones: np.ndarray) -> np.ndarray:
        """The foreground, sought only around what has changed and around the last figures."""
        foreground = np.zeros(zones.shape, np.uint8)
        for box in boxes_around(odds, pixels.CHANGED, self._covered):
            view, trust = planes[:, *box].copy(), self.background.trust[box].copy()
            bins, prior = palettes.colour_bins(view), zone_odds(zones[box].copy(), trust)
            if self._odds is None:
                self._odds = self._learn_scene(
                    bins, (odds[box] > pixels.CHANGED) | self._covered[box]
                )
            evidence = cutting.weigh(odds[box].copy(), bins, self._odds, prior, trust)
            foreground[box] |= cutting.cut(evidence, view, self.background.plate[:, *box], trust)
        return foreground

    def _is_ghost(self, planes: np.ndarray, figure: Figure) -> bool:
        return self.background.presence(planes, figure.mask) < _GHOST

    def _learn_scene(self, bins: np.ndarray, mask: np.ndarray) -> np.ndarray:
        """Note the colours around `mask`, and return the odds of each colour."""
        self._scene = _SCENE_KEPT * self._scene + palettes.scene_colours(bins, mask)
        return palettes.colour_odds(self._colours, self._scene)

    def _learn_colours(self, planes: np.ndarray, odds: np.ndarray, time: float) -> None:
        if not self.figures:
            self._colours, self._scene = palettes.empty_palette(), palettes.empty_palette()
            self._odds = None
            return
        box = surround(self._covered, 0.05)
        bins = palettes.colour_bins(planes[:, *box])
        sure = (odds[box] > pixels.SURE) & (self.background.trust[box] > KNOWN)
        self._colours = _PEOPLE_KEPT * self._colours
        for figure in self.figures:
            if figure.is_person and figure.time == time and not (figure.crowded or figure.strikes):
                figure.colours = _OWN_KEPT * figure.colours + palettes.palette(
                    bins, figure.mask[box]
                )
                self._colours += (1 - _PEOPLE_KEPT) * palettes.person_colours(
                    bins, figure.mask[box], sure
                )
        self._odds = self._learn_scene(bins, self._covered[box])

    def _occupied(self, zones: np.ndarray) -> np.ndarray:
        """The mask of what the background must not learn. People stay in it, however still."""
        lively = self.background.stillness < _SETTLING
        occupied = (zones == CORE).view(np.uint8)
        for figure in self.figures:
            # What rests beyond a person's reach is furniture, though it may touch them.
            occupied |= figure.mask & (lively | (zones > FAR) if figure.is_person else lively)
        return grow(occupied, _HALO) & ~(self._covered & ~occupied)


def _is_solid(odds: np.ndarray, zones: np.ndarray, piece: np.ndarray) -> bool:
    """Whether much of a piece is unlike any shadow, or lies where a limb is expected."""
    box = surround(piece, 0)
    solid = (odds[box] > pixels.SURE) | (zones[box] >= LIMB)
    return bool(solid[piece[box] > 0].mean() > _SOLID)
