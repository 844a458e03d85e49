import numpy as np

from kinemix.core.cues.silhouette.background import Background

SHAPE = (40, 60)
UNCHANGED = np.full(SHAPE, -1, np.float32)


def grey(level):
    return np.full((3, *SHAPE), level, np.uint8)


def test_the_plate_steps_towards_the_picture_only_where_nobody_is():
    background, free = Background(grey(100)), np.ones(SHAPE, np.uint8)
    free[:, :20] = 0
    for level in (103, 103, 103, 90):
        background.learn(grey(level), UNCHANGED, free)
    assert (background.samples[..., :20] == 100).all()
    assert (background.plate[..., 20:] == 102).all()
    assert sorted(background.samples[1:, 0, 0, -1]) == [90, 103, 103]


def test_what_was_hidden_is_learned_at_once_and_trusted_by_degrees():
    background = Background(grey(100), np.zeros(SHAPE, np.float32))
    background.learn(grey(200), UNCHANGED, np.ones(SHAPE, np.uint8))
    assert (background.samples == 200).all()
    assert (background.trust == 0.25).all()


def test_presence_tells_what_has_come_from_what_has_left():
    occupied, mask = grey(100), np.zeros(SHAPE, np.uint8)
    occupied[:, 5:35, 20:40], mask[5:35, 20:40] = 180, 1
    assert Background(grey(100)).presence(occupied, mask) > 10
    assert Background(occupied).presence(grey(100), mask) < 0.1
