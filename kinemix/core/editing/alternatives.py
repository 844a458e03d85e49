"""Other poses that a limb could have."""

import numpy as np

from kinemix.core.body.limbs import LIMB_NAMES, chain_angle
from kinemix.core.editing.limb_surface import LimbSurface
from kinemix.core.editing.resolving import WINDOW, revise
from kinemix.core.editing.searches import BEST, DISTINCT, SEARCHES, find_minima
from kinemix.core.scene.choices import check_seen, choice_of
from kinemix.core.scene.edits import Choose, check_name
from kinemix.core.scene.slicing import around, sliced
from kinemix.core.scene.track import Track


def alternatives(track: Track, frame: int, limb: str, search: str = BEST) -> list[Choose]:
    """Edits that each give the limb another pose at `frame`, the likeliest first.

    They are the other minima of the solver's cost, as the named search finds them. Their
    probabilities leave the rest to the pose that the limb has.
    """
    check_seen(track, frame)
    check_name(limb, LIMB_NAMES, "limb")
    check_name(search, SEARCHES, "search")
    rows = around(track, frame, frame, WINDOW)
    near = revise(sliced(track, rows))[0].track
    surface = LimbSurface(
        near, frame - rows.start, LIMB_NAMES.index(limb), track.joints[frame].astype(float), {}
    )
    minima = find_minima(surface, search)
    minima = minima[chain_angle(surface.chains(minima), surface.chains(surface.own)) >= DISTINCT]
    chances = surface.chances(np.vstack([surface.own, minima]))[1:]
    return [
        choice_of(track, frame, surface.joints(minima[index]), limb, chances[index])
        for index in np.argsort(-chances)
    ]
