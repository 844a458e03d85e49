"""From the scenes of several videos to one."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from kinemix.core.errors import KinemixError
from kinemix.core.scene.evidence import ViewEvidence
from kinemix.core.scene.scene import Scene
from kinemix.core.scene.track import Track
from kinemix.core.scene.views import View
from kinemix.core.solving.solve import solve_scene
from kinemix.core.views.calibration import calibrate
from kinemix.core.views.fusion import fuse, size_ratio
from kinemix.core.views.matching import align, pair_people


def combine(
    first: Scene,
    further: Sequence[Scene],
    given: Sequence[float | None],
    heard: Sequence[float | None],
    focal: float | None,
) -> Scene:
    """The people of the `first` scene, solved again with all that the `further` ones saw of them.

    Each scene comes from one video. The user may have `given` its offset, or it may have been
    `heard` in the sound. `focal` is the first camera's if it is known.
    """
    main = first.tracks[first.main]
    for scene in (first, *further):
        if scene.tracks[0].shot[-1]:
            name = Path(scene.tracks[0].evidence.source.path).name
            raise KinemixError(f"{name} has a cut. Each view must be one unbroken shot.")
    found = [
        align(main, scene.tracks, typed, sounded)
        for scene, typed, sounded in zip(further, given, heard, strict=True)
    ]
    tracks = [main, *(scene.tracks[one.person] for scene, one in zip(further, found, strict=True))]
    clocks = [0, *(one.offset for one in found)], [0, *(one.error for one in found)]
    views = calibrate(tracks, *clocks, fixed=focal is not None).views
    pairs = [
        pair_people(first.tracks, scene.tracks, view, (first.main, one.person))
        for scene, view, one in zip(further, views[1:], found, strict=True)
    ]
    order = sorted(range(len(first.tracks)), key=lambda person: person != first.main)
    evidences = []
    for person in order:
        own = [first.tracks[person]] + [
            scene.tracks[pair[person]] if person in pair else _absent(scene.tracks[0])
            for scene, pair in zip(further, pairs, strict=True)
        ]
        seen = _relative(own, views, own[0].skeleton.scale)
        if any(person in pair for pair in pairs):
            seen = _relative(own, views, own[0].skeleton.scale * size_ratio(seen))
        evidences.append(fuse(seen))
    solved = solve_scene(evidences, height=main.skeleton.stature)
    return replace(first, tracks=tuple(solved[order.index(n)] for n in range(len(order))))


def _absent(track: Track) -> Track:
    """`track`'s video, with nobody in it."""
    sightings = track.evidence.sightings
    nobody = replace(sightings.blank(sightings.time[[0, -1]]), turn=sightings.turn[[0, -1]])
    return replace(track, evidence=replace(track.evidence, sightings=nobody))


def _relative(tracks: Sequence[Track], views: Sequence[View], scale: float) -> list[ViewEvidence]:
    """Each track's evidence with its camera, as the first camera sees it for a 1.70 m body."""
    (origin,), seen = views[0].shots, []
    for track, view in zip(tracks, views, strict=True):
        (shot,) = view.shots
        position = (shot.position - origin.position) @ origin.rotation / scale
        camera = shot.camera.focal, origin.rotation.T @ shot.rotation, position
        seen.append(ViewEvidence(track.evidence, view.offset, *camera))
    return seen
