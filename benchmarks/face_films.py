"""The rendered films that benchmarks.face scores. The model has met none of their people."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kinemix.core.camera import Camera
from kinemix.training.faces.films import BLINK, RATE, Script, film
from kinemix.training.faces.makehuman import Human
from kinemix.training.faces.portraits import Sitter
from kinemix.training.synthesis.backgrounds import read_backgrounds
from kinemix.training.synthesis.filming import save_video

CAMERA = Camera.usual(640, 480)
LEVEL = 1.0  # seconds of a level gaze with which the turns begin


class Take(NamedTuple):
    kind: str
    video: Path
    script: Script


def turns(_: np.random.Generator) -> Script:
    """A neutral face turns to 60° each way, then nods by 25° and tilts by 20°."""
    script = Script.still(LEVEL + 7)
    time = script.time - LEVEL
    script.angles[:, 0] = 60 * np.sin(np.pi * np.clip(time, 0, 4) / 2)
    script.angles[:, 1] = 25 * np.sin(np.pi * np.clip(time - 4, 0, 2))
    script.angles[:, 2] = 20 * np.sin(np.pi * np.clip(time - 5, 0, 2))
    script.angles[:] *= np.pi / 180
    return script


def talks(rng: np.random.Generator) -> Script:
    script = Script.still(15)
    script.talk(rng)
    for start in np.arange(0.8, 14, 1.1):
        script.blink(start + rng.uniform(0, 4 * BLINK))
    return script


def covers(_: np.random.Generator) -> Script:
    """A hand comes to the mouth and leaves it, twice, while the head turns by 30°."""
    script = Script.still(5)
    script.angles[:, 0] = np.radians(30) * np.sin(script.time * 2 * np.pi / 5)
    script.hand[:] = np.clip(-1.5 * np.sin(script.time * 2 * np.pi / 2.2), 0, 1)
    return script


def fills(_: np.random.Generator) -> Script:
    return Script.still(3)


# Kind: how many people, and the metres to the nearest and the farthest of them.
KINDS = {
    turns: (6, 0.55, 1.1),
    talks: (8, 0.55, 1.1),
    covers: (3, 0.6, 0.9),
    fills: (3, 0.24, 0.34),
}


def takes(anny: Path, backgrounds: Path, folder: Path) -> Iterator[Take]:
    """Films that are not yet in `folder` are rendered."""
    human = photos = None
    for number, (kind, (count, near, far)) in enumerate(KINDS.items()):
        for person, distance in enumerate(np.linspace(near, far, count)):
            rng = np.random.default_rng([1, number, person])
            video, script = folder / f"{kind.__name__}-{person}.mp4", kind(rng)
            if not video.exists():
                if human is None:
                    human, photos = Human.read(anny), read_backgrounds(backgrounds)[1]
                place = np.array([rng.uniform(-0.15, 0.15), rng.uniform(-0.2, -0.05), 1]) * distance
                frames = film(Sitter.draw(human, rng), script, rng.choice(photos), CAMERA, place)
                save_video(frames, video, CAMERA, round(RATE))
            yield Take(kind.__name__, video, script)
