"""A track as the writers see it: cut, at a constant rate, a chunk at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from kinemix.core.body.heading import OPENING, Placement
from kinemix.core.body.loops import close_loop
from kinemix.core.body.motion import Motion
from kinemix.core.body.resample import (
    CLOCK_ERROR,
    duration,
    native_rate,
    nearest_rows,
    neighbours,
    resample,
)
from kinemix.core.errors import KinemixError
from kinemix.core.formats.looping import NoCycleError, cycle_of
from kinemix.core.progress import OnFrames
from kinemix.core.scene.actions import segments
from kinemix.core.scene.slicing import sliced
from kinemix.core.scene.track import Track

UNITS = {"m": 1.0, "cm": 100.0}  # per metre
MAX_SAMPLES = 2_000_000
CHUNK = 512
_LEAST_LOOP = 4  # frames that closing a loop needs


@dataclass(frozen=True)
class ExportOptions:
    fps: float | None = None  # the video's own if None
    units: str = "m"  # of BVH, TRC and CSV; glTF is in metres and FBX in centimetres
    in_place: bool = False  # keep the hips above the origin
    span: tuple[float, float] | None = None  # times of the first and last frame to keep, in seconds
    together: bool = False  # everybody in one file, where the format can hold them
    character: Path | None = None  # a .glb or .vrm to put the motion on, instead of the mannequin
    joint_map: Path | None = None  # says what the character's rig calls our joints
    loop: bool = False  # only the best cycle, closed so that its last frame repeats its first
    face_forward: bool = False  # start at the origin, towards +Z
    clips: bool = False  # an animation for each stretch of one action

    def __post_init__(self) -> None:
        for name in ("character", "joint_map"):
            if path := getattr(self, name):
                object.__setattr__(self, name, Path(path))
        if self.fps is not None and not 1 <= self.fps <= 480:
            raise KinemixError(f"The frame rate must be from 1 to 480, not {self.fps:g}.")
        if self.units not in UNITS:
            raise KinemixError(f"The units must be {' or '.join(UNITS)}, not {self.units!r}.")
        if self.span is not None and not self.span[0] <= self.span[1]:
            raise KinemixError("The span must start before it ends.")
        if self.together and (self.loop or self.clips):
            raise KinemixError("A loop or a clip is of one person, and cannot be of all together.")


@dataclass(frozen=True)
class Samples:
    """Consecutive frames of an excerpt."""

    start: int  # the number of the first, from 0
    motion: Motion  # in metres, on the video's clock
    rows: np.ndarray  # [M] the nearest rows of the track
    tracked: np.ndarray  # [M] whether the person was seen on both sides of each


class Excerpt:
    """`count` frames at `rate`, as long as the track, its chosen span or its best cycle."""

    def __init__(
        self,
        track: Track,
        options: ExportOptions,
        on_frames: OnFrames | None = None,
        others: Sequence[Track] = (),
    ) -> None:
        self._whole, self._others = track, others
        self.track = cut(track, *options.span) if options.span else track
        self.options, self._progress = options, on_frames
        self.scale = UNITS[options.units]
        self.rate = options.fps or native_rate(self.track.time)
        self.count = max(round(duration(self.track.time) * self.rate), 1)
        if self.count > MAX_SAMPLES:
            raise KinemixError(
                f"This export would have {self.count:,} frames, and the limit is {MAX_SAMPLES:,}."
            )
        self.loop: Motion | None = None  # all its frames, where they were filmed
        if options.loop and not options.clips:
            self.track = cut(self.track, *cycle_of(self.track))
            self.loop = self._closed()
            self.count = len(self.loop.time)
        self._placement = self._forward() if options.face_forward else None

    def __iter__(self) -> Iterator[Samples]:
        time, tracked = self.track.time, self.track.tracked
        size = self.count if self.loop else CHUNK
        for start in range(0, self.count, size):
            self.report(start)
            wanted = time[0] + np.arange(start, min(start + size, self.count)) / self.rate
            before, after, _ = neighbours(time, wanted)
            # Nothing lies between two shots: the earlier one holds until the cut.
            held = self.track.shot[before] != self.track.shot[after]
            shown = np.where(held, time[before], wanted)
            motion = replace(self.loop or self._at(shown), time=wanted)
            if self._placement:
                motion = self._placement.apply(motion)
            if self.options.in_place:
                motion = replace(motion, root=motion.root * [0, 1, 0])
            yield Samples(
                start, motion, nearest_rows(time, shown), tracked[before] & tracked[after]
            )

    def rows(self) -> np.ndarray:
        """[count] the row of the track that is showing in each frame."""
        time = self.track.time
        return nearest_rows(time, time[0] + np.arange(self.count) / self.rate)

    def people(self) -> "list[Excerpt]":
        """This person and the others who go into the same file. All have the same frames."""
        others = [Excerpt(other, self.options) for other in self._others]
        for other in others:
            other._placement = self._placement  # or they would no longer meet
        return [self, *others]

    def clips(self) -> "list[tuple[str, Excerpt]]":
        """The named animations. With `loop`, each clip in which something repeats is a loop."""
        if not self.options.clips:
            return [("Take", self)]
        whole, clips = self._whole, []
        first = int(np.searchsorted(whole.time, self.track.time[0]))
        rows = slice(first, first + len(self.track))
        for number, segment in enumerate(segments(whole.actions[rows], whole.shot[rows]), 1):
            start, end = self.track.time[[segment.first, segment.last]].tolist()
            options = replace(self.options, span=(start, end), fps=self.rate, clips=False)
            try:
                clip = Excerpt(whole, options, self._progress)
            except NoCycleError:
                clip = Excerpt(whole, replace(options, loop=False), self._progress)
            clips.append((f"{segment.action}-{number}" + "-loop" * bool(clip.loop), clip))
        if not clips:
            raise KinemixError("Nobody was seen in that span, so it has no clips.")
        return clips

    def report(self, done: int) -> None:
        if self._progress:
            self._progress(done, self.count)

    def _at(self, times: np.ndarray) -> Motion:
        before, after, _ = neighbours(self.track.time, times)
        return resample(self.track.motion_of(slice(before[0], after[-1] + 1)), times)

    def _closed(self) -> Motion:
        """The track as a loop. It is stretched a little, to last a whole number of frames."""
        start, end = self.track.time[[0, -1]]
        count = round((end - start) * self.rate) + 1
        if count < _LEAST_LOOP:
            raise KinemixError(f"At {self.rate:g} frames a second, the loop has too few frames.")
        return close_loop(self._at(np.linspace(start, end, count)))

    def _forward(self) -> Placement:
        if self.loop:
            return Placement.facing_forward(self.loop, looped=True)
        track = self.track
        first = track.tracked.argmax()
        same = (track.time <= track.time[first] + OPENING) & (track.shot <= track.shot[first])
        return Placement.facing_forward(track.motion_of(slice(first, same.sum())))


def cut(track: Track, start: float, end: float) -> Track:
    """The frames from `start` to `end` seconds, still on the video's clock. Copies nothing."""
    first, stop = np.searchsorted(track.time, [start - CLOCK_ERROR, end + CLOCK_ERROR]).tolist()
    if first == stop:
        raise KinemixError(f"The track has no frames between {start:g} and {end:g} seconds.")
    return sliced(track, slice(first, stop))
