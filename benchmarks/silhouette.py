"""Score the silhouette cue on rendered videos of subjects and scenes that training never saw.

python -m benchmarks.silhouette ../shared/data
"""

import argparse
import tempfile
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np

from kinemix.core.body import state
from kinemix.core.errors import KinemixError
from kinemix.core.evaluation import LIMBS, Reference, Scores, evaluate, score
from kinemix.core.scene.settings import Settings
from kinemix.core.scene.track import Track
from kinemix.core.tracking.offline import track
from kinemix.training.mocap.bank import Bank
from kinemix.training.mocap.clips import RATE, read_clips, split
from kinemix.training.synthesis.backgrounds import read_backgrounds
from kinemix.training.synthesis.sequences import Sequence, draw_sequence


def single_frames(found: Track, reference: Reference) -> Scores:
    """The scores of the likeliest mode of p(x|r) in each frame, without the filter."""
    seen = found.evidence.sightings[found.tracked]
    joints = state.camera_joints(seen.mixtures(found.evidence.camera).best()) * (1, -1, -1)
    latest = np.maximum(np.cumsum(found.tracked) - 1, 0)
    return score(found.time, joints[latest], reference)


def score_sequence(sequence: Sequence, model: str, folder: Path) -> dict[str, Scores]:
    """The scores of each way of tracking that found somebody."""
    video, empty = folder / "video.avi", folder / "empty.png"
    cv2.imwrite(str(empty), sequence.room)
    writer = cv2.VideoWriter(
        str(video), cv2.VideoWriter.fourcc(*"MJPG"), RATE, sequence.room.shape[1::-1]
    )
    for frame in sequence:
        writer.write(frame.image)
    writer.release()
    reference = Reference(sequence.joints[:, LIMBS], np.ones(len(sequence.joints), bool), RATE)
    scores = {}
    for name, settings in {
        "offline, no background": Settings("silhouette", model),
        "offline, --background": Settings("silhouette", model, background=empty),
        "causal, --background": Settings("silhouette", model, True, empty),
    }.items():
        try:
            found = track(video, settings)
        except KinemixError:
            continue
        scores[name] = evaluate(found, reference)
        if settings.causal:
            scores["single frames, --background"] = single_frames(found, reference)
    return scores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with mocap/ and backgrounds/")
    parser.add_argument("--count", type=int, default=30, help="videos, of up to 3 s each")
    parser.add_argument("--model", default="bme")
    options = parser.parse_args()
    bank = Bank.of(split(read_clips(options.data / "mocap"))[1])
    photos, rng = read_backgrounds(options.data / "backgrounds")[1], np.random.default_rng(0)
    results = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        for _ in range(options.count):
            sequence = draw_sequence(bank, rng.choice(photos), rng)
            for name, scores in score_sequence(sequence, options.model, Path(folder)).items():
                results[name].append(scores)
    print("| | videos with a track | pose, mm | clip, mm | jitter, m/s² |\n" + "| --- " * 5 + "|")
    for name, rows in results.items():
        mean = Scores.mean(rows)
        print(f"| {name} | {len(rows)} | {mean.pose:.0f} | {mean.clip:.0f} | {mean.jitter:.1f} |")


if __name__ == "__main__":
    main()
