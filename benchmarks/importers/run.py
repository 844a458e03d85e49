"""Export a track, import the files into other programs, and compare what they see with the track.

    python -m benchmarks.importers.run [TRACK.npz] --tools DIR --output DIR

docs/formats.md says how to fill the tools folder. Without a track, a synthetic walk is used.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path

import numpy as np

from kinemix.core.body.mannequin import Mannequin
from kinemix.core.body.skeleton import ANKLE_HEIGHT, BODY, HEIGHT
from kinemix.core.formats.excerpt import Excerpt
from kinemix.core.formats.export import ExportOptions, export
from kinemix.core.formats.track_file import load_track
from tests.tracks import make_track

HERE = Path(__file__).parent
LIMITS = {
    "joint error, mm": 1.0,
    "height error, mm": 1.0,
    "length error, frames": 0.01,
    "bone direction error, degrees": 0.5,
    "hip error, mm": 1.0,
    "skin error, mm": 1.0,
    "errors and warnings": 0,
    "wrong gaps": 0,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("track", nargs="?", type=Path)
    parser.add_argument("--tools", type=Path, required=True)
    parser.add_argument("--output", type=Path, required=True)
    arguments = parser.parse_args()
    tools, output = arguments.tools.absolute(), arguments.output.absolute()
    output.mkdir(parents=True, exist_ok=True)
    if arguments.track:
        track = load_track(arguments.track)
    else:
        track = make_track(240, 30000 / 1001, height=1.83, untracked=slice(100, 110))
    for extension in ("bvh", "glb", "trc"):
        export(track, output / f"take.{extension}")
    take = Excerpt(track, ExportOptions())
    last = list(take)[-1].motion
    skin, _ = Mannequin.of(track.skeleton).pose(last.joints()[-1], last.rotations[-1])
    truth = {
        "names": BODY.names,
        "rate": take.rate,
        "height": track.skeleton.stature,
        "sole": float(ANKLE_HEIGHT * track.skeleton.stature / HEIGHT),
        "joints": np.concatenate([part.motion.joints() for part in take]).tolist(),
        "skin": skin.tolist(),
        "tracked": np.concatenate([part.tracked for part in take]).tolist(),
    }
    (output / "truth.json").write_text(json.dumps(truth))
    failed = False
    for name, program, script in [
        ("blender", tools / "bpy/bin/python", "in_blender.py"),
        ("three", "node", "in_three.mjs"),
        ("opensim", tools / "opensim/bin/python", "in_opensim.py"),
    ]:
        report = output / f"{name}.json"
        report.unlink(missing_ok=True)
        command = [program, HERE.absolute() / script, report, tools]
        subprocess.run(command, check=True, cwd=output, stdout=subprocess.DEVNULL)
        for subject, measures in json.loads(report.read_text()).items():
            for measure, value in measures.items():
                good = abs(value) <= LIMITS[measure]
                failed |= not good
                print(f"{subject:20}{measure:32}{value:9.3f}  {'ok' if good else 'FAILED'}")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
