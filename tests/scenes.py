"""Small scenes with exact masks, staged from the demo's routine, for the silhouette cue."""

from dataclasses import replace
from functools import cache

import cv2
import numpy as np

from kinemix.core.camera import Camera
from kinemix.core.scene.settings import Settings
from kinemix.core.tracking.live import Tracker
from kinemix.core.video.frame import Frame
from kinemix.training.synthesis.compositing import paste_person
from kinemix.training.synthesis.demo import Demo
from kinemix.training.synthesis.looks import BOTTOM, TOP, draw_looks
from kinemix.training.synthesis.render import render

CAMERA = Camera.usual(320, 240)
RATE = 10
# Moments of the routine, at RATE.
EMPTY, WALK_IN, STAND = [0] * 5, list(range(45, 160, 3)), 160
WAVE, SQUAT, WALK_OUT = (list(range(*span, 3)) for span in [(160, 260), (262, 360), (690, 810)])
_NOISE = np.random.default_rng(0).normal(0, 2, (5, CAMERA.height, CAMERA.width, 3)).astype("f4")
demo = cache(Demo)


@cache
def room():
    """The demo's room, with a few more things on the wall."""
    picture, rng = (
        cv2.resize(demo().room, (320, 240), interpolation=cv2.INTER_AREA),
        np.random.default_rng(1),
    )
    for x, y in rng.integers((0, 0), (310, 120), (25, 2)):
        picture[y : y + 9, x : x + 11] = rng.integers(110, 200) + rng.integers(0, 25, 3)
    return picture


@cache
def _person(other):
    """The demo's walker in red, or somebody smaller in green, who mirrors them from further off."""
    looks, shots = draw_looks(1, np.random.default_rng(0)), demo().shots
    looks.colours[0, TOP] = (0.2, 0.7, 0.1) if other else (0.1, 0.15, 0.8)
    looks.colours[0, BOTTOM] = (0.1, 0.3, 0.35) if other else (0.45, 0.15, 0.1)
    looks.sleeves[:], looks.trousers[:], looks.waist[:] = 1.8, 2, 0.6
    if other:
        flip = np.array([-1, 1, 1])
        joints = shots.joints * flip + np.cross([1, 0, 0], shots.up[0]) * -0.6
        shots = replace(shots, joints=joints, rotations=shots.rotations * flip[:, None])
    return shots, looks


@cache
def truth(moment, other=False):
    window = np.array([[0, 0, CAMERA.width / CAMERA.focal]])
    return render(*_person(other), window, (320, 240), moment).mask[0] > 0


def picture(moment, other=None, scenery=None):
    """The room with the walker at `moment`, and behind them the other person at `other`."""
    image = (room() if scenery is None else scenery).copy()
    if other is not None:
        paste_person(image, *_person(True), CAMERA, other)
    paste_person(image, *_person(False), CAMERA, moment)
    return image


def iou(mask, other):
    return (mask & other).sum() / max((mask | other).sum(), 1)


class Film:
    """Pictures as a recording at RATE, with sensor noise."""

    def __init__(self, pictures):
        self.pictures = list(pictures)

    def frame(self, index):
        noisy = self.pictures[index] + _NOISE[index % len(_NOISE)]
        return Frame(index / RATE, noisy.clip(0, 255).round().astype(np.uint8))

    def __iter__(self):
        return map(self.frame, range(len(self.pictures)))

    def spread(self, count):
        return map(self.frame, np.unique(np.linspace(0, len(self.pictures) - 1, count, dtype=int)))


def watch(pictures, preview=False, clicks=(), **settings):
    """The status and the mask of each picture. `clicks` maps an index to a pixel to follow."""
    film, tracker = Film(pictures), Tracker(Settings("silhouette", **settings))
    if preview:
        tracker.preview(film)
    statuses, masks = [], []
    for index, frame in enumerate(film):
        if index in clicks:
            tracker.follow(clicks[index])
        estimate = tracker.step(frame)
        seen = estimate.observation
        statuses.append(estimate.status)
        masks.append(seen.mask > 0 if seen else np.zeros(frame.image.shape[:2], bool))
    return statuses, masks
