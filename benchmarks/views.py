"""What further cameras gain, and how well they are aligned.

python -m benchmarks.views DATA RENDERS
"""

from pathlib import Path

import numpy as np

from benchmarks.renders import captured, framing
from kinemix.core.body.resample import resample
from kinemix.core.camera import Camera
from kinemix.training.synthesis.backgrounds import read_backgrounds
from kinemix.training.synthesis.filming import Actor, CameraPath, Film
from kinemix.training.synthesis.room import Room

# Name: CMU trial, frames, the two cameras' bearings in degrees, and when the second starts.
PAIRS = {
    "cartwheel": ("87_05_b", 110, (20, 110), 0.317),
    "spinkick": ("87_01_a", 110, (-40, 20), 0.108),
    "jumpshot": ("124_05", 110, (50, -85), 0.225),
    "pitch": ("124_01", 110, (-70, -25), 0.411),
    "sword": ("02_07", 120, (0, 100), 0.53),
    "walk": ("02_01", 86, (35, 140), 0.15),
    "dribble-close": ("06_14", 100, (30, 38), 0.21),
    "late": ("06_13", 780, (-30, 45), 20.013),
}
LENSES = Camera(960, 540, 650), Camera(720, 720, 800)  # neither is the usual guess
RATES = 25, 60


def film_pairs(data: Path, out: Path) -> None:
    photos = list(read_backgrounds(data / "backgrounds")[1])
    for seed, (name, (trial, frames, bearings, start)) in enumerate(PAIRS.items()):
        motion = captured(data, trial, frames)
        for view, begin in enumerate((0, start)):
            if (path := out / f"{name}-{view + 1}.mp4").exists():
                continue
            end = min(motion.time[-1], begin + 6) if view else motion.time[-1]
            actor = Actor.of(resample(motion, np.arange(begin, end, 1 / RATES[view])), seed)
            placed = framing(Actor.of(motion), bearings[view], (1.3, 1.7)[view])
            eye = placed.eye * ([1.4, 1, 1.4] if view else 1)
            camera = CameraPath.looking(eye, (0, 1, 0), camera=LENSES[view])
            Film([actor], camera, Room(photos, seed)).save(path)
