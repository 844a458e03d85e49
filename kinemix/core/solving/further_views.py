"""What cameras beyond the first add to a problem.

Their mixtures are already in the evidence, multiplied with the first view's.
"""

from dataclasses import replace

import numpy as np

from kinemix.core.body.rotations import from_vector, unit
from kinemix.core.body.skeleton import LIMBS
from kinemix.core.scene.evidence import Evidence, PointKind
from kinemix.core.scene.views import Shot
from kinemix.core.solving import picture
from kinemix.core.solving.knots import Frames
from kinemix.core.solving.nearby import sample
from kinemix.core.solving.placing import Placed
from kinemix.core.solving.term import EYE, ONE, Term
from kinemix.core.solving.weights import Weights

_ALIKE = np.radians(25)  # between two rays, at which their errors are about a third shared


def novelty(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """[...] from 0 to 1: how much a view along `second` [..., 3] adds to one along `first`.

    Cameras that stand together make the same mistakes, and are too close to triangulate.
    """
    angle = np.arccos(np.vecdot(unit(first), unit(second)).clip(-1, 1))
    return 1 - np.exp(-((angle / _ALIKE) ** 2))


def is_further(term: str) -> bool:
    """Whether this is the name of one of `further_terms`."""
    return term.startswith("image ")


def further_terms(
    evidence: Evidence, knots: Frames, placed: Placed, first: Shot, scale: float, weights: Weights
) -> dict[str, Term]:
    """Each further view's landmarks at the `knots`, as reprojection terms."""
    terms = {}
    for number, view in enumerate(evidence.views[1:], 2):
        if view.evidence.point_kind is not PointKind.JOINTS:
            continue
        sightings, time = view.evidence.sightings, knots.time - view.offset
        shot, joints = first.beside(view, scale), placed.joints.copy()
        joints[:, EYE] = shot.position
        seen = replace(
            knots,
            points=sample(sightings.time, sightings.points, time),
            tracked=knots.tracked & view.sees(knots.time),
        )
        there = replace(
            placed, joints=joints, camera=shot.rotation @ from_vector(view.turn(knots.time))
        )
        marks = picture.Marks.of(seen, there, shot.camera, weights)
        term = picture.reprojection(knots.time, marks, joints[:, EYE], scale, weights)
        term.shares[:] *= novelty(placed.view[..., 2], joints[:, 0] - shot.position)[:, None]
        # The problem's eye is the first camera's, and this one stays where it is.
        terms[f"image {number}"] = replace(term, weights=ONE[None, LIMBS], targets=marks.joints)
    return terms
