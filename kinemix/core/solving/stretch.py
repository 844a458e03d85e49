"""A stretch of one person's motion as a problem, and its solution as poses."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from kinemix.core.body import state
from kinemix.core.body.inverse import joint_rotations
from kinemix.core.body.planting import plant
from kinemix.core.body.skeleton import ANKLES, HIPS, Skeleton
from kinemix.core.scene.evidence import Evidence, PointKind
from kinemix.core.scene.poses import Poses
from kinemix.core.scene.views import Shot
from kinemix.core.solving import anatomy, physics, picture, points
from kinemix.core.solving.contacts import FEET, Contacts, firmness
from kinemix.core.solving.further_views import further_terms
from kinemix.core.solving.hypotheses import add_hypotheses
from kinemix.core.solving.knots import Frames, pick_knots
from kinemix.core.solving.levels import levels
from kinemix.core.solving.nearby import sample, spans
from kinemix.core.solving.outline import Outline
from kinemix.core.solving.placing import Placed
from kinemix.core.solving.problem import Problem
from kinemix.core.solving.smoothing import Smoothed, smooth_take
from kinemix.core.solving.standing import stand
from kinemix.core.solving.swings import loosen_strides, widen_swings
from kinemix.core.solving.term import EYE, ONE, Linearisable
from kinemix.core.solving.weights import Weights
from kinemix.models.mixture import MEMORY
from kinemix.models.smoother import smooth

STEPS = ("limits", "penetration", "image", "bones", "jumps", "sampling")
USUAL_STEPS = STEPS[:4]
_CONTEXT = 1.5  # seconds on each side that bear on a stretch's smoothing and contacts


@dataclass(frozen=True)
class Setting:
    """What a stretch is solved in: its shot, the person's bones, and the camera's travel."""

    shot: Shot
    skeleton: Skeleton
    weights: Weights
    travel: np.ndarray  # [N, 3] metres from the shot's position, for each row of the take


@dataclass(frozen=True)
class Stretch:
    """Some `rows` of one unbroken motion. The rest of its fields take in a little more."""

    evidence: Evidence
    rows: range
    seams: list[int]  # the two of them at each end beyond which the motion goes on
    take: Smoothed
    frames: Frames
    knots: Frames

    @classmethod
    def of(
        cls,
        evidence: Evidence,
        run: range,
        rows: range,
        knots: Sequence[int] = (),
        weights: Weights | None = None,
    ) -> Self:
        """Those `rows` of a `run`. The seams get knots, as do the rows `knots`."""
        sightings = evidence.sightings
        reach = sightings.time[[rows[0], rows[-1]]] + [-_CONTEXT, _CONTEXT]
        first, stop = np.searchsorted(sightings.time, reach).clip(run.start, run.stop)
        take = smooth_take(sightings[first:stop], evidence.camera, weights)
        frames = Frames.of(sightings, take, first)
        if evidence.point_kind is PointKind.JOINTS:
            frames = loosen_strides(stand(widen_swings(frames)))
        seams = [*rows[:2]] * (rows[0] > run[0]) + [*rows[-2:]] * (rows[-1] < run[-1])
        return cls(
            evidence, rows, seams, take, frames, frames[pick_knots(frames, [*knots, *seams])]
        )

    @property
    def inner(self) -> slice:
        """Which of `knots` lie within `rows`. They are the knots of the problem."""
        return slice(*np.searchsorted(self.knots.rows, [self.rows.start, self.rows.stop]))

    def place(self, setting: Setting) -> tuple[Placed, picture.Marks]:
        """All the knots in the world, as the picture alone has them."""
        placed = self.placed(self.knots, setting)
        if self.evidence.point_kind is not PointKind.JOINTS:
            return placed, picture.Marks.none(placed)
        return placed, picture.Marks.of(self.knots, placed, setting.shot.camera, setting.weights)

    def seen(self, setting: Setting) -> np.ndarray:
        """The joints [K, J + 1, 3] at all the knots, by mixture and landmarks together."""
        placed, marks = self.place(setting)
        return marks.blended(placed)

    def contacts(self, setting: Setting) -> Contacts:
        """At all the knots."""
        placed, marks = self.place(setting)
        seen = marks.blended(placed), placed.view, setting.skeleton.scale
        return Contacts.of(self.knots, *seen, setting.weights)

    def problem(
        self,
        setting: Setting,
        contacts: Contacts,
        steps: Collection[str] = USUAL_STEPS,
        count: int = points.USUAL,
    ) -> Problem:
        """The problem of the `inner` knots, with `count` of `points.POINTS` free."""
        scale, inner = setting.skeleton.scale, self.inner
        weights = setting.weights.suited_to(self.evidence.point_kind)
        placed, marks = self.place(setting)
        seen, touching = marks.blended(placed), firmness(contacts.touching)
        heights = levels(self.knots, seen, touching, scale)[inner]
        knots, placed, marks, seen = self.knots[inner], placed[inner], marks[inner], seen[inner]
        time, joints, contacts = knots.time, placed.joints, contacts[inner]
        shares = spans(time)[:, None] / MEMORY

        terms: dict[str, Linearisable] = {}
        terms["mixture"], terms["mixture motion"] = picture.mixture(
            knots, placed, scale, weights, count
        )
        terms["smoothness"] = physics.smoothness(time, joints, count, weights)
        terms["momentum"] = physics.momentum(time, joints, placed.view, contacts.flight, weights)
        terms["planted"] = physics.planted(time, contacts, weights)
        terms["floor"], terms["raised"], terms["solid floor"] = physics.resting(
            time, joints, touching[inner], heights, scale, weights
        )
        if roving := bool(knots.roving.any()):
            terms["camera"], terms["camera motion"] = physics.camera_path(
                time, joints[:, EYE], knots.roving
            )
        if "bones" in steps:
            firm = shares / (scale * weights.bone) ** 2
            terms["bones"] = anatomy.Bones.of(setting.skeleton, joints, firm)
        if "limits" in steps:
            terms["limits"] = anatomy.Limits.of(knots.states, placed.posed, shares)
        if "penetration" in steps:
            terms["penetration"] = anatomy.Penetration.of(scale, shares)
        if "image" in steps and self.evidence.point_kind is PointKind.JOINTS:
            terms["image"] = picture.reprojection(time, marks, joints[:, EYE], scale, weights)
        if "image" in steps:
            terms |= further_terms(self.evidence, knots, placed, setting.shot, scale, weights)
        if "image" in steps and self.evidence.point_kind is PointKind.OUTLINE:
            terms["image"] = Outline.of(knots, placed, setting.shot.camera, scale, shares)
        return Problem(time, joints, points.link(count, roving), terms)

    def poses(
        self, setting: Setting, contacts: Contacts, solved: np.ndarray, count: int = points.USUAL
    ) -> Poses:
        """The poses of `rows`, from the problem's `solved` joints [K, J + 1, 3]."""
        within = slice(*np.searchsorted(self.frames.rows, [self.rows.start, self.rows.stop]))
        frames, skeleton = self.frames[within], setting.skeleton
        placed, free = self.placed(frames, setting), np.vstack([ONE[EYE], points.POINTS[:count]])
        at = np.searchsorted(frames.rows, self.knots.rows[self.inner])
        shifts = _spline(frames.time, at, free @ solved) - free @ placed.joints
        joints = placed.joints + points.link(count, True) @ shifts
        eye, joints = joints[:, EYE], joints[:, :EYE]

        axes = state.vectors(frames.states, state.AXES) @ placed.posed.swapaxes(1, 2)
        centre = joints[:, HIPS].mean(1)
        about = (joints - centre[:, None]).astype(np.float32)
        rotations = joint_rotations(about, axes.astype(np.float32))
        root = centre - rotations[:, 0] @ skeleton.offsets[HIPS].mean(0)
        joints = plant(rotations, root, joints[:, ANKLES], skeleton)

        poses = Poses.empty(len(joints))
        poses.joints[:], poses.rotations[:] = joints, rotations
        poses.view[:], poses.eye[:] = placed.view, eye
        poses.pixels[:] = setting.shot.camera.project((joints - eye[:, None]) @ placed.camera)
        poses.contacts[:] = firmness(sample(self.knots.time, contacts.still[:, FEET], frames.time))
        first = self.frames.rows[0] - self.take.rows[0]
        add_hypotheses(poses, self.evidence.sightings[first:], self.take, within, skeleton.scale)
        return poses

    def placed(self, frames: Frames, setting: Setting) -> Placed:
        travel, scale = setting.travel[frames.rows], setting.skeleton.scale
        return Placed.of(frames, self.evidence.camera, setting.shot, scale, travel)


def _spline(time: np.ndarray, at: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The cubic spline [N, ...] through `values` [K, ...] at the rows `at` [K]."""
    if len(at) == len(time):
        return values
    means, precisions = np.zeros((2, len(time), values[0].size), np.float32)
    means[at], precisions[at] = (values - values[0]).reshape(len(at), -1), 1e9
    curve = smooth(time, means, precisions, np.ones_like(means))[0]
    return curve.reshape(len(time), *values.shape[1:]) + values[0]
