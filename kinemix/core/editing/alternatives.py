"""Other poses that a limb could have."""

from dataclasses import replace

import numpy as np

from kinemix.core.body.limbs import LIMB_NAMES, chain_angle
from kinemix.core.editing.limb_surface import LimbSurface
from kinemix.core.editing.posing import by_frame, goals_of
from kinemix.core.editing.resolving import revise, window
from kinemix.core.editing.revision import Revision
from kinemix.core.editing.searches import BEST, DISTINCT, SEARCHES, find_minima
from kinemix.core.scene.choices import check_seen, choice_of
from kinemix.core.scene.edits import Choose, Swap, check_name
from kinemix.core.scene.slicing import sliced
from kinemix.core.scene.track import Track


def alternatives(track: Track, frame: int, limb: str, search: str = BEST) -> list[Choose]:
    """Edits that each give the limb another pose at `frame`, the likeliest first.

    They are the other minima of the solver's cost, as the named search finds them. Their
    probabilities leave the rest to the pose that the limb has. Dragged joints keep their pixels.
    """
    check_seen(track, frame)
    check_name(limb, LIMB_NAMES, "limb")
    check_name(search, SEARCHES, "search")
    rows = window(track, track.edits, frame, frame)
    near, at = sliced(track, rows), frame - rows.start
    revised = revise(near)[0].track
    # An edit puts the landmarks right, but its depth is only a guess, so the mixture stays.
    swapped = Revision(replace(near, edits=tuple(e for e in near.edits if isinstance(e, Swap))))
    for name in ("means", "deviations"):
        getattr(revised.evidence.sightings, name)[at] = getattr(
            swapped.track.evidence.sightings, name
        )[at]
    goals = goals_of(near, by_frame(near.edits).get(at, []))
    surface = LimbSurface(
        revised, at, LIMB_NAMES.index(limb), track.joints[frame].astype(float), goals
    )
    minima = find_minima(surface, search)
    minima = minima[chain_angle(surface.chains(minima), surface.chains(surface.own)) >= DISTINCT]
    chances = surface.chances(np.vstack([surface.own, minima]))[1:]
    return [
        choice_of(track, frame, surface.joints(minima[index]), limb, chances[index])
        for index in np.argsort(-chances)
    ]
