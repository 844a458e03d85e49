"""Writing MP4: the video with the skeleton over it, beside the 3D view."""

from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np

from kinemix.core.body.resample import CLOCK_ERROR, native_rate
from kinemix.core.errors import KinemixError
from kinemix.core.formats.excerpt import Excerpt
from kinemix.core.formats.overlay import draw_overlay
from kinemix.core.formats.scene_picture import ScenePicture
from kinemix.core.formats.video_paths import is_recording
from kinemix.core.scene.status import Status
from kinemix.core.scene.track import Track
from kinemix.core.video.recording import Recording

_HEIGHTS = (480, 720)  # pixels; the video's own is kept within these
_WIDEST = 2560  # pixels for the video's half
_SHORTFALL = 1.0  # seconds by which a video may end before its track
_BT601 = 6  # FFmpeg's number for the matrix that OpenCV's conversion uses


def write(excerpt: Excerpt, path: Path) -> None:
    height = int(np.clip(excerpt.track.evidence.camera.height, *_HEIGHTS)) // 2 * 2
    rate = Fraction(excerpt.rate).limit_denominator(1001)
    # With the index in front, a browser can play the file while it loads.
    with av.open(str(path.absolute()), "w", options={"movflags": "faststart"}) as container:
        stream = container.add_stream("libx264", rate, {"preset": "superfast", "crf": "23"})
        stream.thread_type = "FRAME"  # so that it encodes while the next pictures are drawn
        for index, picture in enumerate(_pictures(excerpt, height)):
            if index == 0:
                stream.height, stream.width = picture.shape[:2]
                # Players guess another matrix for large pictures unless they are told.
                stream.codec_context.colorspace = _BT601
            planes = np.asarray(cv2.cvtColor(picture, cv2.COLOR_BGR2YUV_I420), np.uint8)
            container.mux(stream.encode(av.VideoFrame.from_numpy_buffer(planes, "yuv420p")))
        container.mux(stream.encode())


def _pictures(excerpt: Excerpt, height: int) -> Iterator[np.ndarray]:
    """The frames of the film. A take that kept no video has the 3D view alone."""
    track = excerpt.track
    video = _Video(track, height) if track.evidence.source.path else None
    scene = ScenePicture(track.skeleton, height, track.poses.view[track.tracked.argmax(), :, 2])
    for samples in excerpt:
        for index, row in enumerate(samples.rows):
            excerpt.report(samples.start + index)
            time, poses = float(track.time[row]), track.poses[row]
            status = Status(track.evidence.sightings.status[row])
            tracked = status == Status.TRACKED
            picture = scene.draw(time, poses, tracked)
            _caption(picture, f"{time:.2f} s", 0.06)
            _caption(picture, status.advice, 0.3)
            if video:
                pixels = poses.pixels * video.scale if tracked else None
                picture = np.hstack([draw_overlay(video.at(time), pixels), picture])
            yield picture


def _caption(picture: np.ndarray, text: str, down: float) -> None:
    side = len(picture)
    corner, font = (side // 30, int(side * down)), cv2.FONT_HERSHEY_SIMPLEX
    cv2.putText(picture, text, corner, font, side / 1250, (215, 210, 205), 1, cv2.LINE_AA)


class _Video:
    """A track's video, resized to `height`."""

    def __init__(self, track: Track, height: int) -> None:
        self._source, camera = track.evidence.source.path, track.evidence.camera
        if not is_recording(self._source):
            raise KinemixError(
                f"The track's video is no longer at {self._source}; "
                "put it back, or in the track's folder."
            )
        self._recording = Recording.of(track.evidence.source, native_rate(track.time))
        aspect = camera.width / camera.height
        if not np.isclose(self._recording.width / self._recording.height, aspect, rtol=0.02):
            raise KinemixError(f"{self._source} is not this track's video: its shape differs.")
        self._size = int(np.clip(round(height * aspect / 2) * 2, 2, _WIDEST)), height
        self.scale = np.divide(self._size, (camera.width, camera.height))

    def at(self, time: float) -> np.ndarray:
        frame = self._recording.at(time + CLOCK_ERROR)
        if time > frame.time + _SHORTFALL:
            raise KinemixError(f"{self._source} is not this track's video: it ends too soon.")
        return cv2.resize(frame.image, self._size, interpolation=cv2.INTER_AREA)
