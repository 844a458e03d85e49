"""Keeping everybody's edits when a take is solved or tracked again."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kinemix import Scene, Track, carry_edits, solve_scene
from kinemix.toolkit import Evidence

_SAME_PERSON = 0.25  # sides of the cue's window, between the hips of two tracks of one person


def solved_again(scene: Scene, evidences: Sequence[Evidence], height: float) -> Scene:
    """The scene from other `evidences` of its people. Its main person is `height` metres tall."""
    order = sorted(range(len(evidences)), key=lambda person: person != scene.main)
    focal = scene.tracks[scene.main].focal
    tracks = solve_scene([evidences[person] for person in order], height=height, focal=focal)
    return Scene(tuple(tracks[place] for place in np.argsort(order)), scene.main)


def with_height(scene: Scene, height: float) -> Scene:
    """The scene solved again with its edits, and its main person `height` metres tall."""
    new = solved_again(scene, [track.evidence for track in scene.tracks], height)
    return replace(new, tracks=tuple(map(carry_edits, scene.tracks, new.tracks)))


def with_edits_of(old: Scene, new: Scene) -> tuple[Scene, bool]:
    """`new` with each person's edits in `old`, and whether all found their person again."""
    tracks, found = list(new.tracks), True
    for track in (track for track in old.tracks if track.edits):
        together = [_frames_together(track, other) for other in tracks]
        if max(together):
            person = int(np.argmax(together))
            tracks[person] = carry_edits(track, tracks[person])
        found &= bool(max(together))
    return Scene(tuple(tracks), new.main), found


def _frames_together(old: Track, new: Track) -> int:
    """Another cue may number the people otherwise, but sees them in the same places."""
    rows = new.time.searchsorted(old.time - 1e-6).clip(max=len(new) - 1)
    apart = np.linalg.norm(old.poses.pixels[:, 0] - new.poses.pixels[rows, 0], axis=1)
    near = apart < _SAME_PERSON * old.evidence.sightings.window[:, 2]
    return int((near & old.tracked & new.tracked[rows]).sum())
