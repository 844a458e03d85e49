"""Levelling the head of somebody at a desk.

With the hips out of view, the vertical and the shape of the face each put the head's pitch off by
several degrees, the same in every frame. But most people at a desk look about level, so the head's
usual pitch is evidence of that error. Nods stay, and a head far from level hardly changes.
"""

import numpy as np

from kinemix.core.body import state
from kinemix.core.body.rotations import from_vector, rotate, unit
from kinemix.core.camera import ray_frame
from kinemix.core.cues.face import points
from kinemix.core.descriptors.landmarks import HIPS, NOSE
from kinemix.core.scene.evidence import VISIBLE, Sightings
from kinemix.core.scene.track import Track

# Radians: how far people's usual pitch is from level. Most face a screen; some read or lie back.
_HABITS, _SHARES = np.radians([4.0, 35.0]), np.array([0.8, 0.2])
_BODY_ERROR, _FACE_ERROR = np.radians([8.0, 6.5])  # of a pitch from either's points
_SAMPLES = 200  # frames of a shot that give its usual pitch
_MEMORY = 60.0  # seconds, live
_NOD = np.radians(6)  # live, a pitch further than this from the usual one counts as only this far
_AHEAD = state.AXIS_SOURCES.index(("Head", 2))


def pitch_error(usual: float, face_share: float) -> float:
    """The expected error of a `usual` pitch, in radians up, given how often the face is seen."""
    error = _BODY_ERROR + face_share * (_FACE_ERROR - _BODY_ERROR)
    variances = _HABITS**2 + error**2
    odds = _SHARES * np.exp(-(usual**2) / (2 * variances)) / np.sqrt(variances)
    return float(usual * (odds * error**2 / variances).sum() / odds.sum())


def shot_pitch_error(track: Track, shot: int) -> float:
    """`pitch_error` from a shot's evidence alone, so that no edit changes it."""
    sightings = track.evidence.sightings
    first, stop = np.searchsorted(sightings.shot, [shot, shot + 1])
    rows = first + np.flatnonzero(sightings[first:stop].tracked)
    sample = sightings[rows[:: len(rows) // _SAMPLES + 1]]
    if not (desk := _at_desk(sample)).any():
        return 0.0
    sample, own = sample[desk], track.views[0].shots[shot]
    states = sample.mixtures(own.camera).mean()
    ahead = rotate(state.view(states), unit(state.vectors(states, state.AXES)[:, _AHEAD]))
    if (seen := sample.face_seen).any():
        centres = own.camera.normalise(sample.face_points[seen][:, points.RIGID, :2].mean(1))
        turns = ray_frame(centres) @ points.FACING @ from_vector(sample.face_turn[seen])
        ahead[seen] = turns[..., 2]
    rises = rotate(own.rotation @ from_vector(sample.turn), ahead)[:, 1]
    return float(desk.mean() * pitch_error(np.arcsin(np.median(rises).clip(-1, 1)), seen.mean()))


class LivePitchError:
    def __init__(self) -> None:
        self._seconds = self._desk_seconds = 0.0
        self._desk = self._face = 0.0  # shares of the time, and of the time at the desk
        self._usual: float | None = None

    def step(self, head: np.ndarray, sighting: Sightings, seconds: float) -> float:
        """The error after one more frame, with the `head`'s world rotation [3, 3]."""
        desk = bool(_at_desk(sighting)[0])
        self._seconds += seconds
        self._desk += (desk - self._desk) * seconds / min(self._seconds, _MEMORY)
        if desk:
            self._desk_seconds += seconds
            share, pitch = (
                seconds / min(self._desk_seconds, _MEMORY),
                np.arcsin(head[1, 2].clip(-1, 1)),
            )
            usual = pitch if self._usual is None else self._usual
            self._usual = usual + share * np.clip(pitch - usual, -_NOD, _NOD)
            self._face += share * (sighting.face_seen[0] - self._face)
        return 0.0 if self._usual is None else self._desk * pitch_error(self._usual, self._face)


def _at_desk(sightings: Sightings) -> np.ndarray:
    visible = sightings.points[..., 2] > VISIBLE
    return visible[:, NOSE[0]] & ~visible[:, HIPS].any(1)
