"""The face on rendered films with known truth, and on real clips.

    uv run python -m benchmarks.face ../shared/data ANNY_DATA FILMS [tracking] [spaces] [real]

ANNY_DATA is the `anny/data` folder of the anny package. The films are rendered once, into FILMS.
"""

import sys
import tomllib
from collections import defaultdict
from itertools import combinations
from pathlib import Path

import cv2
import numpy as np

import kinemix
from benchmarks.common import header, row
from benchmarks.face_films import CAMERA, LEVEL, Take, takes
from kinemix.core.body.expressions import INDEX, gaze_angles, sides
from kinemix.core.body.quaternions import to_vector
from kinemix.core.body.rotations import from_vector
from kinemix.core.body.skeleton import BODY, SHOULDERS
from kinemix.core.camera import ray_frame
from kinemix.core.cues.face import points
from kinemix.core.cues.face.flow import FaceFlow
from kinemix.core.cues.face.mesh import FaceMesh
from kinemix.core.cues.face.model import FaceModel
from kinemix.core.cues.face.points import FACING
from kinemix.core.cues.face.tracker import FaceTracker
from kinemix.core.cues.landmarks.networks import FACE, find_networks
from kinemix.core.progress import Progress
from kinemix.training.faces.examples import draw_examples
from kinemix.training.faces.films import RATE
from kinemix.training.faces.fitting import fit_shape_space, turned_shapes
from kinemix.training.faces.makehuman import Human
from kinemix.training.synthesis.backgrounds import read_backgrounds

HEAD, LIDS, JAW = BODY.index["Head"], sides("eyeBlink"), INDEX["jawOpen"]
SHUT = 0.5  # the weight from which a lid counts as a blink
MODES = {
    "--face": kinemix.Settings(face=True),
    "--face --causal": kinemix.Settings(face=True, causal=True),
    "body alone": kinemix.Settings(),
}


