"""What cameras beyond the first add to a problem, and where they stand in its world.

Their mixtures are already in the evidence, multiplied with the first view's.
"""

from dataclasses import replace

from kinemix.core.body.rotations import from_vector
from kinemix.core.body.skeleton import LIMBS
from kinemix.core.scene.evidence import Evidence, PointKind, ViewEvidence
from kinemix.core.scene.views import Shot, View
from kinemix.core.solving import picture
from kinemix.core.solving.knots import Frames, Placed, sample
from kinemix.core.solving.term import EYE, ONE, Term
from kinemix.core.solving.weights import Weights


def further_views(evidence: Evidence, first: Shot, scale: float) -> tuple[View, ...]:
    """The views beside the `first` shot, for a person `scale` times 1.70 m tall."""
    return tuple(View((_shot(view, first, scale),), view.offset) for view in evidence.views[1:])


def further_terms(
    evidence: Evidence, knots: Frames, placed: Placed, first: Shot, scale: float, weights: Weights
) -> dict[str, Term]:
    """Each further view's landmarks at the `knots`, as reprojection terms."""
    terms = {}
    for number, view in enumerate(evidence.views[1:], 2):
        if view.evidence.point_kind is not PointKind.JOINTS:
            continue
        sightings, time = view.evidence.sightings, knots.time - view.offset
        shot, joints = _shot(view, first, scale), placed.joints.copy()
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
        # The problem's eye is the first camera's, and this one stays where it is.
        terms[f"image {number}"] = replace(term, weights=ONE[None, LIMBS], targets=marks.joints)
    return terms


def _shot(view: ViewEvidence, first: Shot, scale: float) -> Shot:
    position = first.position + scale * first.rotation @ view.position
    return Shot(
        replace(view.evidence.camera, focal=view.focal), first.rotation @ view.rotation, position
    )
