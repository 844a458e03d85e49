import numpy as np
import pytest

from kinemix.core.body import legs, state
from kinemix.core.evaluation import score
from kinemix.core.solving.live import LiveGrounding, LiveWorld
from kinemix.models.filter import Dynamics, MixtureFilter
from tests.takes import CAMERA, evidence_of, performance, reference_of


@pytest.mark.parametrize("camera", [{}, {"pan": 0.04, "travel": 0.2}])
def test_live_poses_walk_on_the_floor(camera):
    rows = slice(100, 400)
    sightings = evidence_of(performance(), rows, noise=0.3, **camera).sightings
    tracker, stage = (
        MixtureFilter(state.scales(), state.TEMPERATURE, Dynamics()),
        LiveGrounding(LiveWorld(CAMERA), 1.7),
    )
    mixtures = sightings.mixtures(CAMERA)
    joints = np.array(
        [
            stage.step(time, tracker.step(time, mixtures[n]), sightings.turn[n]).joints
            for n, time in enumerate(sightings.time)
        ]
    )
    scores = score(sightings.time, joints, reference_of(performance(), rows))
    assert scores.path < (150 if camera else 60)
    assert scores.tilt < 2
    assert scores.slide < 8
    assert np.abs(legs.sole_heights(joints, 1).min(1)).mean() < 0.015
