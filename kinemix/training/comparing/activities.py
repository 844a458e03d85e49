"""Clean silhouettes of single activities, on which the estimators are compared."""

import re
import statistics
from dataclasses import dataclass, replace

import numpy as np

from kinemix.core.body import state
from kinemix.core.body.skeleton import HIPS
from kinemix.core.descriptors import silhouettes
from kinemix.core.descriptors.outline import frame_mask
from kinemix.models.rows import Rows
from kinemix.training.mocap.bank import Bank
from kinemix.training.mocap.clips import HELD_OUT, RATE, Clip, split_takes
from kinemix.training.synthesis.looks import Looks, draw_looks
from kinemix.training.synthesis.render import render
from kinemix.training.synthesis.shots import Shots, Staging, draw_shots

# Patterns for the whole of a clip's description.
ACTIVITIES = {
    "Walking": r"(slow |brisk )?walk( 1|, veer \w+|, 90-degree .*)?",
    "Running": r"run(/jog)?( left| right|, veer \w+|, 90-degree .*)?",
    "Gestures": r"conversation .*|direct traffic.*|basketball signals",
    "Pantomime": r".*\(human subject\)",
    "Dancing": r"salsa dance",
}
SEQUENCE = 40  # frames in a test sequence, unless its clip ends
_SIDE = 104
_STAGING = Staging(distance=(3.0, 6.0), roll=0.0, wild_roll=0.0, variation=0.0)


@dataclass(frozen=True)
class Examples(Rows):
    contexts: np.ndarray  # [N, 120] shape contexts
    outlines: np.ndarray  # [N, D] what the shipped silhouette model reads
    states: np.ndarray  # [N, SIZE]
    windows: np.ndarray  # [N, 3] normalised


@dataclass(frozen=True)
class Activity:
    training: Examples
    sequences: list[Examples]
    unseen_subjects: bool  # whether the sequences are of subjects that no shipped model has seen


def select(clips: list[Clip], activity: str) -> list[Clip]:
    pattern = re.compile(ACTIVITIES[activity], re.IGNORECASE)
    return [clip for clip in clips if pattern.fullmatch(clip.description)]


def film(
    clips: list[Clip],
    examples: int,
    sequences: int,
    arrays: dict[str, np.ndarray],
    rng: np.random.Generator,
    side_view: bool = False,
) -> Activity:
    """Examples of an activity from all round, tested on held-out subjects if it has any.

    `side_view` is the easy case: only the subject with most takes, and only from one side.
    """
    if side_view:
        subject = statistics.mode(clip.subject for clip in clips)
        clips = [clip for clip in clips if clip.subject == subject]
    unseen = [clip for clip in clips if clip.subject in HELD_OUT]
    seen = [clip for clip in clips if clip.subject not in HELD_OUT]
    by_subject = bool(seen and unseen)
    bank, test = (Bank.of(part) for part in ((seen, unseen) if by_subject else split_takes(clips)))
    shots = _draw(bank, examples, np.zeros(1), rng, side_view)
    training = _describe(shots, draw_looks(examples, rng), arrays, moving=False)
    times = np.r_[0, np.arange(SEQUENCE) - SEQUENCE // 2] / RATE  # the camera aims at the middle
    filmed = [
        _sequence(_draw(test, 1, times, rng, side_view), arrays, rng) for _ in range(sequences)
    ]
    return Activity(training, filmed, by_subject)


def headings(states: np.ndarray) -> np.ndarray:
    """Which way the hips face [N], in radians: 0 towards the camera, pi / 2 to its left."""
    across = np.subtract(*state.centred_joints(states)[:, HIPS].swapaxes(0, 1))
    return np.arctan2(-across[:, 2], across[:, 0])


def _draw(
    bank: Bank, count: int, times: np.ndarray, rng: np.random.Generator, side_view: bool
) -> Shots:
    if not side_view:
        return draw_shots(bank, count, times, rng, _STAGING)
    shots = draw_shots(bank, 10 * count + 20, times, rng, _STAGING)
    aside = np.abs(headings(shots.states(np.ones((len(shots.up), 3)))) - np.pi / 2)
    return shots[rng.permutation(aside.argsort()[:count])]


def _sequence(shot: Shots, arrays: dict[str, np.ndarray], rng: np.random.Generator) -> Examples:
    """The frames of one person's shot, after the moment at which the camera was aimed."""
    moments = 1 + np.flatnonzero(shot.inside[0, 1:] & (shot.joints[0, 1:, 0, 2] > 1.5))
    same = np.zeros(len(moments), int)
    frames = replace(
        shot[same],
        joints=shot.joints[0, moments, None],
        rotations=shot.rotations[0, moments, None],
        contacts=shot.contacts[0, moments, None],
    )
    return _describe(frames, draw_looks(1, rng)[same], arrays, moving=True)


def _describe(shots: Shots, looks: Looks, arrays: dict[str, np.ndarray], moving: bool) -> Examples:
    """Render and describe `shots`, which are successive frames if `moving`."""
    windows = shots.windows()
    people, sides = render(shots, looks, windows, (_SIDE, _SIDE)), windows[:, 2:]
    cut_outs = [
        (*cut, frame_mask(cut[1])) for cut in zip(people.colour, people.mask // 255, strict=True)
    ]
    contexts, outlines = (
        np.array([silhouettes.describe(name, arrays, *cut) for cut in cut_outs], np.float32)
        for name in ("shape-context", "outline")
    )
    frames = np.array([frame for *_, frame in cut_outs]) * sides / _SIDE
    frames[:, :2] += windows[:, :2] - sides / 2
    motion, lag = np.full_like(frames, np.nan), round(silhouettes.LOOK_BACK * RATE)
    if moving:
        motion[lag:] = silhouettes.frame_motion(frames[lag:], frames[:-lag])
    wide_view = np.tile([-9.0, -9, 9, 9], (len(frames), 1))
    outlines = np.hstack([outlines, silhouettes.circumstances(frames, wide_view, motion)])
    return Examples(contexts, outlines, shots.states(frames[:, :3]), frames[:, :3])
