"""Decoding a video file, with true timestamps and without work that nobody needs.

This is PyAV and not OpenCV, which garbles interlaced video and cannot pass over frames.
"""

import heapq
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from kinemix.core import cores
from kinemix.core.errors import KinemixError
from kinemix.core.video.frame import Decoded, Sparse
from kinemix.core.video.picture import Developer, defer_luma
from kinemix.core.video.sizes import MAX_SIDE, check_size
from kinemix.core.video.sound import decode_sound

_MAX_SPARSE_GAP = 0.11  # seconds; a video that leaves wider gaps is decoded in full from there on
_MAX_PAUSE = 600.0  # seconds; a longer step between frames is a broken clock
_SHORTFALL = 0.3  # seconds; a video that ends this much sooner than it claims was cut short

_Stamped = tuple[float, av.VideoFrame | None]  # seconds on the file's own clock


class VideoFile:
    def __init__(self, path: Path) -> None:
        self.path, self.warning = path, ""
        self._damage: float | None = None  # when the first fault was met, on the file's clock
        unreadable = KinemixError(f"{path} is not a video that kinemix can read.")
        with self._open() as container:
            # FFmpeg takes any text file for an animated terminal session.
            if not container.streams.video or container.format.name == "tty":
                raise unreadable
            stream = container.streams.video[0]
            aspect = float(stream.sample_aspect_ratio or 1)
            if stream.codec_context is None or not 0.1 < aspect < 10:
                raise unreadable
            check_size(path, stream.width * max(aspect, 1), stream.height / min(aspect, 1))
            self._tick = float(stream.time_base or 1)
            self._period = 1 / float(stream.guessed_rate or stream.average_rate or 30)
            self._duration = _claimed_duration(container, self._tick)
            self._bare = stream.start_time is None  # a stream with no container has no clock
            # AVI stamps frames in the order of decoding, which is not the order of showing.
            self._shuffled = self._bare or container.format.name == "avi"
            opening = list(islice(self._decode(container, self._packets(container)), 2))
            if len(opening) < 2 or (first := opening[0][1]) is None:
                raise unreadable
            self._origin = opening[0][0]
            self._developer = Developer(first, aspect, dithered=container.format.name == "gif")
            self.capture_rate = _capture_rate(container.metadata)
        self.rate = 1 / self._period
        self.width, self.height = self._developer.width, self._developer.height
        self.scale = self._developer.scale
        self.expected_frames = round(self._duration / self._period) or None

    def scan(
        self, start: float = 0.0, sparse: Sparse = False, rough: bool = False
    ) -> Iterator[Decoded]:
        """The frames from about `start` on. See `Recording.latents` for the rest."""
        with self._open() as container:
            stream = container.streams.video[0]
            if rough:
                stream.codec_context.options = {"skip_loop_filter": "bidir"}
            seeking = start > 0 and not self._bare
            if seeking:
                container.seek(int((self._origin + start) / self._tick), stream=stream)
            origin, time, end, self._damage = self._origin, None, 0.0, None
            for stamp, frame in self._decode(container, self._packets(container), sparse):
                if time is not None and not 0 < stamp - origin - time < _MAX_PAUSE:
                    origin = stamp - time - self._period  # joined files restart their clocks
                time = stamp - origin
                end = time + max(self._period, frame.duration * self._tick if frame else 0)
                yield self._offer(time, frame)
        if end < self._duration - _SHORTFALL:
            self.warning = f"{self.path} is cut short at {end:.1f} s of {self._duration:.1f} s."
        elif self._damage is not None:
            self.warning = f"{self.path} is damaged at {max(self._damage - origin, 0):.1f} s."

    def spread(self, count: int) -> Iterator[Decoded]:
        """Up to `count` frames from all over, chosen close behind keyframes to save decoding."""
        with self._open() as container:
            index = np.array([(p.pts, p.is_keyframe) for p in self._packets(container)])
        shown = np.sort(index[:, 0]) * self._tick
        keys = np.union1d(0, np.flatnonzero(index[:, 1]))
        even = np.linspace(np.searchsorted(shown, self._origin), len(shown) - 1, count, dtype=int)
        key = keys[np.searchsorted(keys, even, "right") - 1]
        rank = np.arange(count) - np.searchsorted(key, key)  # among those behind the same key
        picks = np.minimum(even, np.maximum(key, even[0]) + rank * round(1 / self._period))
        needed = np.zeros(len(shown), bool)
        reordering = 8 if self._shuffled else 0  # frames that may be shown before the pick
        for first, last in zip(key, picks + reordering, strict=True):
            needed[first : last + 1] = True
        taken = 0
        with self._open() as container:
            packets = (p for p, need in zip(self._packets(container), needed, strict=False) if need)
            for stamp, frame in self._decode(container, packets, sparse=True):
                if frame and (reached := np.searchsorted(shown[picks], stamp, "right")) > taken:
                    taken = int(reached)
                    yield self._offer(stamp - self._origin, frame)

    def sound(self, start: float, rate: int, layout: str) -> Iterator[np.ndarray]:
        with self._open() as container:
            yield from decode_sound(container, self._origin + start, rate, layout)

    def count(self, most: int) -> int:
        """The number of frames, up to `most`."""
        with self._open() as container:
            return sum(1 for _ in islice(self._packets(container), most))

    def _offer(self, time: float, frame: av.VideoFrame | None) -> Decoded:
        if frame is None:
            return Decoded(time, None, None)
        develop = self._developer.defer(frame)
        return Decoded(time, develop, defer_luma(frame, develop))

    @contextmanager
    def _open(self) -> Iterator[InputContainer]:
        try:
            # An absolute path cannot be taken for a protocol.
            with av.open(
                str(self.path.absolute()),
                options={"max_pixels": str(MAX_SIDE**2)},
                metadata_errors="replace",
            ) as container:
                yield container
        except PermissionError as error:
            raise KinemixError(f"Cannot read {self.path}: {error.strerror}.") from error
        except av.FFmpegError as error:
            raise KinemixError(f"{self.path} is not a video that kinemix can read.") from error

    def _packets(self, container: InputContainer) -> Iterator[av.Packet]:
        """The video's packets, each with a `pts`, up to the end or to what cannot be read."""
        pts = None
        try:
            for packet in container.demux(video=0):
                if packet.size:
                    stamp = None if self._bare else packet.dts if self._shuffled else packet.pts
                    guess = 0 if pts is None else pts + round(self._period / self._tick)
                    packet.pts = pts = guess if stamp is None else stamp
                    yield packet
        except av.FFmpegError:
            self._damage = (pts or 0) * self._tick

    def _decode(
        self, container: InputContainer, packets: Iterable[av.Packet], sparse: Sparse = False
    ) -> Iterator[_Stamped]:
        """Frames in the order of showing. Those passed over are None; damaged ones are left out."""
        codec = container.streams.video[0].codec_context
        codec.thread_type, codec.thread_count = "AUTO", min(cores.available(), 4)
        sparse = skipping = not self._shuffled and sparse
        pending: list[int] = []  # a heap of the stamps that went in and have not come out
        last = None
        for packet in chain(packets, [None]):
            now = skipping() if callable(skipping) else skipping
            codec.skip_frame = "NONREF" if now else "DEFAULT"
            if packet is not None and not packet.is_discard:
                heapq.heappush(pending, packet.pts or 0)
            try:
                frames = codec.decode(packet)
            except av.FFmpegError:
                self._damage = self._damage or (last or 0) * self._tick
                continue
            for frame in frames:
                pts = min(pending, default=0) if self._shuffled or frame.pts is None else frame.pts
                passed = []
                while pending and pending[0] <= pts:
                    passed.append(heapq.heappop(pending))
                if sparse and last is not None:
                    yield from ((p * self._tick, None) for p in passed if last < p < pts)
                    if len(passed) > 1 and (pts - last) * self._tick > _MAX_SPARSE_GAP:
                        skipping = False
                last = pts
                yield pts * self._tick, frame
        if sparse and last is not None and self._damage is None:
            yield from ((pts * self._tick, None) for pts in sorted(pending) if pts > last)


def _capture_rate(tags: dict[str, str]) -> float | None:
    """The sensor's frames a second, as Android notes them. An iPhone's original keeps real time."""
    number = re.fullmatch(r"\d{1,5}(\.\d*)?", tags.get("com.android.capture.fps", ""))
    return float(number[0]) if number else None


def _claimed_duration(container: InputContainer, tick: float) -> float:
    """How long the header says the picture lasts, or 0. The sound may last longer."""
    stream = container.streams.video[0]
    if stream.duration:
        return stream.duration * tick
    if clock := re.fullmatch(r"(\d+):(\d+):(\d+\.?\d*)", stream.metadata.get("DURATION", "")):
        hours, minutes, seconds = map(float, clock.groups())
        return 3600 * hours + 60 * minutes + seconds - (stream.start_time or 0) * tick
    return (container.duration or 0) / av.time_base if len(container.streams) == 1 else 0.0
