"""Export a track, import the files into other programs, and compare what they see with the track.

    python -m benchmarks.importers.run [TRACK.npz] --tools DIR --output DIR [--characters DIR]

docs/formats.md says how to fill the tools folder. Without a track, a synthetic walk is used.
"""

import argparse
import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.characters import frame
from kinemix import ExportOptions, Track, export, load_character, load_track
from kinemix.core.body import expressions
from kinemix.core.body.character_skin import CharacterSkin
from kinemix.core.body.mannequin import Mannequin
from kinemix.core.body.motion import Motion
from kinemix.core.body.resample import resample
from kinemix.core.body.rigs.foot_lock import FootLock
from kinemix.core.body.rigs.names import vrm_name
from kinemix.core.body.rigs.onto_rig import onto_rig, stride_scale
from kinemix.core.formats.excerpt import Excerpt
from tests.characters import with_expressions
from tests.tracks import make_track, with_hands

HERE = Path(__file__).parent
LIMITS = {
    "joint error, mm": 1.0,
    "skin error, mm": 1.0,
    "length error, frames": 0.01,
    "rate error, fps": 0.001,
    "expression error": 0.001,
    "gaze error, degrees": 0.1,
    "bone direction error, degrees": 10.0,  # finds wrong axes; no avatar's T-pose is straight
    "errors": 0,
    "new warnings": 0,
    "wrong gaps": 0,
}
SKIN_SAMPLES = 300


def sampled(track: Track, rate: float) -> Motion:
    count = Excerpt(track, ExportOptions(rate)).count
    return resample(track.motion, track.time[0] + np.arange(count) / rate)


def on_mannequins(motions: list[Motion]) -> dict:
    """The joints in every frame, and some of the skin in the last."""
    skins = []
    for motion in motions:
        face = None if motion.face is None else motion.face[-1]
        figure = Mannequin.of(motion.skeleton, face is not None)
        skins.append(figure.pose(motion.joints()[-1], motion.rotations[-1], face)[0])
    return truth(np.concatenate([m.joints() for m in motions], 1), np.concatenate(skins))


def on_character(motion: Motion, path: Path) -> dict:
    skin = CharacterSkin(load_character(path))
    humanoid = skin.character.humanoid
    joints = onto_rig(motion, humanoid, FootLock())[0][:, humanoid.match[: len(motion.skeleton)]]
    for index in range(len(joints)):
        vertices = skin.pose(frame(motion, index))[0]
    return truth(joints, vertices * stride_scale(humanoid, motion.skeleton))


def truth(joints: np.ndarray, skin: np.ndarray) -> dict:
    return {"joints": joints.tolist(), "skin": skin[:: len(skin) // SKIN_SAMPLES].tolist()}


def write_cases(track: Track, other: Track | None, characters: list[Path], output: Path) -> None:
    excerpt, cases = Excerpt(track, ExportOptions()), []

    def add(name: str, suffixes: str, tracks: list[Track], character: Path | None = None) -> None:
        for suffix in suffixes.split():
            options = ExportOptions(together=True, character=character)
            export(tracks, output / (name + suffix), options, force=True)
            rate = round(excerpt.rate) if suffix == ".fbx" else excerpt.rate
            motions = [sampled(each, rate) for each in tracks]
            known = on_character(motions[0], character) if character else on_mannequins(motions)
            known |= {"skin": None} if suffix in (".bvh", ".vrma") else {}
            known |= {
                "file": name + suffix,
                "rate": rate,
                "character": character and str(character),
            }
            cases.append(known)

    add("take", ".bvh .glb .fbx .vrma", [track])
    if other:
        add("two", ".glb .fbx", [track, other])
    for path in characters:
        add(path.stem, ".glb .fbx" + " .vrma" * (path.suffix == ".vrm"), [track], path)
    export(track, output / "take.trc")
    motion = sampled(track, excerpt.rate)
    shared = {
        "cases": cases,
        "names": motion.skeleton.names,
        "vrmNames": [vrm_name(name) for name in motion.skeleton.names],
        "rate": excerpt.rate,
        "markers": track.names,
        "joints": motion.joints()[:, : len(track.names)].tolist(),
        "tracked": np.concatenate([part.tracked for part in excerpt]).tolist(),
    }
    if motion.face is not None:
        presets = expressions.vrm_presets(motion.face[-1])
        shared["expressions"] = {name: float(weight) for name, weight in presets.items()}
        shared["gaze"] = np.degrees(expressions.gaze_angles(motion.face[-1]).mean(0)).tolist()
    (output / "truth.json").write_text(json.dumps(shared))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("track", nargs="?", type=Path)
    parser.add_argument("--tools", type=Path, required=True)
    parser.add_argument("--output", type=Path, required=True)
    parser.add_argument("--characters", type=Path, help="a folder of .glb and .vrm files")
    parser.add_argument("--programs", nargs="+", default=["blender", "three", "ufbx", "opensim"])
    arguments = parser.parse_args()
    tools, output = arguments.tools.absolute(), arguments.output.absolute()
    output.mkdir(parents=True, exist_ok=True)
    if arguments.track:
        track, other = load_track(arguments.track), None
    else:
        track = make_track(90, 30000 / 1001, height=1.83, untracked=slice(40, 50))
        track = with_expressions(with_hands(track))
        other = make_track(90, 30000 / 1001, height=1.5)
        other = replace(other, poses=other.poses[::-1])
    folder = arguments.characters
    write_cases(
        track, other, sorted(folder.absolute().glob("*.[gv][lr][bm]")) if folder else [], output
    )
    programs = {
        "blender": (tools / "bpy/bin/python", "in_blender.py"),
        "three": ("node", "in_three.mjs"),
        "ufbx": (tools / "bpy/bin/python", "in_ufbx.py"),
        "opensim": (tools / "opensim/bin/python", "in_opensim.py"),
    }
    failed = False
    for name in arguments.programs:
        (program, script), report = programs[name], output / f"{name}.json"
        report.unlink(missing_ok=True)
        command = [program, HERE.absolute() / script, report, tools]
        subprocess.run(command, check=True, cwd=output, stdout=subprocess.DEVNULL)
        for subject, measures in json.loads(report.read_text()).items():
            good = all(abs(value) <= LIMITS[measure] for measure, value in measures.items())
            failed |= not good
            figures = "; ".join(f"{measure} {value:.3f}" for measure, value in measures.items())
            print(f"{'ok' if good else 'FAILED':7}{subject}: {figures}")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
