"""Finding hard cuts, where the whole picture changes from one frame to the next.

A change of light, a jolt of the camera, a caption and a flash are not cuts.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

import cv2
import numpy as np

from kinemix.core.video.frame import Decoded, Latent

_SIDE = 48  # pixels of a thumbnail, each way; small enough for a moving limb not to count
_CHANGED = 0.3  # standard deviations of the picture by which a pixel must change
_LEAST_AREA = 0.25  # of the picture that changes at a cut; a person or a caption covers less
_LEAST_NOVELTY = 0.55  # one minus the correlation of the edges; light leaves edges in place
_PROMINENCE = 1.5  # times the novelty of the steps around; in a whip pan all steps are alike
_NOISE = 2.0  # grey levels; keeps a blank picture from being stretched to full contrast
_REACH = _SIDE // 4  # thumbnail pixels by which a jolt may shift the picture

Rescan = Callable[[float], Iterable[Decoded]]


@dataclass
class _Sample:
    """A frame with a thumbnail, and the frames without one that came just before it."""

    thumbnail: np.ndarray
    frames: list[Decoded] = field(default_factory=list)


def number_shots(frames: Iterable[Decoded], rescan: Rescan) -> Iterator[Latent]:
    """The `frames` with the number of their shot, one sampled frame behind.

    `rescan(time)` gives every frame from about then on. It places a cut among frames that
    were passed over.
    """
    shot, since = 0, 0.0
    recent: list[_Sample] = []
    for sample in _samples(frames):
        recent = [*recent[-3:], sample]
        if len(recent) > 1:
            current, first = recent[-2], np.inf
            if len(recent) > 2 and _is_cut(*(s.thumbnail for s in (recent[0], *recent[-3:]))):
                first = _locate(recent[-3], current, since, rescan)
            for time, develop, _ in current.frames:
                yield Latent(time, develop, shot + (time >= first))
            shot, since = shot + (first < np.inf), time
            current.frames.clear()  # their pictures would pile up
    for time, develop, _ in recent[-1].frames if recent else ():
        yield Latent(time, develop, shot)


def _samples(frames: Iterable[Decoded]) -> Iterator[_Sample]:
    waiting, thumbnail = [], np.zeros((_SIDE, _SIDE), np.float32)
    for frame in frames:
        waiting.append(frame)
        if frame.luma:
            thumbnail = _thumbnail(frame.luma())
            yield _Sample(thumbnail, waiting)
            waiting = []
    if waiting:
        yield _Sample(thumbnail, waiting)


def _thumbnail(luma: np.ndarray) -> np.ndarray:
    """[_SIDE, _SIDE] with mean 0 and unit contrast, so that exposure does not count."""
    sampled = cv2.resize(luma, (2 * _SIDE, 2 * _SIDE), interpolation=cv2.INTER_NEAREST)
    small = cv2.resize(sampled, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA).astype(np.float32)
    mean, deviation = cv2.meanStdDev(small)
    return (small - mean.item()) / (deviation.item() + _NOISE)


def _is_cut(earlier: np.ndarray, before: np.ndarray, after: np.ndarray, later: np.ndarray) -> bool:
    """Whether there is a cut between the middle two of four thumbnails in a row."""
    if np.count_nonzero(cv2.absdiff(before, after) > _CHANGED) < _LEAST_AREA * _SIDE**2:
        return False
    around = max(_novelty(earlier, before), _novelty(after, later))
    return _novelty(before, after) > max(_LEAST_NOVELTY, _PROMINENCE * around)


def _novelty(a: np.ndarray, b: np.ndarray) -> float:
    """From 0 to 1: how little the edges of two thumbnails agree, at their best shift."""
    a, b = (cv2.GaussianBlur(t, (0, 0), 0.8) - cv2.GaussianBlur(t, (0, 0), 3) for t in (a, b))
    padded = np.pad(b, _REACH)
    blank = 0.01**2 * _SIDE**2  # the energy of edges too faint to tell; two such pictures agree
    energy = np.sqrt(((a**2).sum() + blank) * ((b**2).sum() + blank))
    return float(1 - (cv2.matchTemplate(padded, a, cv2.TM_CCORR).max() + blank) / energy)


def _locate(before: _Sample, after: _Sample, since: float, rescan: Rescan) -> float:
    """The time of the new shot's first frame: after `since`, and at most that of `after`."""
    latest = after.frames[-1].time
    if len(after.frames) > 1:
        for time, _, luma in rescan(since):
            if time >= latest:
                break
            if luma and time > since:
                thumbnail = _thumbnail(luma())
                if _novelty(thumbnail, after.thumbnail) < _novelty(thumbnail, before.thumbnail):
                    return time
    return latest