def degrees(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.degrees(np.linalg.norm(to_vector(a.swapaxes(-1, -2) @ b), axis=-1))


def pitch(track: kinemix.Track, rows: slice = slice(None)) -> float:
    """Degrees above the world's horizon."""
    ahead = track.poses.rotations[rows, HEAD, 1, 2][track.tracked[rows]]
    return float(np.degrees(np.arcsin(np.median(ahead))))


def score(take: Take, track: kinemix.Track, found: dict[str, list]) -> None:
    heads, truth = track.poses.rotations[:, HEAD], take.script.face
    if take.kind == "turns":
        anchors = track.poses.pixels[:, SHOULDERS].mean(1).astype(float)
        rays = ray_frame(track.views[0].shots[0].camera.normalise(anchors))
        seen = FACING @ rays @ track.poses.view.swapaxes(1, 2) @ heads  # as the camera sees it
        found["rotation"].append(degrees(seen, take.script.turns)[track.tracked].mean())
    if take.kind in ("turns", "fills"):
        found[take.kind].append(pitch(track, slice(round(LEVEL * RATE))))
    if take.kind == "fills":
        found["shake"].append(degrees(heads[1:], heads[:-1]).mean())
    if not track.face_names:
        return
    lids, blinking = track.face[:, LIDS], np.convolve(truth[:, LIDS[0]] > 0.01, np.ones(5), "same")
    found["false"].append(
        (np.diff((lids.max(1) > SHUT) * (blinking == 0) * 1, prepend=0) > 0).sum()
    )
    found["minutes"].append(len(track) / RATE / 60)
    if take.kind == "turns":
        found["leak"].append([lids.max(), track.face[:, JAW].max()])
    if take.kind == "talks":
        ends = np.flatnonzero(np.diff(blinking > 0)).reshape(-1, 2)
        found["caught"] += [lids[first:last].min(1).max() > SHUT for first, last in ends]
        pairs = [
            (face[:, JAW], face[:, INDEX["mouthSmileLeft"]], *gaze_angles(face)[:, 0].T)
            for face in (track.face, truth)
        ]
        found["pairs"].append(np.array(pairs)[..., blinking == 0])


def tracking(films: list[Take]) -> None:
    results = {mode: defaultdict(list) for mode in MODES}
    for mode, settings in MODES.items():
        for take in films:
            if take.kind in ("turns", "fills") or (take.kind == "talks" and settings.face):
                score(take, kinemix.track(take.video, settings), results[mode])
    titles = "Rotation, mean", "worst person", "Level gaze, mean", "worst person"
    header("", *titles, "Close-up: level gaze, worst", "shake per frame")
    for mode, found in results.items():
        errors, level, close = (np.abs(found[name]) for name in ("rotation", "turns", "fills"))
        row(
            mode,
            errors.mean(),
            errors.max(),
            level.mean(),
            level.max(),
            close.max(),
            np.mean(found["shake"]),
        )
    titles = "Blinks caught", "False blinks", "Lid while turning", "Jaw while turning"
    header("", *titles, "r: jaw", "smile", "gaze sideways", "gaze upward")
    for mode, found in results.items():
        if found["caught"]:
            caught = f"{sum(found['caught'])} of {len(found['caught'])}"
            false = f"{sum(found['false'])} in {sum(found['minutes']):.1f} min"
            ours, true = np.concatenate(found["pairs"], -1)
            agreement = (np.corrcoef(pair)[0, 1] for pair in zip(ours, true, strict=True))
            row(mode, caught, false, *np.max(found["leak"], 0).tolist(), *agreement)


def spaces(films: list[Take], data: Path, anny: Path) -> None:
    """The sparse spectral space beside PCA, both learned from the same faces."""
    mesh, model = FaceMesh(find_networks(None, Progress(), [FACE])), FaceModel.load()
    rng, photos = np.random.default_rng(2), read_backgrounds(data / "backgrounds")[0]
    examples = draw_examples(Human.read(anny), mesh, photos, 80, rng).with_mirror_images()
    examples = examples[rng.permutation(np.flatnonzero(~examples.covered))]
    held = examples.person % 80 >= 60
    learned = {
        name: fit_shape_space(examples[~held], model.neutral, linear)
        for name, linear in (("sparse spectral", False), ("PCA", True))
    }
    errors = defaultdict(list)
    for take in (take for take in films if take.kind in ("turns", "covers")):
        frames, body = list(kinemix.Recording(take.video)), kinemix.track(take.video).evidence
        visible = np.ones((len(frames), points.COUNT), bool)
        visible[:, points.MOUTH] = take.script.hand[:, None] < 0.6
        tracker, faces = FaceTracker(mesh, model), []
        for frame, landmarks in zip(frames[:150], body.sightings.points, strict=False):
            tracker.step(frame, landmarks)
            faces.append(tracker.face)
        # Flow alone from frame to frame for 0.5 s: through each turn, and as the hand comes.
        for key in range(30, 150, 15) if take.kind == "turns" else (33, 36, 39, 99, 102, 105):
            for name, space in learned.items() if faces[key] is not None else ():
                landmarks = faces[key]
                for at in range(key + 1, key + 16):
                    flow = FaceFlow(space, frames[at - 1].image, landmarks)
                    landmarks, _ = flow.step(frames[at].image, visible[at])
                ray = ray_frame(CAMERA.normalise(landmarks[points.RIGID, :2].mean(0)))
                turn = FACING @ ray @ FACING @ model.read(landmarks)[0]
                errors[name, take.kind].append(degrees(turn, take.script.turns[at]))
    shapes = turned_shapes(examples[held], model.neutral)
    size = np.sqrt(model.neutral.var(0).sum())
    far = np.abs(examples.turn[held, 2, 0]) > np.sin(np.radians(45))
    titles = "Shape lost, mm: within 45°", "beyond", "Rotation after flow: turning", "mouth covered"
    header("Space", *titles)
    for name, space in learned.items():
        kept = space.decoder.transform(space.encoder.transform(shapes.reshape(len(shapes), -1)))
        lost = np.linalg.norm(kept.reshape(shapes.shape) - shapes, axis=2).mean(1) * size
        turning, covered = (np.mean(errors[name, kind]) for kind in ("turns", "covers"))
        row(name, lost[~far].mean(), lost[far].mean(), turning, covered)


def real(data: Path) -> None:
    """The level cameras of the head-pose clips, and how far four calibrated views agree."""
    header("Pitch in the world", "--face", "body alone")
    for clip in sorted(data.glob("clips/intel-sample-videos/head-pose-*.gif")):
        tracks = (kinemix.track(clip, kinemix.Settings(face=face)) for face in (True, False))
        row(clip.stem.removeprefix("head-pose-face-detection-"), *map(pitch, tracks))
    folder, views = data / "clips/caliscope", {}
    for name, camera in tomllib.loads((folder / "camera_array.toml").read_text())[
        "cameras"
    ].items():
        seen = kinemix.track(folder / f"seated_cam{name}.mp4", MODES["--face"]).evidence.sightings
        centres = seen.face_points[:, None, points.RIGID, :2].mean(2).astype(float)
        lens = np.array(camera["matrix"]), np.array(camera["distortions"])
        rays = np.transpose(camera["rotation"]) @ ray_frame(
            cv2.undistortPoints(centres, *lens)[:, 0]
        )
        views[name] = rays @ FACING @ from_vector(seen.face_turn), seen.face_seen
    header("Cameras", "Frames", "Median disagreement")
    for (a, (first, here)), (b, (second, there)) in combinations(views.items(), 2):
        row(f"{a} and {b}", (here & there).sum(), np.median(degrees(first, second)[here & there]))


if __name__ == "__main__":
    data, anny, folder = map(Path, sys.argv[1:4])
    parts = sys.argv[4:] or ("tracking", "spaces", "real")
    folder.mkdir(exist_ok=True)
    films = list(takes(anny, data / "backgrounds", folder))
    if "tracking" in parts:
        tracking(films)
    if "spaces" in parts:
        spaces(films, data, anny)
    if "real" in parts:
        real(data)
