"""Keeping everybody's edits when a take is solved or tracked again."""

import numpy as np

from kinemix import Scene, Track, carry_edits, solve_scene

_SAME_PERSON = 0.25  # sides of the cue's window, between the hips of two tracks of one person


def with_height(scene: Scene, height: float) -> Scene:
    """The scene solved again, with its main person `height` metres tall."""
    order = sorted(range(len(scene.tracks)), key=lambda person: person != scene.main)
    old = [scene.tracks[person] for person in order]
    new = solve_scene([track.evidence for track in old], height=height, focal=old[0].focal)
    edited = [carry_edits(*pair) for pair in zip(old, new, strict=True)]
    return Scene(tuple(edited[place] for place in np.argsort(order)), scene.main)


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
