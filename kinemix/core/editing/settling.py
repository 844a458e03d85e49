"""Bringing edited joints exactly to their goals, which a solved skeleton only comes near."""

import numpy as np

from kinemix.core.body.quaternions import to_vector
from kinemix.core.body.reaching import follow, reach
from kinemix.core.body.rotations import from_vector
from kinemix.core.body.skeleton import WRISTS
from kinemix.core.editing.posing import project
from kinemix.core.editing.spreading import short_of
from kinemix.core.editing.terms import Key
from kinemix.core.scene.slicing import around
from kinemix.core.scene.track import Track

_EASE = 0.25  # seconds on either side


def settle(track: Track, frame: int, key: Key, others: list[int], solved: range) -> None:
    """Turn the bones of `track` to meet a `key` exactly, leaving the frames `others` alone."""
    old = track.joints[frame].astype(float)
    new = reach(key.joints if key.chosen.all() else old, key.limb_goals)
    near = around(track, frame, frame, _EASE)
    rows = slice(max(near.start, solved.start), min(near.stop, solved.stop))
    shares = np.cos((track.time[rows] - track.time[frame]) / _EASE * np.pi / 2) ** 2
    shares *= short_of(track.time, frame, others)[rows]
    poses, turns = track.poses[rows], to_vector(follow(np.eye(3), old, new))
    poses.rotations[:] = from_vector(shares[:, None, None] * turns) @ poses.rotations
    root = poses.joints[:, 0] + shares[:, None] * (new[0] - old[0])
    poses.joints[:] = track.skeleton.joints(root, poses.rotations)
    pixels = [project(track, row, track.joints[row]) for row in range(rows.start, rows.stop)]
    if poses.has_hands:
        poses.hand_pixels[:] += (pixels - poses.pixels)[:, WRISTS, None]
    poses.pixels[:] = pixels
