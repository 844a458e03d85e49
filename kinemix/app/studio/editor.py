"""Correcting the take under review: the edit in hand, and those on their way to the solver."""

from dataclasses import dataclass, replace

import numpy as np

import kinemix
from kinemix import Edit, Poses
from kinemix.app.studio.library import Library
from kinemix.app.studio.moment import Moment
from kinemix.app.studio.replay import Replay
from kinemix.app.studio.tasks import Tasks
from kinemix.toolkit import MAX_VIEWS, chosen_joints, hypothesis_choices


@dataclass(frozen=True, eq=False)
class Offer:
    """A limb's alternatives at one frame, which stand in for that frame's hypotheses."""

    track: kinemix.Track
    frame: int
    limb: str
    options: list[kinemix.Choose]

    def among(self, poses: Poses) -> Poses:
        hypotheses, weights = poses.hypotheses.copy(), np.zeros_like(poses.weights)
        hypotheses[1:] = poses.joints
        for place, option in enumerate(self.options[: len(weights) - 1], 1):
            hypotheses[place] = chosen_joints(self.track, option, poses.joints)
            weights[place] = max(option.probability, 1e-6)  # a weight of 0 hides its card
        weights[0] = max(1 - sum(option.probability for option in self.options), 0)
        return replace(poses, hypotheses=hypotheses, weights=weights)


class Editor:
    """Edits show at once on their own frame, and spread when the solver has caught up."""

    def __init__(self, replay: Replay, library: Library, tasks: Tasks) -> None:
        self._replay, self._take, self._library, self._tasks = replay, replay.take, library, tasks
        self.held: kinemix.Move | None = None  # the joint that is being dragged
        self.offer: Offer | None = None
        self._due: list[Edit] = []
        self._solving: list[Edit] = []
        self._shown: dict[int, tuple[Moment, Moment]] = {}
        self._showing: object = None

    @property
    def track(self) -> kinemix.Track | None:
        """What can be edited now."""
        version = self._take.finished
        return version.track if version and (self._take.ready or self._solving) else None

    @property
    def pending(self) -> list[Edit]:
        """The edits that are shown but not yet solved."""
        return [*self._solving, *self._due, *filter(None, [self.held])]

    def update(self) -> None:
        if self._take.ready:
            self._solving, self._due = self._due, []
            if edits := self._solving:
                self._library.edit(self._take, lambda track: kinemix.edit(track, *edits))
        offer = self.offer
        if offer and (offer.track is not self.track or offer.frame != self._replay.playhead.row):
            self.offer = None

    def stop_at(self, time: float) -> int:
        """Pause on the frame that is showing at `time`, and give its number."""
        playhead = self._replay.playhead
        playhead.playing = False
        playhead.seek(time)
        return playhead.row

    def add(self, *edits: Edit) -> None:
        if self.track:
            self._due += edits
            self.update()

    def remove(self, edit: Edit) -> None:
        self._library.edit(self._take, lambda track: kinemix.revert(track, edit))

    def drop(self) -> None:
        """Let go of the joint in hand."""
        if move := self.held:
            self.held = None
            self.add(move)

    def cancel(self) -> None:
        self.held = self.offer = None

    def find_alternatives(self, frame: int, limb: str) -> None:
        if track := self.track:
            self._tasks.start(
                "Looking for other poses",
                lambda _: Offer(track, frame, limb, kinemix.alternatives(track, frame, limb)),
                lambda offer: setattr(self, "offer", offer),
            )

    def choose(self, frame: int, hypothesis: int) -> None:
        """Take one of the hypotheses that are shown at this frame."""
        if self.offer and self.offer.frame == frame:
            self.add(self.offer.options[hypothesis - 1])
        elif track := self.track:
            self.add(*hypothesis_choices(track, frame, hypothesis))
        self.offer = None

    def shown(self, moment: Moment | None) -> Moment | None:
        """`moment` with what is in hand. It is the same object for as long as it looks the same."""
        track, pending = self.track, self.pending
        if not (moment and moment.figure and track and (pending or self.offer)):
            return moment
        if (showing := (pending, self.offer)) != self._showing or len(self._shown) > 2 * MAX_VIEWS:
            self._showing, self._shown = showing, {}
        if id(moment) not in self._shown:
            frame = self._replay.playhead.row_at(moment.time)
            poses = kinemix.preview(track, frame, *pending)
            if self.offer and self.offer.frame == frame:
                poses = self.offer.among(poses)
            figure = replace(moment.figure, poses=poses)
            self._shown[id(moment)] = moment, replace(moment, figure=figure)
        return self._shown[id(moment)][1]
