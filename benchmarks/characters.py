"""How faithfully characters follow takes, and pictures of each to look at.

    python -m benchmarks.characters DATA [TRACK.npz ...] [--pictures FOLDER]

The takes are a captured dance, captured clapping with fingers, and the given tracks.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

import kinemix
from benchmarks.common import header, row
from kinemix.core.body.character_skin import CharacterSkin
from kinemix.core.body.hand import FINGERED
from kinemix.core.body.legs import sole_heights
from kinemix.core.body.motion import Motion
from kinemix.core.body.rigs.foot_lock import FootLock
from kinemix.core.body.rigs.from_rig import from_rig
from kinemix.core.body.rigs.onto_rig import onto_rig, rig_turns, stride_scale
from kinemix.core.body.rotations import unit
from kinemix.core.body.skeleton import ANKLES, ELBOWS, HIPS, KNEES, SHOULDERS, TOES
from kinemix.core.formats.bvh_reader import read_bvh
from kinemix.training.mocap.bank import foot_contacts

LIMBS = np.concatenate([SHOULDERS, ELBOWS, HIPS, KNEES])
CAPTURED = {"dance": "mocap/cmu/**/60_01.bvh", "clapping": "fingers/**/*clap*.bvh"}
ON_THE_FLOOR = 0.04  # metres; a planted foot that is higher stands on something


def frame(motion: Motion, index: int) -> Motion:
    rows = {k: v[index : index + 1] for k, v in vars(motion).items() if isinstance(v, np.ndarray)}
    return replace(motion, **rows)


def direction_error(joints: np.ndarray, ours: np.ndarray) -> float:
    first, second = (unit(points[:, LIMBS + 1] - points[:, LIMBS]) for points in (joints, ours))
    return float(np.degrees(np.arccos(np.clip((first * second).sum(-1), -1, 1))).mean())


def slide(joints: np.ndarray, time: np.ndarray, planted: np.ndarray) -> float:
    """Centimetres a second, of the stiller of ankle and ball."""
    steps = np.linalg.norm(np.diff(joints[:, [ANKLES, TOES]][..., ::2], axis=0), axis=-1).min(1)
    return float(100 * (steps / np.diff(time)[:, None])[planted[1:] & planted[:-1]].mean())


def measure(skin: CharacterSkin, motion: Motion) -> list[float]:
    """In the character's own size. Soles are the lowest vertices of the skinned mesh."""
    humanoid, ours = skin.character.humanoid, motion.joints()
    joints = onto_rig(motion, humanoid, FootLock())[0][:, humanoid.match]
    free = humanoid.joints(motion.root, rig_turns(motion.rotations, humanoid))[:, humanoid.match]
    errors = [direction_error(points, ours) for points in (free, joints)]
    planted = (motion.contacts > 0.5) & (sole_heights(ours, motion.skeleton.scale) < ON_THE_FLOOR)
    if not (planted[1:] & planted[:-1]).any():
        return errors + [np.nan] * 4
    meshes = skin.character.model.meshes
    carriers = [m.joints[np.arange(len(m.joints)), m.weights.argmax(1)] for m in meshes]
    owners = humanoid.owners[np.concatenate(carriers)]
    feet = [np.isin(owners, humanoid.match[[*pair]]) for pair in zip(ANKLES, TOES, strict=True)]
    heights = []
    for index in np.flatnonzero(planted.any(1))[::3]:
        vertices = skin.pose(frame(motion, index))[0] * stride_scale(humanoid, motion.skeleton)
        heights += [
            100 * abs(vertices[feet[side], 1].min()) for side in np.flatnonzero(planted[index])
        ]
    slides = [slide(points, motion.time, planted) for points in (joints, ours)]
    return [*errors, float(np.mean(heights)), float(max(heights)), *slides]


def draw(files: list[Path], motion: Motion, path: Path) -> None:
    """The mannequin and each character, as the window draws them, in three frames."""
    from PyQt5.QtGui import QColor, QImage, QPainter

    from kinemix.app.studio.character import load
    from kinemix.app.window.figure_renderer import FigureRenderer
    from kinemix.core.body.mannequin import Mannequin
    from kinemix.core.formats.figure import Lens

    class Still:
        person = 1

        def __init__(self, index: int) -> None:
            self.motion = lambda: frame(motion, index)
            mannequin = Mannequin.of(motion.skeleton)
            posed = mannequin.pose(motion.joints()[index], motion.rotations[index])
            self.mesh = lambda: (mannequin, *posed)

    renderer, characters = FigureRenderer(), [None, *(load(file, None) for file in files)]
    sheet = QImage(280 * len(characters), 3 * 400, QImage.Format_RGB32)
    sheet.fill(QColor(90, 100, 115))
    with QPainter(sheet) as painter:
        for line, index in enumerate(np.linspace(0, len(motion.time), 5)[1:4].astype(int)):
            ahead = unit(motion.rotations[index, 0] @ [0.45, 0, 1] * [1, 0, 1])
            axes = np.stack([np.cross([0, 1, 0], ahead), [0, -1, 0], -ahead], 1)
            eye = motion.root[index] * [1, 0, 1] + 6 * ahead + [0, 0.6, 0]
            painter.drawLine(0, 400 * line + 380, sheet.width(), 400 * line + 380)
            for place, character in enumerate(characters):
                focal = 1200 / max(character.skin.tallness if character else 1, 1)
                centre = np.array([280 * place + 140, 400 * line + 380 - focal / 10])
                renderer.draw(painter, [Still(index)], Lens(eye, axes, focal, centre), character)
    sheet.save(str(path))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("tracks", nargs="*", type=Path)
    parser.add_argument("--pictures", type=Path)
    arguments = parser.parse_args()
    takes = {path.stem: kinemix.load_track(path).motion for path in arguments.tracks}
    for name, pattern in CAPTURED.items():
        motion = from_rig(read_bvh(min(arguments.data.glob(pattern))), skeleton=FINGERED)
        takes[name] = replace(motion, contacts=foot_contacts(motion.joints()))
    files = sorted((arguments.data / "characters").glob("*.[gv][lr][bm]"))
    header("take", "character", "limbs, °", "with contacts", "sole, cm", "worst", "slide", "take's")
    for name, motion in takes.items():
        for file in files:
            row(name, file.stem, *measure(CharacterSkin(kinemix.load_character(file)), motion))
    if arguments.pictures:
        from kinemix.app.window.application import create_application

        _application = create_application()
        for name, motion in takes.items():
            draw(files, motion, arguments.pictures / f"{name}.png")


if __name__ == "__main__":
    main()
