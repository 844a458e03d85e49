"""The hog cue's error with a still and a hand-held camera.

python -m benchmarks.hog ../shared/data
"""

import argparse
import tempfile
from pathlib import Path

import cv2

from kinemix.core.evaluation import Reference, Scores, evaluate
from kinemix.core.scene.settings import Settings
from kinemix.core.tracking.offline import track
from kinemix.core.video.recording import Recording
from kinemix.training.synthesis.handheld import shake

SETTINGS = Settings(cue="hog")


def write_shaken(video: Path, path: Path, rate: float) -> Path:
    recording = Recording(video)
    size = recording.width, recording.height
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), rate, size)
    for frame in shake(recording):
        writer.write(frame.image)
    writer.release()
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="a folder that holds reference/opencap-lab/")
    videos = sorted((parser.parse_args().data / "reference" / "opencap-lab").glob("*.mp4"))
    print("| Clip | Pose error, mm | hand-held | Tracked, % | hand-held |")
    print("| --- |" + " ---: |" * 4)

    def report(name: str, still: Scores, shaken: Scores) -> None:
        figures = still.pose, shaken.pose, still.tracked, shaken.tracked
        print(f"| {name} | {' | '.join(f'{figure:.0f}' for figure in figures)} |", flush=True)

    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for video in videos:
            reference = Reference.load(video.with_suffix(".npz"))
            shaken = write_shaken(video, Path(folder, video.name), reference.fps)
            rows.append([evaluate(track(path, SETTINGS), reference) for path in (video, shaken)])
            report(video.stem, *rows[-1])
    report("mean", *(Scores.mean(list(column)) for column in zip(*rows, strict=True)))


if __name__ == "__main__":
    main()
