"""From a decoder's frame to an upright 8-bit picture with square pixels."""

import threading
from collections.abc import Callable
from fractions import Fraction
from functools import partial

import av
import cv2
import numpy as np
from av.filter import Graph
from av.video.reformatter import ColorTrc

from kinemix.core.video.sizes import working_scale

# BT.2020 to BT.709 primaries (ITU-R BT.2407), in BGR order.
_NARROW_GAMUT = np.array(
    [[1.1187, -0.1006, -0.0182], [-0.0083, 1.1329, -0.1246], [-0.0728, -0.5876, 1.6605]]
)


class Developer:
    """Converts one video's frames, all to the size and orientation of `first`."""

    def __init__(self, first: av.VideoFrame, pixel_aspect: float, dithered: bool) -> None:
        self._dithered = dithered
        self._converters: dict[tuple[object, ...], Graph] = {}
        self._small: av.VideoFrame | None = None
        self._lock = threading.RLock()
        wider, taller = max(pixel_aspect, 1), max(1 / pixel_aspect, 1)
        width, height = first.width * wider, first.height * taller
        self.scale = working_scale(width, height)
        self._size = max(round(width * self.scale), 1), max(round(height * self.scale), 1)
        self._tones = _tone_curve(first.color_trc)
        # The display matrix takes (x, y) to (ax + cy, bx + dy): quarter turns and mirrors.
        matrix = first.side_data.get("DISPLAYMATRIX")
        a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5] if matrix else (1, 0, 0, 0, 1)
        self._transposed = abs(b) > abs(a)
        across, down = (c < 0, b < 0) if self._transposed else (a < 0, d < 0)
        self._flip = -1 if across and down else 1 if across else 0 if down else None
        self.width, self.height = self._size[::-1] if self._transposed else self._size

    def defer(self, frame: av.VideoFrame) -> Callable[[], np.ndarray]:
        """A call that gives the frame's picture [height, width, 3], uint8 BGR."""
        # Large frames shrink at once, since callers keep a second's worth of them.
        if self.scale < 1 and frame.format.is_planar and len(frame.planes) == 3:
            return partial(self._develop_planes, *self._shrink(frame))
        return partial(self._develop, frame)

    def _shrink(self, frame: av.VideoFrame) -> tuple[av.VideoFrame, list[np.ndarray]]:
        """A reusable small frame, and planes for it. OpenCV resizes far faster than FFmpeg."""
        if self._small is None or self._small.format.name != frame.format.name:
            self._small = av.VideoFrame(*self._size, frame.format.name)
            self._small.colorspace, self._small.color_range = frame.colorspace, frame.color_range
        pairs = zip(_planes(frame), _planes(self._small), strict=True)
        return self._small, [cv2.resize(source, target.shape[::-1]) for source, target in pairs]

    def _develop_planes(self, frame: av.VideoFrame, planes: list[np.ndarray]) -> np.ndarray:
        with self._lock:
            for target, plane in zip(_planes(frame), planes, strict=True):
                target[:] = plane
            return self._develop(frame)

    def _develop(self, frame: av.VideoFrame) -> np.ndarray:
        with self._lock:
            kind = frame.width, frame.height, frame.format.name
            if kind not in self._converters:
                self._converters = {kind: _converter(frame)}
            self._converters[kind].vpush(frame)
            image: np.ndarray = self._converters[kind].vpull().to_ndarray()
        if frame.interlaced_frame:  # its two fields show different moments
            image = image[::2]
        if self._dithered:  # in a shadow the pattern changes, which would pass for a new colour
            image = cv2.GaussianBlur(image, (3, 3), 0)
        if image.shape[1::-1] != self._size:
            image = cv2.resize(image, self._size)
        if self._tones is not None:
            # Mixing encoded values is not exact, but is close, and stays in 8 bits.
            image = cv2.transform(cv2.LUT(image, self._tones), _NARROW_GAMUT)
        if self._transposed:
            image = cv2.transpose(image)
        if self._flip is not None:
            image = cv2.flip(image, self._flip)
        return np.ascontiguousarray(image)


def defer_luma(frame: av.VideoFrame, develop: Callable[[], np.ndarray]) -> Callable[[], np.ndarray]:
    """A call that gives the frame's 8-bit brightness [h, w], without converting where it can."""
    if frame.format.is_planar and not frame.format.is_rgb:
        excess = frame.format.components[0].bits - 8
        return lambda: _planes(frame)[0][::4, ::4] >> excess if excess else _planes(frame)[0]
    return lambda: cv2.cvtColor(develop(), cv2.COLOR_BGR2GRAY)


def _converter(like: av.VideoFrame) -> Graph:
    """A filter graph to BGR. Unlike `reformat` it pools its pictures.

    Fresh aligned ones fragment glibc's heap, which then grows by a picture per call.
    """
    graph = Graph()
    graph.threads = 1
    source = graph.add_buffer(
        width=like.width, height=like.height, format=like.format, time_base=Fraction(1)
    )
    graph.link_nodes(source, graph.add("format", "bgr24"), graph.add("buffersink")).configure()
    return graph


def _planes(frame: av.VideoFrame) -> list[np.ndarray]:
    """Views of a planar frame's memory."""
    kind = np.dtype("u1" if frame.format.components[0].bits <= 8 else "u2")
    return [
        np.frombuffer(memoryview(plane), kind).reshape(plane.height, -1)[:, : plane.width]
        for plane in frame.planes
    ]


def _tone_curve(transfer: int) -> np.ndarray | None:
    """A table [256] from HDR codes (ITU-R BT.2100) to ordinary ones, or None if not HDR."""
    code = np.linspace(0, 1, 256)
    if transfer == ColorTrc.ARIB_STD_B67:  # HLG
        scene = np.where(code < 0.5, code**2 / 3, (np.exp((code - 0.5599) / 0.1788) + 0.2847) / 12)
        nits = 1000 * scene**1.2
    elif transfer == ColorTrc.SMPTE2084:  # PQ
        root = code ** (1 / 78.84375)
        nits = 10_000 * (np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)) ** 6.2774
    else:
        return None
    light = nits / 203  # of diffuse white
    light /= (1 + light**4) ** 0.25  # highlights roll off instead of clipping
    return np.round(255 * light ** (1 / 2.4)).astype(np.uint8)
