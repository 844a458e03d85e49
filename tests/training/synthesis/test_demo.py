import subprocess
import sys

import numpy as np
import pytest

from kinemix.core.body.skeleton import ANKLES, BODY, KNEES, TOES
from kinemix.training.synthesis.demo import Demo
from kinemix.training.synthesis.handheld import shake


@pytest.fixture(scope="module")
def demo():
    return Demo()


def test_the_room_is_empty_at_both_ends(demo):
    assert all((demo.frame(index).image == demo.room).all() for index in (0, -1))


def test_the_figure_is_drawn_at_its_true_joints(demo):
    for index in np.flatnonzero(demo.in_view)[::90]:
        x, y = demo.pixels[index].astype(int).T
        change = np.abs(demo.frame(index).image.astype(int) - demo.room).max(2)
        assert (change[y, x] > 15).mean() > 0.85
        assert (change > 15).mean() < 0.1


def test_a_foot_is_always_planted_and_none_sinks(demo):
    speeds = np.linalg.norm(np.diff(demo.joints, axis=0), axis=-1) * demo.rate
    assert np.percentile(speeds[:, [*ANKLES, *TOES]].min(1), 99) < 0.02
    assert demo.joints[..., 1].min() > 0.015


def test_knees_bend_forwards(demo):
    thighs, shins = (demo.motion.rotations[:, joints] for joints in (KNEES - 1, KNEES))
    assert (thighs[..., 2] * shins[..., 1]).sum(-1).min() > -1e-6
    assert np.ptp(demo.joints[:, BODY.index["Head"], 1]) > 0.4  # the squat


def test_the_demo_needs_no_training_libraries():
    code = """
import sys, kinemix.training.synthesis.demo
sys.exit(bool({"jax", "sklearn"} & set(sys.modules)))"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_shaking_moves_the_whole_picture(demo):
    still = [demo.frame(index) for index in (0, 5)]
    first, second = shake(still)
    assert [first.time, second.time] == [frame.time for frame in still]
    assert (np.abs(first.image.astype(int) - second.image) > 15).mean() > 0.01
