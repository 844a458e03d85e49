"""Searching for other minima of a poor fit."""

from collections.abc import Collection

import numpy as np

from kinemix.core.body.rotations import unit
from kinemix.core.solving.anatomy import BONE_ENDS, BONES
from kinemix.core.solving.problem import Linearised, Problem
from kinemix.core.solving.term import EYE

_POOR = 0.9  # the quantile of cost above which other minima are searched


def search_minima(problem: Problem, joints: np.ndarray, steps: Collection[str]) -> np.ndarray:
    """Where single poses fit worst, descend again from other starts, and keep what is better."""
    costs = problem.frames(np.arange(len(joints))).costs(joints)
    knots = np.flatnonzero(costs >= np.quantile(costs, _POOR))
    poor, starts, joints = problem.frames(knots), [], joints.copy()
    if "jumps" in steps:
        starts += _kinematic_jumps(joints[knots])
    if "sampling" in steps:
        starts += _covariance_scaled(poor, joints[knots])
    for poor.joints in starts:
        other = poor.solve((1, 1, 1, 1))
        cost = poor.costs(other)
        better = cost < costs[knots]
        joints[knots[better]], costs[knots[better]] = other[better], cost[better]
    return joints


def _kinematic_jumps(joints: np.ndarray) -> list[np.ndarray]:
    """The poses that look the same: each limb bone in turn pointing the other way in depth."""
    jumps = []
    for number, (bone, end) in enumerate(zip(BONES, BONE_ENDS, strict=True)):
        ray, jump = unit(joints[:, end] - joints[:, EYE]), joints.copy()
        carried = slice(end, end + (3, 2, 2, 1)[number // 2])  # with the joints beyond it
        jump[:, carried] -= (2 * ray * (bone @ joints * ray).sum(1, keepdims=True))[:, None]
        jumps.append(jump)
    return jumps


def _covariance_scaled(problem: Problem, joints: np.ndarray) -> list[np.ndarray]:
    """Samples spread far along the directions that the fit constrains least."""
    values, vectors = np.linalg.eigh(Linearised(problem, joints).blocks())
    axes = 4 * vectors[..., :6] / np.sqrt(values[:, None, :6])
    draws = np.random.default_rng(0).standard_normal((8, len(joints), 6, 1))
    return list(joints + problem.link @ (axes @ draws).reshape(8, len(joints), -1, 3))
