"""Decoding a character's textures, at a size that suits a preview."""

from collections.abc import Iterable
from contextlib import suppress

import av
import numpy as np

MAX_PIXELS = 8192**2  # in one image
MAX_TOTAL = 4 * MAX_PIXELS
_SIDE = 1024  # pixels at most, once decoded
_SMALLEST_COST = 512**2  # pixels; so that many small images do not take long either


def decode_textures(images: Iterable[bytes]) -> dict[bytes, np.ndarray]:
    """RGBA pixels [h, w, 4] for each PNG or JPEG file that is intact and within the limits."""
    decoded, room = {}, MAX_TOTAL
    for image in dict.fromkeys(filter(None, images)):
        if room < _SMALLEST_COST:
            break
        codec = av.CodecContext.create("png" if image.startswith(b"\x89PNG") else "mjpeg", "r")
        codec.options = {"max_pixels": str(min(room, MAX_PIXELS))}
        with suppress(av.FFmpegError):
            for frame in [*codec.decode(av.Packet(image)), *codec.decode(None)][:1]:
                size = min(frame.width, _SIDE), min(frame.height, _SIDE)
                small = frame.reformat(*size, "rgba", interpolation="AREA")
                decoded[image] = np.ascontiguousarray(small.to_ndarray())
        room -= max(codec.width * codec.height, _SMALLEST_COST)
    return decoded
