"""What the real landmark network reads in renders of known bodies."""

from dataclasses import dataclass

import cv2
import numpy as np

from kinemix.core.body.rotations import unit
from kinemix.core.body.skeleton import HIPS, SHOULDERS
from kinemix.core.cues.landmarks.blazepose import Landmarker
from kinemix.core.cues.region import Region
from kinemix.core.descriptors.landmarks import CONFIDENCE, USED
from kinemix.models.rows import Rows, chunks
from kinemix.training.mocap.bank import Bank
from kinemix.training.synthesis.backgrounds import draw_scene
from kinemix.training.synthesis.looks import Looks, draw_looks, draw_paints
from kinemix.training.synthesis.render import render
from kinemix.training.synthesis.shots import Shots, Staging, draw_shots

_STAGING = Staging(distance=(2.0, 8.0), overhead=0.05, resting=0.3)
_EXPOSURE = np.array([0, -0.006, 0.006])  # seconds; their mean picture has a 1/60 s shutter's blur
_SIDE, _RIM = 256, 0.4  # pixels of a render, and the share of them from the hips to the rim
_CROWN = 0.17  # metres from the outermost joint to the rim
_AIM_ERROR = (0.04, 0.08)  # of a tracked crop's centre and rim, as shares of their distance
_SMALLEST = 0.4  # the least resolution of a far person, as a share of the network's
_BARRED = 0.2  # the share of people who are behind rails or furniture


@dataclass(frozen=True)
class Readings(Rows):
    """N bodies of 1.70 m in the camera frame, and the network's landmarks of them."""

    joints: np.ndarray  # [N, J, 3]
    rotations: np.ndarray  # [N, J, 3, 3]
    up: np.ndarray  # [N, 3]
    points: np.ndarray  # [N, USED, 5] normalised x and y, visibility, depth and confidence


def take_readings(
    bank: Bank, count: int, landmarker: Landmarker, photos: np.ndarray, rng: np.random.Generator
) -> Readings:
    """Render `count` random people before `photos`, and read each in a well-aimed crop."""
    parts = []
    for rows in chunks(count, 500):
        shots = draw_shots(bank, rows.stop - rows.start, _EXPOSURE, rng, _STAGING)
        joints, looks = shots.joints[:, 0], draw_looks(len(shots.up), rng)
        flat = shots.points()[:, 0]
        hips = flat[:, HIPS].mean(1)
        radius = np.linalg.norm(flat - hips[:, None], axis=-1).max(1) + _CROWN / joints[:, 0, 2]
        windows = np.column_stack([hips, radius / _RIM])
        upright = unit(flat[:, SHOULDERS].mean(1) - hips)
        found = []
        for n, upwards in enumerate(upright):
            one = slice(n, n + 1)
            picture = _picture(shots[one], looks[one], windows[one], draw_scene(photos, rng), rng)
            aims = np.array([0 * upwards, upwards]) + (rng.normal(size=(2, 2)) * _AIM_ERROR).T
            region = Region(*(_SIDE * (0.5 + _RIM * aims)))
            found.append(landmarker(picture, region).points[USED, : CONFIDENCE + 1])
        points, pitch = np.array(found, np.float32), windows[:, None, 2:] / _SIDE
        points[..., :2] = (points[..., :2] - _SIDE / 2) * pitch + hips[:, None]
        parts.append(Readings(joints, shots.rotations[:, 0], shots.up, points))
    return Readings.join(parts)


def _picture(
    shot: Shots, looks: Looks, window: np.ndarray, scene: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """One person before a scene, blurred by their motion, and maybe small or behind bars."""
    size, total = (_SIDE, _SIDE), np.zeros((_SIDE, _SIDE, 3), np.uint16)
    scene = cv2.resize(scene[:, : len(scene)], size)
    for moment in range(len(_EXPOSURE)):
        figure = render(shot, looks, window, size, moment)
        total += cv2.copyTo(figure.colour[0], figure.mask[0], scene.copy()).astype(np.uint16)
    picture = cv2.convertScaleAbs(total, alpha=1 / len(_EXPOSURE))
    for paint in draw_paints((int(rng.random() < _BARRED) * int(rng.integers(1, 4)),), rng):
        start, end = rng.integers(-_SIDE // 4, _SIDE * 5 // 4, (2, 2)).tolist()
        cv2.line(picture, start, end, (255 * paint).tolist(), int(3 * 10 ** rng.random()))
    small = (round(_SIDE * rng.uniform(_SMALLEST, 1)),) * 2
    return cv2.resize(cv2.resize(picture, small, interpolation=cv2.INTER_AREA), size)
