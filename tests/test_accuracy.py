"""Accuracy may not fall below the committed baseline.

After a change that is meant to move it, `uv run python -m tests.test_accuracy` rewrites the table.
"""

import csv
import tempfile
from pathlib import Path

import pytest

import kinemix
from kinemix.core.evaluation import LIMBS, Reference, Scores
from kinemix.training.synthesis.demo import Demo
from tests.footage import write_video

BASELINE = Path(__file__).with_name("baseline.tsv")
ERRORS = ("pose", "clip", "path", "jitter")
# Processors round differently, which moves keyframes and masks a little.
TOLERANCE = {"pose": 1.06, "clip": 1.08, "path": 1.2, "jitter": 1.15}
with BASELINE.open() as file:
    ROWS = list(csv.DictReader(file, delimiter="\t"))


def measure(row, folder):
    """The mean scores of a row's footage: the demo, written to `folder`, or the real set there."""
    settings = kinemix.Settings(row["cue"], row["model"], causal=row["mode"] == "causal")
    if row["footage"] == "demo":
        demo, frames = Demo(), range(20, 520)
        write_video(folder / "demo.mp4", [demo.frame(index).image for index in frames])
        reference = Reference(demo.joints[frames][:, LIMBS], demo.in_view[frames], demo.rate)
        return kinemix.evaluate(kinemix.track(folder / "demo.mp4", settings), reference)
    videos = sorted((folder / "reference" / row["footage"]).glob("*.mp4"))
    return Scores.mean(
        [kinemix.evaluate(kinemix.track(v, settings), v.with_suffix(".npz")) for v in videos]
    )


@pytest.mark.parametrize("row", ROWS, ids=lambda row: "-".join(list(row.values())[:4]))
def test_accuracy_holds(row, request):
    folder = request.getfixturevalue("tmp_path" if row["footage"] == "demo" else "data")
    if row["cue"] == "landmarks":
        request.getfixturevalue("networks")
    scores = measure(row, folder)
    for name in ERRORS:
        assert getattr(scores, name) <= TOLERANCE[name] * float(row[name]), name
    assert scores.tracked >= float(row["tracked"]) - 2
    assert scores.agility >= min(float(row["agility"]), 1) - 0.05


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for row in ROWS:
            folder = scratch if row["footage"] == "demo" else "../shared/data"
            scores = vars(measure(row, Path(folder)))
            row.update({name: f"{scores[name]:.2f}" for name in list(row)[4:]})
    lines = [ROWS[0].keys(), *(row.values() for row in ROWS)]
    BASELINE.write_text("".join("\t".join(line) + "\n" for line in lines))
