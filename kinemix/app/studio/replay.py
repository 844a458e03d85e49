"""A take on screen."""

from dataclasses import replace

import numpy as np

from kinemix import Camera, Frame, Status
from kinemix.app.studio.footage import Pictures
from kinemix.app.studio.loop_preview import LoopPreview
from kinemix.app.studio.moment import HISTORY, History, Moment
from kinemix.app.studio.take import Take, Version
from kinemix.app.studio.tasks import Tasks
from kinemix.toolkit import Figure, Lens, camera_at, segments

_JUMP = 2.0  # seconds between the picture and the playhead that playing does not explain


class Replay:
    """`scene` follows the playhead at once; `picture` follows when its frame has been decoded."""

    def __init__(self, take: Take, tasks: Tasks) -> None:
        self.take, self.playhead, self._tasks = take, take.playhead, tasks
        self.scene: Moment | None = None
        self.picture: Moment | None = None
        self._pictures: Pictures | None = None
        self.further: dict[int, Moment] = {}  # the other views, by number, each with its picture
        self._further_pictures: dict[str, Pictures] = {}
        self._version: Version | None = None
        self._frame: Frame | None = None
        self.seamless = False  # whether to play the best cycle, as it would be exported
        self._loop: LoopPreview | None = None
        self._loop_of: object = None  # the version and span that it was last sought in
        self._waiting_at: float | None = self.playhead.position  # where playing is to go on
        self._was_busy = take.busy

    @property
    def extent(self) -> tuple[float, float]:
        """The times that the timeline covers, with a guess for what is still to be tracked."""
        times, video = self.playhead.times, self.take.video
        expected = video.expected_frames if video and self.playhead.growing else None
        length = (times[-1] - times[0]) * max((expected or 0) / len(times), 1)
        return float(times[0]), float(times[0] + max(length, 1e-3))

    def update(self) -> None:
        take, playhead, version = self.take, self.playhead, self.take.version
        changed, self._version = version is not self._version, version
        if version:
            playhead.times = version.track.time
        playhead.growing = take.preview is not None or version is None
        changed |= self._update_loop()
        self._yield_to_work()
        playhead.tick()
        time = float(playhead.times[playhead.row])
        if changed or self.scene is None or self.scene.time != time:
            self.scene = moment = self._moment(time, None)
            if self._loop and moment and moment.figure:
                figure = self._loop.figure(moment.figure, time, playhead.laps)
                self.scene = replace(moment, figure=figure, others=())
        self._update_further(time, changed)
        if take.video is None:
            self.picture = self.scene
            return
        self._pictures = self._pictures or Pictures(take.video, self._tasks)
        frame = self._pictures.near(time)
        if frame and abs(frame.time - time) > _JUMP and not take.busy:
            self._pictures.sketch_all()  # for the jumps that will follow
        if frame and (changed or frame is not self._frame):
            self._frame, self.picture = frame, self._moment(frame.time, frame.image)

    def history(self) -> History | None:
        if self._version is None:
            return None
        track, (first, last) = self._version.track, self.extent
        start = max(min(self.playhead.position - HISTORY / 2, last - HISTORY), first)
        span = start, min(start + HISTORY, last)
        rows = np.arange(self.playhead.row_at(span[0]), self.playhead.row_at(span[1]) + 1)
        rows = rows[track.evidence.sightings[rows[0] : rows[-1] + 1].tracked]
        return History(track.time[rows], track.poses[rows], span) if len(rows) else None

    def seek_doubt(self, direction: int) -> None:
        """Go to the worst frame of the next (1) or previous (-1) stretch with a doubtful limb."""
        if self._version:
            steps = self._version.overview.worth_a_look(self.playhead.times) - self.playhead.row
            ahead = steps[steps * direction > 0]
            self.playhead.step(int(min(ahead, key=abs, default=0)))

    def select_action(self, frame: int) -> None:
        """Set the in and out points around the action at `frame`, or clear them if they are."""
        playhead, version = self.playhead, self.take.version
        for segment in segments(version.overview.actions, version.track.shot) if version else ():
            if segment.first <= frame <= segment.last:
                span = tuple(playhead.times[[segment.first, segment.last]].tolist())
                playhead.first, playhead.last = (None, None) if playhead.span == span else span

    def close(self) -> None:
        self.playhead.playing, self.playhead.cycle = False, None
        for pictures in filter(None, [self._pictures, *self._further_pictures.values()]):
            pictures.close()

    def _yield_to_work(self) -> None:
        """Playing would slow tracking and writing. It waits, unless the user takes over."""
        playhead, busy = self.playhead, self.take.busy
        if busy and not self._was_busy and playhead.playing:
            playhead.playing, self._waiting_at = False, playhead.position
        self._was_busy = busy
        if playhead.playing or playhead.position != self._waiting_at:
            self._waiting_at = None
        elif self.take.ready and not busy:
            self._waiting_at = None
            playhead.toggle()

    def _update_further(self, time: float, changed: bool) -> None:
        views = self._version.track.evidence.views[1:] if self._version else ()
        before, self.further = self.further, {}
        for number, view in enumerate(views, 1):
            path, own = view.evidence.source.path, view.evidence.sightings.time
            frame = None
            if (video := self.take.further.get(path)) and own[0] <= time - view.offset <= own[-1]:
                if path not in self._further_pictures:
                    self._further_pictures[path] = Pictures(video, self._tasks)
                frame = self._further_pictures[path].near(time - view.offset)
            shown, image = (frame.time + view.offset, frame.image) if frame else (time, None)
            old = before.get(number)
            same = old and not changed and old.image is image and old.time == shown
            if moment := old if same else self._moment(shown, image):
                self.further[number] = moment

    def _update_loop(self) -> bool:
        """Seek the loop anew if the version or span has changed. Says if it came or went."""
        version, span = self.take.version, self.playhead.span
        wanted = (version, span) if self.seamless and self.take.ready else None
        if wanted != self._loop_of:
            self._loop_of, self._loop = wanted, None

            def found(loop: LoopPreview) -> None:
                if self._loop_of is wanted:
                    self._loop = loop

            def ended() -> None:
                if self._loop_of is wanted and not self._loop:  # the task has said why
                    self.seamless = False

            if wanted and version:
                work = lambda _: LoopPreview(version.track, span)  # noqa: E731
                self._tasks.start("Finding the loop", work, found, ended)
        before, self.playhead.cycle = self.playhead.cycle, self._loop.bounds if self._loop else None
        return before != self.playhead.cycle

    def _moment(self, time: float, image: np.ndarray | None) -> Moment | None:
        if self._version is None:
            video = self.take.video
            return Moment(time, Camera.usual(video.width, video.height), image) if video else None
        version, row = self._version, self.playhead.row_at(time)
        figures = {
            person: Figure.at(track, row, person + 1)
            for person, track in enumerate(version.scene.tracks)
            if track.evidence.sightings.status[row] == Status.TRACKED
        }
        evidence, figure = version.track.evidence, figures.pop(version.person, None)
        if figure:
            figure = replace(figure, mask=version.masks.at(version.track.time[row]))
        status = Status(evidence.sightings.status[row])
        placed = (camera_at(version.track, row, view) for view in range(len(evidence.views)))
        cameras = tuple(Lens(eye, axes, lens.focal, lens.centre) for lens, axes, eye in placed)
        others = tuple(figures.values())
        return Moment(time, evidence.camera, image, figure, status, others=others, cameras=cameras)
