"""The descriptor of 2D landmarks: where they are now, and where they were and will be."""

import numpy as np
from numba import njit

from kinemix.core.camera import ray_frame

# The landmarks that are described, in the network's numbering. Each left precedes its right.
NOSE, EYES, EARS = [0], [2, 5], [7, 8]
SHOULDERS, ELBOWS, WRISTS = [11, 12], [13, 14], [15, 16]
LITTLE_FINGERS, INDEX_FINGERS = [17, 18], [19, 20]
HIPS, KNEES, ANKLES, HEELS, TOES = [23, 24], [25, 26], [27, 28], [29, 30], [31, 32]
LIMBS = NOSE + SHOULDERS + ELBOWS + WRISTS + HIPS + KNEES + ANKLES
DETAILS = EYES + EARS + LITTLE_FINGERS + INDEX_FINGERS + HEELS + TOES
USED = np.array(LIMBS + DETAILS)
# Each point is also given relative to a neighbour, since small parts show the way they face.
_NEIGHBOURS = [7, 12, 23, *SHOULDERS, *ELBOWS, 24, 12, *HIPS, *KNEES]
_NEIGHBOURS += NOSE * 4 + WRISTS * 2 + ANKLES * 2
_NEIGHBOUR = np.array([list(USED).index(point) for point in _NEIGHBOURS])

# Seconds from the described frame. Live, the future is left blank.
MOMENTS = np.array([0, -0.07, -0.17, -0.33, -0.6, -1.2, 0.07, 0.17, 0.33, 0.6, 1.2])
_LIMB_COUNT, _FRAMING_COUNT = len(LIMBS), len(LIMBS + EYES + EARS)
# Models of version 1 read this many entries. The network's confidence comes after them.
FIRST_SIZE = 6 * len(USED) + (len(MOMENTS) - 1) * (2 * _LIMB_COUNT + 3) + 3
SIZE = FIRST_SIZE + 1 + len(USED) + 2 * _LIMB_COUNT

VISIBILITY, CONFIDENCE = 2, 4  # a landmark's channels, after x and y
_GUESSED, _SEEN = 0.15, 0.3  # the visibilities between which a landmark fades in
_USUAL_CONFIDENCE = 0.8
# Gains that give all kinds of entry about the spread of a position.
_FLAG_GAIN, _VISIBILITY_GAIN, _CONFIDENCE_GAIN = 0.3, 0.2, 0.5
_LIMB_GAIN, _DETAIL_GAIN, _CHANGE_GAIN, _SIZE_GAIN = 2.0, 4.0, 2.0, 0.5
_LEAST_COSINE = 0.1  # of a ray with the window's; keeps points that are far to the side finite


