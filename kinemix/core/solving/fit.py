"""Fitting the limbs of single frames to the terms, with a Gaussian prior."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from kinemix.core.body import state
from kinemix.core.body.skeleton import BODY, LIMBS
from kinemix.core.descriptors import landmarks
from kinemix.core.scene.evidence import PointKind
from kinemix.core.solving import terms
from kinemix.core.solving.terms import Term

FREE = np.array([0, *LIMBS])  # the state's points that move: the trunk and the limb joints
JOINTS = (state.JOINT_MAP[LIMBS] - np.eye(len(BODY.names))[0])[:, FREE]  # about the anchor
_MARKS = landmarks.HIPS + landmarks.KNEES + landmarks.ANKLES
_MARKS += landmarks.SHOULDERS + landmarks.ELBOWS + landmarks.WRISTS


@dataclass(frozen=True)
class Fit:
    """N frames to fit. Their unknowns [N, 13, 3] are the `FREE` points of the state."""

    prior: np.ndarray
    deviations: np.ndarray
    hinges: np.ndarray  # [N, 4, 3] of knees and elbows
    distance: np.ndarray  # [N] to the anchor
    seen: np.ndarray  # [N, P, 3] landmarks or outline on the anchor's plane, and their trust
    lengths: np.ndarray  # [8] of the limbs' bones
    kind: PointKind
    steps: Collection[str]

    def __getitem__(self, rows: np.ndarray) -> "Fit":
        names = "prior", "deviations", "hinges", "distance", "seen"
        return replace(self, **{name: getattr(self, name)[rows] for name in names})

    def terms(self, points: np.ndarray) -> list[Term]:
        joints, found = JOINTS @ points, []
        if "bones" in self.steps:
            found.append(terms.bone_lengths(joints, self.lengths))
        if "limits" in self.steps:
            found += terms.joint_limits(joints, self.hinges)
        if "penetration" in self.steps:
            found.append(terms.penetration(joints))
        if "image" in self.steps and self.kind is PointKind.JOINTS:
            found += terms.reprojection(joints, self.distance, self.seen[:, _MARKS])
        if "image" in self.steps and self.kind is PointKind.OUTLINE:
            found.append(terms.explanation(joints, self.distance, self.seen))
            found.append(terms.attraction(joints, self.distance, self.seen))
        return found

    def cost(self, points: np.ndarray) -> np.ndarray:
        """[N]"""
        prior = (((points - self.prior) / self.deviations) ** 2).sum((1, 2))
        return prior + sum((term.residuals**2).sum(1) for term in self.terms(points))

    def linearise(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Half the cost's gradient [N, 39] and Gauss-Newton Hessian [N, 39, 39]."""
        count, precision = len(points), self.deviations.reshape(len(points), -1) ** -2
        gradient = (points - self.prior).reshape(count, -1) * precision
        hessian = precision[:, :, None] * np.eye(precision.shape[1])
        for term in self.terms(points):
            jacobian = (term.weights @ JOINTS)[..., None] * term.slopes[:, :, None]
            jacobian = jacobian.reshape(count, -1, precision.shape[1])
            gradient += (term.residuals[:, None] @ jacobian)[:, 0]
            hessian += jacobian.swapaxes(1, 2) @ jacobian
        return gradient, hessian

    def descend(self, points: np.ndarray) -> np.ndarray:
        """Gauss-Newton steps. One-sided terms make them overshoot, so each must lower the cost."""
        points, cost = points.copy(), self.cost(points)
        for length in (1.0, 0.5):
            gradient, hessian = self.linearise(points)
            step = np.linalg.solve(hessian, gradient[..., None]).reshape(points.shape)
            trial = points - length * np.clip(step, -2 * self.deviations, 2 * self.deviations)
            better = (trial_cost := self.cost(trial)) < cost
            points[better], cost[better] = trial[better], trial_cost[better]
        return points
