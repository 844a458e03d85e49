"""Accuracy may not fall below the committed baseline.

After a change that is meant to move it, `uv run python -m tests.test_accuracy` rewrites the table.
"""

import csv
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest

import kinemix
from benchmarks.renders import CAPTURED, captured, framing
from kinemix.core.evaluation import LIMBS, Reference, Scores, hip_rise
from kinemix.training.synthesis.demo import Demo
from kinemix.training.synthesis.demo_motion import hop, walk
from kinemix.training.synthesis.filming import Actor, Film
from tests.footage import write_video

BASELINE = Path(__file__).with_name("baseline.tsv")
# Processors round differently, which moves keyframes and masks a little. An error may grow by a
# factor, and then by an amount.
TOLERANCE = {
    "pose": (1.06, 0),
    "clip": (1.08, 0),
    "path": (1.2, 3),
    "jitter": (1.15, 0),
    "slide": (1.3, 1),
}
# These have a right value, and may get this much further from it.
AIMS = {"agility": (1, 0.05), "coverage": (90, 4), "travel": (1, 0.04), "rise": (0, 2)}
MADE_UP = ("demo", "hop", "walk")  # footage that needs no data
ATHLETIC = ("athletic-jumpshot", "athletic-cartwheel", "throw-pitch", "kick-side")
with BASELINE.open() as file:
    ROWS = list(csv.DictReader(file, delimiter="\t"))


def footage(name, data, scratch):
    """Videos, each with its reference."""
    if name == "demo":
        demo, frames = Demo(), range(20, 520)
        write_video(scratch / "demo.mp4", [demo.frame(index).image for index in frames])
        truth = demo.joints[frames][:, LIMBS], demo.in_view[frames], demo.rate
        return [(scratch / "demo.mp4", Reference(*truth))]
    if name == "hop":
        motions = [(hop(0.26), 40)]
    elif name == "walk":
        motions = [(walk([(0, -1.8, 0, 90), (3, 1.8, 0, 90)]), 50)]
    elif name == "athletic":
        trials = (CAPTURED[one] for one in ATHLETIC)
        motions = [(captured(data, trial, 70), bearings[0]) for trial, _, bearings in trials]
    else:
        videos = sorted((data / "reference" / name).glob("*.m[pk][4v]"))
        return [(video, Reference.load(video.with_suffix(".npz"))) for video in videos]
    videos = [scratch / f"{name}-{number}.mp4" for number in range(len(motions))]
    for clothes, (video, (motion, bearing)) in enumerate(zip(videos, motions, strict=True)):
        actor = Actor.of(motion, clothes)
        Film([actor], framing(actor, bearing)).save(video)
    return [(video, Reference.load(video.with_suffix(".npz"))) for video in videos]


def measure(row, data, scratch):
    """The mean scores of a row's footage, and for the hop the error of its `rise` in cm."""
    settings = kinemix.Settings(row["cue"], row["model"], causal=row["mode"] == "causal")
    pairs = [(kinemix.track(v, settings), r) for v, r in footage(row["footage"], data, scratch)]
    (track, reference), scores = pairs[0], Scores.mean([kinemix.evaluate(*pair) for pair in pairs])
    rise = 100 * (hip_rise(track.joints[:, LIMBS]) - hip_rise(reference.joints))
    return vars(scores) | {"rise": rise if row["footage"] == "hop" else np.nan}


@pytest.mark.parametrize("row", ROWS, ids=lambda row: "-".join(list(row.values())[:4]))
def test_accuracy_holds(row, request, tmp_path):
    data = None if row["footage"] in MADE_UP else request.getfixturevalue("data")
    if row["cue"] == "landmarks":
        request.getfixturevalue("networks")
    scores = measure(row, data, tmp_path)
    for name, (factor, amount) in TOLERANCE.items():
        assert scores[name] <= factor * float(row[name]) + amount, name
    for name, (right, amount) in AIMS.items():
        if row[name] != "nan":
            assert abs(scores[name] - right) <= abs(float(row[name]) - right) + amount, name
    assert scores["tracked"] >= float(row["tracked"]) - 2


if __name__ == "__main__":
    data = Path(sys.argv[1] if len(sys.argv) > 1 else "../shared/data")
    with tempfile.TemporaryDirectory() as scratch:
        for row in ROWS:
            scores = measure(row, data, Path(scratch))
            row.update({name: f"{scores[name]:.2f}" for name in list(row)[4:]})
    lines = [ROWS[0].keys(), *(row.values() for row in ROWS)]
    BASELINE.write_text("".join("\t".join(line) + "\n" for line in lines))