def describe(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Descriptors [N, SIZE] and normalised windows [N, 3].

    `points` [N, MOMENTS, USED, 5] holds normalised x and y, visibility, the network's depth, which
    is not used, and its confidence. That is 0 where it is unknown, and so it is with 3 channels.
    """
    seen = presence(points[..., VISIBILITY])
    confidence = points[:, 0, :, CONFIDENCE:][..., :1].sum(-1)
    window = _windows(points, seen)
    frames = ray_frame(window[:, :2])
    return _describe(points, seen, confidence, window, frames, _NEIGHBOUR), window


def presence(visibility: np.ndarray) -> np.ndarray:
    """How much landmarks count: mere guesses fade out, so that none pops in or out."""
    return ((visibility - _GUESSED) / (_SEEN - _GUESSED)).clip(0, 1)


@njit(cache=True, fastmath=True, nogil=True)
def _windows(points: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """The centre and four times the spread [N, 3] of the present moment's points."""
    windows = np.empty((len(points), 3), points.dtype)
    for n in range(len(points)):
        # Eyes and ears frame a face that is seen without its shoulders.
        headless = 1 - max(seen[n, 0, 1], seen[n, 0, 2])
        total = x = y = square = 0.0
        for j in range(_FRAMING_COUNT):
            weight = seen[n, 0, j] * (1 if j < _LIMB_COUNT else headless) + 1e-6
            across, down = float(points[n, 0, j, 0]), float(points[n, 0, j, 1])
            total, x, y = total + weight, x + weight * across, y + weight * down
            square += weight * (across**2 + down**2)
        x, y = x / total, y / total
        windows[n, 0], windows[n, 1] = x, y
        windows[n, 2] = 4 * np.sqrt(max(square / total - x * x - y * y, 0)) + 1e-3
    return windows


@njit(cache=True, fastmath=True, nogil=True)
def _describe(
    points: np.ndarray,
    present: np.ndarray,
    confidence: np.ndarray,
    window: np.ndarray,
    frames: np.ndarray,
    neighbour: np.ndarray,
) -> np.ndarray:
    count, moments, size = points.shape[:3]
    out = np.zeros((count, SIZE), np.float32)
    flat = np.empty((moments, size, 2), np.float32)
    for n in range(count):
        # Seen along the window's own ray, a person looks the same anywhere in the picture.
        turn, seen, row = frames[n], present[n], out[n]
        for t in range(moments):
            for j in range(size if t == 0 else _LIMB_COUNT):
                x, y = points[n, t, j, 0], points[n, t, j, 1]
                depth = max(turn[0, 2] * x + turn[1, 2] * y + turn[2, 2], _LEAST_COSINE)
                depth *= window[n, 2]
                for a in range(2):
                    flat[t, j, a] = (turn[0, a] * x + turn[1, a] * y + turn[2, a]) / depth
        for j in range(size):
            other = neighbour[j]
            row[6 * j] = _FLAG_GAIN * seen[0, j]
            row[6 * j + 5] = _VISIBILITY_GAIN * seen[0, j] * points[n, 0, j, VISIBILITY]
            for a in range(2):
                row[6 * j + 1 + a] = flat[0, j, a] * seen[0, j]
                bone = (flat[0, j, a] - flat[0, other, a]) * seen[0, j] * seen[0, other]
                row[6 * j + 3 + a] = bone * (_LIMB_GAIN if j < _LIMB_COUNT else _DETAIL_GAIN)
        at = 6 * size
        for t in range(1, moments):
            # The whole body's shift goes apart from the limbs', since a moving camera spoils it.
            total = 1e-6
            for j in range(_LIMB_COUNT):
                total += seen[0, j] * seen[t, j]
            row[at] = _FLAG_GAIN * min(total, 1.0)
            for a in range(2):
                shift = 0.0
                for j in range(_LIMB_COUNT):
                    shift += seen[0, j] * seen[t, j] * (flat[t, j, a] - flat[0, j, a]) / total
                row[at + 1 + a] = shift / (1 + abs(shift))
                for j in range(_LIMB_COUNT):
                    # A point that is hidden now is given whole, which carries it through.
                    change = flat[t, j, a] - shift - seen[0, j] * flat[0, j, a]
                    row[at + 3 + 2 * j + a] = _CHANGE_GAIN * seen[t, j] * change / (1 + abs(change))
            at += 3 + 2 * _LIMB_COUNT
        row[at], row[at + 1] = window[n, 0], window[n, 1]
        row[at + 2] = _SIZE_GAIN * np.log(window[n, 2])
        for j in range(size):
            if confidence[n, j] > 0:
                lack = (_USUAL_CONFIDENCE - confidence[n, j]) * seen[0, j]
                row[FIRST_SIZE], row[FIRST_SIZE + 1 + j] = _FLAG_GAIN, _CONFIDENCE_GAIN * lack
                # With this product, one linear layer can discount a bone that is in doubt.
                for a in range(2 if j < _LIMB_COUNT else 0):
                    row[FIRST_SIZE + 1 + size + 2 * j + a] = 2 * lack * row[6 * j + 3 + a]
    return out
