"""Landmarks at any moment, from those that were measured."""

import numpy as np
from numba import njit

from kinemix.core.camera import Camera
from kinemix.core.descriptors import landmarks
from kinemix.models.mixture import LONGEST_GAP


def describe_at(
    times: np.ndarray, points: np.ndarray, wanted: np.ndarray, camera: Camera
) -> tuple[np.ndarray, np.ndarray]:
    """Descriptors [N, D] and windows [N, 3] in pixels at the times `wanted` [N].

    `points` [K, 33, 3 or more] are the landmarks measured at the increasing `times` [K].
    """
    moments = (wanted[:, None] + landmarks.MOMENTS).ravel()
    sampled = interpolate(times, np.ascontiguousarray(points[:, landmarks.USED, :5]), moments)
    sampled[..., :2] = camera.normalise(sampled[..., :2])
    descriptors, window = landmarks.describe(sampled.reshape(len(wanted), -1, *sampled.shape[1:]))
    return descriptors, window * camera.focal + [*camera.centre, 0]


@njit(cache=True, nogil=True)
def interpolate(times: np.ndarray, points: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Points [K, L, C] at the times `wanted`: a cubic through x and y, a line through the rest.

    Outside the measured times, and in gaps, the visibility is 0.
    """
    out = np.zeros((len(wanted), points.shape[1], points.shape[2]), np.float32)
    last = len(times) - 1
    for n, time in enumerate(wanted):
        a, high = -1, last + 1
        while high - a > 1:
            middle = (a + high) // 2
            a, high = (middle, high) if times[middle] <= time + 1e-9 else (a, middle)
        b = a if a < 0 or time - times[a] < 1e-9 else a + 1
        if a < 0 or b > last or times[b] - times[a] > LONGEST_GAP:
            continue
        span = times[b] - times[a] + 1e-12
        before = a - 1 if a > 0 and times[a] - times[a - 1] <= LONGEST_GAP else a
        after = b + 1 if b < last and times[b + 1] - times[b] <= LONGEST_GAP else b
        left, right = times[a] - times[before], times[after] - times[b]
        u = 0.0 if a == b else (time - times[a]) / span
        for j in range(points.shape[1]):
            for k in range(2, points.shape[2]):
                out[n, j, k] = (1 - u) * points[a, j, k] + u * points[b, j, k]
            for k in range(2):
                step = points[b, j, k] - points[a, j, k]
                # How each end's tangent departs from the chord, by the parabola through three
                # points. A very close neighbour would only amplify noise.
                start = end = 0.0
                if before < a:
                    slope = (points[a, j, k] - points[before, j, k]) * span / left
                    start = (slope - step) * min(span, 2 * left) / (left + span)
                if after > b:
                    slope = (points[after, j, k] - points[b, j, k]) * span / right
                    end = (slope - step) * min(span, 2 * right) / (right + span)
                bow = u * (1 - u) * ((1 - u) * start - u * end)
                out[n, j, k] = points[a, j, k] + u * step + bow
    return out
