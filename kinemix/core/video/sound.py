"""A video's sound."""

from collections.abc import Iterator
from itertools import chain

import av
import numpy as np
from av.container import InputContainer

_BLOCK = 1 << 14  # samples of silence at a time
_JITTER = 0.03  # seconds by which a packet's stamp may be off without a gap in the sound


def decode_sound(
    container: InputContainer, start: float, rate: int, layout: str
) -> Iterator[np.ndarray]:
    """Blocks [channels, n] of float32 from `start` seconds on the file's clock, with no gaps.

    There are none if the file has no sound that can be read. Damage ends them.
    """
    if not container.streams.audio or container.streams.audio[0].codec_context is None:
        return
    resampler, given = av.AudioResampler("fltp", layout, rate), 0
    try:
        if start > 1:
            container.seek(int((start - 1) * av.time_base))
        for decoded in chain(container.decode(audio=0), [None]):
            for frame in resampler.resample(decoded):
                block = frame.to_ndarray()
                late = 0 if frame.time is None else round((frame.time - start) * rate) - given
                late *= not given or abs(late) > _JITTER * rate
                for done in range(0, late, _BLOCK):
                    yield np.zeros((len(block), min(late - done, _BLOCK)), np.float32)
                block = block[:, max(-late, 0) :]
                given += max(late, 0) + block.shape[1]
                if block.size:
                    yield block
    except (av.FFmpegError, ValueError):  # the latter where its format changes on the way
        return
