"""What each step of finishing gains on real clips, and the errors of orientation on rendered ones.

uv run python -m benchmarks.finishing [--data FOLDER]
"""

import argparse
import time
from dataclasses import astuple, fields
from pathlib import Path

import numpy as np

import kinemix
from benchmarks.common import SETS, clips, header, row
from kinemix.core.body import legs, state
from kinemix.core.body.rotations import rotate, swing, unit
from kinemix.core.body.skeleton import BODY, pair
from kinemix.core.camera import Camera
from kinemix.core.cues.model import PoseModel
from kinemix.core.descriptors.landmarks import USED
from kinemix.core.evaluation import Reference, Scores, score
from kinemix.core.scene.evidence import Evidence, Sightings
from kinemix.core.scene.track import Track
from kinemix.core.solving.stretch import STEPS
from kinemix.core.tracking.keyframed import record_landmarks
from kinemix.training.mocap.bank import Bank
from kinemix.training.mocap.clips import RATE, read_clips, split
from kinemix.training.recipes.landmarks.detection import Cropping, detect
from kinemix.training.synthesis.shots import Shots, Staging, draw_shots

MEASURES = [field.name for field in fields(Scores)][:7]


def unsmoothed(track: Track, reference: Reference) -> Scores:
    """The heaviest mode of p(x|r) in each frame, stood in the track's own world."""
    best = track.evidence.sightings.mixtures(track.evidence.camera).best()
    joints = state.centred_joints(best) @ track.poses.view.swapaxes(1, 2)
    return score(track.time, joints + track.joints[:, :1], reference)


def ablate(data: Path, cue: str, name: str) -> None:
    pairs = [(kinemix.track(v, kinemix.Settings(cue=cue)), r) for v, r in clips(data, name)]
    header(f"{cue}, {name}", *MEASURES, "below floor, cm", "ms/frame")
    row("p(x\\|r) alone", *astuple(Scores.mean([unsmoothed(*p) for p in pairs]))[:7], "", "")
    for count in range(len(STEPS) + 1):
        start = time.process_time()
        tracks = [kinemix.solve(track.evidence, steps=STEPS[:count]) for track, _ in pairs]
        cost = 1000 * (time.process_time() - start) / sum(map(len, tracks))
        scores = [score(t.time, t.joints, r) for t, (_, r) in zip(tracks, pairs, strict=True)]
        sunk = -100 * min(float(legs.sole_heights(track.joints, 1).min()) for track in tracks)
        label = f"+ {STEPS[count - 1]}" if count else "smoothed and grounded"
        row(label, *astuple(Scores.mean(scores))[:7], sunk, cost)


def projected_take(shots: Shots, times: np.ndarray, rng: np.random.Generator) -> Track:
    """A track from simulated landmarks, since the 2D network does not know rendered people."""
    camera, model = Camera.usual(1280, 720), PoseModel.load("landmarks", "bme")
    points = np.zeros((len(times), 33, 5), np.float32)
    points[:, USED] = detect(shots, times, rng, Cropping(0))[0]
    points[..., :2] = points[..., :2] * camera.focal + camera.centre
    sightings = Sightings.blank(times)
    record_landmarks(sightings, np.arange(len(times)), times, points, camera, model)
    return kinemix.solve(Evidence(sightings, camera, "landmarks", "bme"))


def orientations(data: Path) -> None:
    bank, rng = Bank.of(split(read_clips(data / "mocap"))[1]), np.random.default_rng(0)
    times, errors = np.arange(60) / RATE, []
    for _ in range(60):
        shots = draw_shots(bank, 1, times, rng, Staging(distance=(3, 6), variation=0.5))
        track = projected_take(shots, times, rng)
        mixtures = track.evidence.sightings.mixtures(track.evidence.camera)
        to_camera = state.view(mixtures.mean()) @ track.poses.view.swapaxes(1, 2)
        errors.append(
            shots.rotations[0].swapaxes(-1, -2) @ to_camera[:, None] @ track.poses.rotations
        )
    error = np.concatenate(errors)

    def angle(rotations: np.ndarray) -> np.ndarray:
        return np.degrees(np.arccos(np.clip((np.trace(rotations, 0, -1, -2) - 1) / 2, -1, 1)))

    header("Held-out subjects, degrees", "Median", "95th percentile")
    for name in ("Arm", "ForeArm", "UpLeg", "Leg"):
        bones, turns = unit(BODY.offsets[pair(name) + 1]), error[:, pair(name)]
        twist = angle(swing(rotate(turns, bones), bones) @ turns)
        row(f"twist of {name}", *np.percentile(twist, [50, 95]).tolist())
    for name, joints in (
        ("Head", BODY.index["Head"]),
        ("Hand", pair("Hand")),
        ("Foot", pair("Foot")),
    ):
        row(f"whole rotation of {name}", *np.percentile(angle(error[:, joints]), [50, 95]).tolist())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    data = parser.parse_args().data
    for cue, name in (
        ("landmarks", SETS[0]),
        ("landmarks", SETS[1]),
        ("silhouette", SETS[0]),
        ("hog", SETS[0]),
    ):
        ablate(data, cue, name)
    orientations(data)


if __name__ == "__main__":
    main()
