"""What the modes are worth: to wrong limbs in real footage, and against one Gaussian on renders.

python -m benchmarks.modes DATA
"""

import sys
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from benchmarks.common import SCRATCH, header, row
from benchmarks.renders import captured, framing
from kinemix import Settings, track
from kinemix.core.body import state
from kinemix.core.body.limbs import CHAINS, WRONG, chain_angle
from kinemix.core.body.parts import PARTS
from kinemix.core.body.skeleton import LIMBS
from kinemix.core.evaluation import Reference, evaluate, similarity
from kinemix.core.scene.evidence import Evidence
from kinemix.core.scene.track import Track
from kinemix.core.solving.solve import solve
from kinemix.models.factored import FactoredMixture
from kinemix.models.mixture import MODES, Mixture
from kinemix.training.synthesis.backgrounds import read_backgrounds
from kinemix.training.synthesis.filming import Actor, Film
from kinemix.training.synthesis.room import Room

# Held-out trials, from bearings at which limbs point at the camera or hide behind each other.
AMBIGUOUS = {"02_05": (0, 180), "02_07": (0, 180), "74_06": (0, 180), "07_04": (0, 90)}
AMBIGUOUS |= {"06_14": (90, 180), "124_13": (0, 90)}
_CHAINS = np.argmax(CHAINS[..., None] == LIMBS, -1)


def hypothesis_errors(found: Track, reference: Reference) -> np.ndarray:
    """Degrees [N, 5, 4] of each hypothesis's limbs, all under the selected pose's fit per frame."""
    rows = reference.valid & found.tracked
    joints, truth = found.poses.hypotheses[rows][:, :, LIMBS], reference.joints[rows]
    turn = similarity(*(p - p.mean(1, keepdims=True) for p in (joints[:, 0], truth)))[1]
    return chain_angle((joints @ turn[:, None])[:, :, _CHAINS], truth[:, None, _CHAINS])


def wrong_limbs(name: str, pairs: list[tuple[Track, Reference]]) -> None:
    errors = np.concatenate([hypothesis_errors(*pair) for pair in pairs])
    shown = np.concatenate([(t.poses.weights[t.tracked] > 0).sum(1) for t, _ in pairs])
    wrong, halved = errors[:, 0] > WRONG, errors.min(1) < errors[:, 0] / 2
    shares = wrong.mean(), halved[wrong].mean() if wrong.any() else np.nan, (shown == 1).mean()
    row(name, *(100 * float(share) for share in shares), float(shown.mean()))


def merged(evidence: Evidence) -> Evidence:
    """The same evidence with each frame's mixture as one Gaussian of the same moments."""
    sightings = evidence.sightings[np.arange(len(evidence.sightings))]
    rows = np.flatnonzero(sightings.tracked)
    mixture = FactoredMixture.of(sightings[rows].experts(), PARTS)
    moments = (a[:, None].repeat(MODES, 1) for a in mixture.blend(mixture.marginals()))
    sightings.fill(rows, sightings.window[rows], Mixture(mixture.weights, *moments))
    return replace(evidence, sightings=sightings)


def likelihood(evidence: Evidence, film: Film) -> float:
    """The mean log density, per joint, of the true limbs' joints in single frames."""
    rows, truth = evidence.sightings.tracked, film.truth()
    joints = film.path.to_camera(truth["body_joints"])[rows]
    window = evidence.camera.normalise(evidence.sightings.window[rows])
    unused = truth["body_rotations"][rows], joints[:, 0], np.zeros((len(joints), 2))
    powers = np.zeros(state.SIZE)
    state.vectors(powers, state.POINTS)[LIMBS] = 1
    mixture = FactoredMixture.of(evidence.sightings[rows].experts(), PARTS)
    mixture = replace(mixture, parts=replace(PARTS, powers=powers))
    return float(mixture.given(state.encode(joints, *unused, window))[1].mean() / len(LIMBS))


def ambiguous_films(data: Path, folder: Path) -> list[tuple[Path, Film]]:
    photos, films = list(read_backgrounds(data / "backgrounds")[1]), []
    for number, (trial, bearings) in enumerate(AMBIGUOUS.items()):
        actor = Actor.of(captured(data, trial, 75), 200 + number)
        for bearing in bearings:
            video, path = folder / f"{trial}-{bearing}.mp4", framing(actor, bearing)
            films.append((video, film := Film([actor], path, Room(photos, number))))
            if not video.exists():
                film.save(video)
                empty = film.room.picture(path.camera, path.turn[0], path.eye[0])
                cv2.imwrite(str(video.with_suffix(".png")), empty)
    return films


def against_one(cue: str, films: list[tuple[Evidence, Film, Reference]]) -> None:
    for name, change in (("Modes", lambda evidence: evidence), ("One Gaussian", merged)):
        table = []
        for evidence, film, reference in films:
            scores = evaluate(solve(change(evidence)), reference)
            table.append((scores.pose, scores.clip, likelihood(change(evidence), film)))
        row(cue, name, *np.mean(table, 0).tolist())


def main(data: Path) -> None:
    header("", "Wrong limbs, %", "Of those halved, %", "Frames with one answer, %", "Hypotheses")
    for name in ("laas-parkour", "opencap-lab"):
        videos = sorted((data / "reference" / name).glob("*.m[pk][4v]"))
        wrong_limbs(name, [(track(v), Reference.load(v.with_suffix(".npz"))) for v in videos])
    header("Cue", "", "Pose, mm", "Clip, mm", "Log density per joint")
    films = ambiguous_films(data, SCRATCH)
    for cue in ("landmarks", "silhouette"):
        takes = []
        for video, film in films:
            room = video.with_suffix(".png") if cue == "silhouette" else None
            found = track(video, Settings(cue=cue, background=room))
            takes.append((found.evidence, film, Reference.load(video.with_suffix(".npz"))))
        against_one(cue, takes)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
