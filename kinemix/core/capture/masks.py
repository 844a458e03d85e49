"""Keeping the silhouette cue's masks, to show them in replay."""

import zlib

import numpy as np

from kinemix.core.cues.base import Observation


class Masks:
    """The cue's masks by time, packed to about a kilobyte each. Tracks do not store them."""

    def __init__(self) -> None:
        self._packed: dict[int, tuple[tuple[int, ...], bytes]] = {}

    def __len__(self) -> int:
        return len(self._packed)

    def keep(self, time: float, observation: Observation) -> None:
        """Add one person's mask to those of the others at that time."""
        if (mask := observation.mask) is not None:
            others = self.at(time)
            mask = mask if others is None else mask | others
            self._packed[round(time * 1e4)] = mask.shape, zlib.compress(np.packbits(mask).data, 1)

    def at(self, time: float) -> np.ndarray | None:
        if (entry := self._packed.get(round(time * 1e4))) is None:
            return None
        shape, data = entry
        bits = np.unpackbits(np.frombuffer(zlib.decompress(data), np.uint8))
        return bits[: shape[0] * shape[1]].reshape(shape)
