"""Writing MP4: the video with its sound and the skeletons over it, beside the 3D view."""

from collections.abc import Iterator
from contextlib import closing
from fractions import Fraction
from itertools import chain
from pathlib import Path

import av
import cv2
import numpy as np
from av.container import OutputContainer

from kinemix.core import cores
from kinemix.core.body.resample import CLOCK_ERROR
from kinemix.core.formats.authorship import AUTHOR
from kinemix.core.formats.excerpt import Excerpt
from kinemix.core.formats.figure import Figure
from kinemix.core.formats.overlay import draw_overlay
from kinemix.core.formats.scene_picture import ScenePicture, Stroke
from kinemix.core.formats.track_video import open_video
from kinemix.core.scene.status import Status
from kinemix.core.scene.track import Track
from kinemix.core.video.ahead import read_ahead
from kinemix.core.video.recording import Recording
from kinemix.models.rows import chunks

_HEIGHTS = (480, 720)  # pixels; the video's own is kept within these
_WIDEST = 2560  # pixels for the video's half
_BT601 = 6  # FFmpeg's number for the matrix that OpenCV's conversion uses
# The fastest preset at a constant quantiser, which needs no look-ahead. It would leave out
# deblocking, without which flat walls show squares. Keyframes wipe out the figures' trails.
_X264 = {"preset": "ultrafast", "qp": "27", "x264-params": "deblock=0,0:keyint=30"}
_SAMPLE_RATE = 48_000
# Frames whose geometry and sound are made in one go. Each picture empties the processor's caches,
# after which small NumPy calls take several times as long.
_BATCH = 15


def write(excerpt: Excerpt, path: Path) -> None:
    track, rate = excerpt.track, Fraction(excerpt.rate).limit_denominator(1001)
    height = int(np.clip(track.evidence.camera.height, *_HEIGHTS)) // 2 * 2
    video = _Video(track, height) if track.evidence.source.path else None
    # With the index in front, a browser can play the file while it loads.
    with av.open(str(path.absolute()), "w", options={"movflags": "faststart"}) as container:
        container.metadata["encoding_tool"] = AUTHOR  # tells our films from footage
        stream = container.add_stream("libx264", rate, _X264)
        stream.width, stream.height = height + (video.size[0] if video else 0), height
        # With several frames in hand, it encodes on while the next are planned and drawn.
        stream.thread_type, stream.thread_count = "FRAME", min(3 * cores.available(), 12)
        # Players guess another matrix for large pictures unless they are told.
        stream.codec_context.colorspace = _BT601
        blocks = video.recording.sound(track.time[0], _SAMPLE_RATE, "stereo") if video else iter(())
        sound = _Sound(container, blocks, excerpt.count / excerpt.rate)
        planes = np.empty((height * 3 // 2, stream.width), np.uint8)
        for index, picture in enumerate(_pictures(excerpt, video, height)):
            cv2.cvtColor(picture, cv2.COLOR_BGR2YUV_I420, planes)
            container.mux(stream.encode(av.VideoFrame.from_numpy_buffer(planes, "yuv420p")))
            if index % _BATCH == 0:
                excerpt.report(index)
                sound.write_until((index + _BATCH) / excerpt.rate)
        container.mux(stream.encode())
        sound.close()


def _pictures(excerpt: Excerpt, video: "_Video | None", height: int) -> Iterator[np.ndarray]:
    """The frames of the film, each drawn over the last. Without a video there is the 3D view."""
    track, rows = excerpt.track, excerpt.rows()
    canvas = np.empty((height, height + (video.size[0] if video else 0), 3), np.uint8)
    left, right = canvas[:, :-height], canvas[:, -height:]
    plans = _plans(excerpt, rows, ScenePicture(height))
    with closing(read_ahead(video.at(track.time[row]) if video else None for row in rows)) as ahead:
        for row, image, (figures, strokes) in zip(rows, ahead, plans, strict=True):
            for stroke in strokes:
                stroke(right)
            _caption(right, f"{track.time[row]:.2f} s", 0.06)
            if not figures:
                _caption(right, Status(track.evidence.sightings.status[row]).advice, 0.3)
            if video and image is not None:
                cv2.resize(image, video.size, left)
                for figure in figures:
                    hands = figure.poses.hand_pixels[figure.poses.hands_seen]
                    pixels, face = figure.poses.pixels, figure.sighting.face_points[0]
                    draw_overlay(left, pixels, hands=hands, face=face, scale=video.scale)
            yield canvas


def _plans(
    excerpt: Excerpt, rows: np.ndarray, scene: ScenePicture
) -> Iterator[tuple[list[Figure], list[Stroke]]]:
    """Who is seen in each of the track's `rows`, and what draws the 3D view of them."""
    track, tracks = excerpt.track, [each.track for each in excerpt.people()]

    def plan(row: int) -> tuple[list[Figure], list[Stroke]]:
        seen = [each for each in tracks if each.evidence.sightings.status[row] == Status.TRACKED]
        figures = [Figure.at(each, row) for each in seen]
        return figures, scene.plan(float(track.time[row]), int(track.shot[row]), figures)

    for part in chunks(len(rows), _BATCH):
        yield from [plan(row) for row in rows[part].tolist()]


def _caption(picture: np.ndarray, text: str, down: float) -> None:
    side = len(picture)
    corner, font = (side // 30, int(side * down)), cv2.FONT_HERSHEY_SIMPLEX
    cv2.putText(picture, text, corner, font, side / 1250, (215, 210, 205), 1, cv2.LINE_AA)


class _Sound:
    """Writes `seconds` of the stereo `blocks` as the film's sound, if there are any."""

    def __init__(
        self, container: OutputContainer, blocks: Iterator[np.ndarray], seconds: float
    ) -> None:
        first = next(blocks, None)
        self._blocks = iter(()) if first is None else chain([first], blocks)
        self._container, self._written, self._total = container, 0, round(seconds * _SAMPLE_RATE)
        options = {"aac_coder": "fast"}
        self._stream = None if first is None else container.add_stream("aac", _SAMPLE_RATE, options)

    def write_until(self, seconds: float) -> None:
        while self._stream and self._written < min(seconds * _SAMPLE_RATE, self._total):
            if (block := next(self._blocks, None)) is None:
                return
            block = np.ascontiguousarray(block[:, : self._total - self._written])
            frame = av.AudioFrame.from_ndarray(block, "fltp", "stereo")
            frame.sample_rate, frame.pts = _SAMPLE_RATE, self._written
            self._container.mux(self._stream.encode(frame))
            self._written += block.shape[1]

    def close(self) -> None:
        if self._stream:
            self._container.mux(self._stream.encode())


class _Video:
    """A track's video, resized to `height`."""

    def __init__(self, track: Track, height: int) -> None:
        self.recording, camera = open_video(track, Recording), track.evidence.camera
        aspect = camera.width / camera.height
        self.size = int(np.clip(round(height * aspect / 2) * 2, 2, _WIDEST)), height
        self.scale = height / camera.height

    def at(self, time: float) -> np.ndarray:
        return self.recording.at(time + CLOCK_ERROR).image
