"""The hypotheses that stand beside the solved pose, and their stated spread."""

import numpy as np

from kinemix.core.scene.evidence import Sightings
from kinemix.core.scene.poses import Poses, alternatives
from kinemix.core.solving.smoothing import Smoothed


def add_hypotheses(
    poses: Poses, sightings: Sightings, take: Smoothed, part: slice, scale: float
) -> None:
    """Fill in `poses`, which have their `joints` and `view`, and are that `part` of the `take`."""
    latest = np.maximum.accumulate(take.rows * sightings.tracked[take.rows])[part]
    order = latest[:, None], take.modes[part]
    means = sightings.means[order].astype(np.float32)
    variances = sightings.deviations[order].astype(np.float32) ** 2
    # A bridged row has no modes of its own, and is less sure than the sighting before it.
    bridged = latest != take.rows[part]
    variances[bridged] *= 4
    hypotheses, poses.spread[:] = alternatives(poses.joints, means, variances, poses.view, scale)
    hypotheses[bridged] = hypotheses[bridged, :1]
    poses.hypotheses[:], poses.weights[:] = hypotheses, take.weights[part]
