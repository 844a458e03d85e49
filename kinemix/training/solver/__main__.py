"""Rebuild `assets/solver.json`.

python -m kinemix.training.solver DATA WORK

DATA holds the mocap and `backgrounds`. The films are kept in WORK, and not made twice.
"""

from argparse import ArgumentParser
from pathlib import Path

import numpy as np

from kinemix.core.errors import KinemixError
from kinemix.core.progress import Progress
from kinemix.core.scene.settings import Settings
from kinemix.core.solving.weights import PATH, learned
from kinemix.core.tracking.offline import track
from kinemix.training.mocap.clips import RATE, read_clips, split
from kinemix.training.solver.footage import films
from kinemix.training.solver.learning import Example, learn
from kinemix.training.synthesis.backgrounds import read_backgrounds

FILMS, STEPS = 100, 300


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    options = parser.parse_args()
    data, work = options.data, options.work
    videos = [work / f"{number:03}.mp4" for number in range(FILMS)]
    if not all(video.with_suffix(".npz").exists() for video in videos):
        clips = [clip for pack in sorted(data.glob("mocap*")) for clip in read_clips(pack)]
        held = [clip for clip in split(clips)[1] if len(clip.motion.time) >= RATE]
        photos = list(read_backgrounds(data / "backgrounds")[1])
        work.mkdir(parents=True, exist_ok=True)
        made = films(sorted(held, key=lambda clip: clip.name), photos, FILMS)
        for video, film in zip(videos, made, strict=True):
            film.save(video)
    examples = []
    for video in videos:
        try:
            evidence = track(video, Settings(cue="landmarks")).evidence
        except KinemixError as error:  # the network does not see every rendered person
            print(error)
        else:
            examples.append(Example(evidence, np.load(video.with_suffix(".npz"))["body_joints"]))
    learn(examples, learned(), STEPS, Progress()).save(PATH)


if __name__ == "__main__":
    main()
