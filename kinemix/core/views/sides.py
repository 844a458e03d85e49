"""Outvoting a view that has mistaken left for right."""

from collections.abc import Sequence

import numpy as np

from kinemix.core.body import state
from kinemix.core.body.rotations import unit
from kinemix.core.body.skeleton import HIPS, SHOULDERS
from kinemix.core.scene.evidence import ViewEvidence
from kinemix.core.solving.nearby import greatest_nearby
from kinemix.core.views.sampled import SampledView
from kinemix.models.rows import chunks, stretches

_REVERSAL = 0.3  # seconds around a disagreement on left and right in which a view must have turned


def trusted(views: Sequence[ViewEvidence], time: np.ndarray) -> np.ndarray:
    """[V, N] 1 where a view sees the person and has their sides right, and otherwise 0.

    Where views disagree on left and right, the majority wins. In a tie the view loses whose person
    spun round on the way in and out.
    """
    sees = np.array([view.sees(time) for view in views])
    lefts = np.zeros((*sees.shape, 3))
    for left, view, trust in zip(lefts, views, sees, strict=True):
        for part in chunks(len(time)):
            seen = SampledView.of(view, time[part], trust[part])
            joints = seen.to_common(state.centred_joints(seen.mixture.mean()))
            sides = joints[:, HIPS] + joints[:, SHOULDERS]
            left[part] = unit(sides[:, 0] - sides[:, 1])
    lefts *= sees[..., None]
    agree = np.sign(np.einsum("una,vna->uvn", lefts, lefts))
    votes = agree.sum(1)
    turning = np.linalg.norm(np.diff(lefts, axis=1, prepend=lefts[:, :1]), axis=-1)
    turning[:, 1:] *= sees[:, 1:] & sees[:, :-1]
    disputed = greatest_nearby(time, (agree < 0).any((0, 1)), _REVERSAL)
    for start, stop in stretches(disputed):
        turned = turning[:, start:stop].sum(1, keepdims=True)
        votes[:, start:stop] -= turned / (turned.sum() + 1e-6)
    winner = np.where(sees, votes, -np.inf).argmax(0)
    return sees * (agree[:, winner, np.arange(len(time))] >= 0) * 1.0
