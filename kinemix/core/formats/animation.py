"""An excerpt as named animations of skinned models, for the formats that store those."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from kinemix.core.body.motion import Motion
from kinemix.core.body.quaternions import without_flips
from kinemix.core.body.rigs.foot_lock import FootLock
from kinemix.core.body.skinned import Curves
from kinemix.core.errors import KinemixError
from kinemix.core.formats.excerpt import Excerpt

MAX_KEYS = 45_000_000  # frames times joints in one animation, all of which are held in memory

Animator = Callable[[Motion, FootLock], Curves]


@dataclass(frozen=True)
class Animation:
    name: str
    count: int  # frames
    people: list[Curves]


def animations(excerpt: Excerpt, curves: Animator) -> list[Animation]:
    """Each clip of the excerpt, with everybody who goes into the file."""
    return [
        Animation(name, clip.count, [_whole(person, curves) for person in clip.people()])
        for name, clip in excerpt.clips()
    ]


def first_frame(excerpt: Excerpt) -> Motion:
    """Shows the skeleton, and whether there is a face."""
    return excerpt.track.motion_of(slice(1))


def _whole(excerpt: Excerpt, curves: Animator) -> Curves:
    whole, lock = Curves({}, {}, {}), FootLock(excerpt.options.in_place)
    for samples in excerpt:
        if excerpt.loop:  # go round once, so that the feet start as they end
            curves(samples.motion, lock)
        part = curves(samples.motion, lock)
        # A morph's weight takes a quarter of the room of a joint's quaternion.
        keys = len(part.rotations) + sum(w.shape[1] for w in part.morphs.values()) // 4
        if keys * excerpt.count > MAX_KEYS:
            most = MAX_KEYS // keys
            raise KinemixError(f"This format takes at most {most:,} frames of this rig.")
        for stored, new in zip(vars(whole).values(), vars(part).values(), strict=True):
            for node, values in new.items():
                if node not in stored:
                    stored[node] = np.empty((excerpt.count, values.shape[1]), np.float32)
                stored[node][samples.start : samples.start + len(values)] = values
    for turns in whole.rotations.values():
        turns[:] = without_flips(turns)
    return whole
