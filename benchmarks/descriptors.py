"""Compare the hog cue's descriptors, with and without RCA and CCA.

    python -m benchmarks.descriptors ../shared/data

Every row trains the same small basis on the same crops, and is scored on crops of subjects and
panoramas that it has not seen. The part filters are the shipped ones; codebooks are learned here.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from kinemix.core.body import state
from kinemix.core.cues.model import PoseModel
from kinemix.core.descriptors.hog import DESCRIPTORS, Reader
from kinemix.core.evaluation import LIMBS, pose_error
from kinemix.training.basis import BasisTrainer
from kinemix.training.mocap.bank import Bank
from kinemix.training.mocap.clips import read_clips, split
from kinemix.training.recipes.base import Schedule
from kinemix.training.recipes.hog.codebooks import learn_codebooks
from kinemix.training.recipes.hog.crops import draw_crops
from kinemix.training.recipes.hog.recipe import SUPPRESSORS
from kinemix.training.synthesis.backgrounds import read_backgrounds

SCHEDULE = Schedule(width=192, blocks=1, features=96, rounds=1, steps=500, batch=192)


def draw(bank: Bank, photos: np.ndarray, count: int, views: int) -> tuple[np.ndarray, np.ndarray]:
    """Crops [count, views, SIDE, SIDE, 3] and their states [count, SIZE]."""
    batches = draw_crops(bank, photos, count, np.random.default_rng(0), views=views)
    images, states = zip(*((c.images, c.shots.states(c.windows)) for c in batches), strict=True)
    return np.concatenate(images), np.concatenate(states)


def timed(function: Callable, inputs: np.ndarray) -> tuple[np.ndarray, float]:
    """The function of each input, and the milliseconds of CPU that one call takes."""
    function(inputs[0])
    start = time.process_time()
    outputs = [function(one) for one in inputs]
    return np.array(outputs), 1000 * (time.process_time() - start) / len(inputs)


def regress(chunklets: np.ndarray, states: np.ndarray, tests: np.ndarray) -> np.ndarray:
    """The states predicted for `tests` [M, D] after training on `chunklets` [N, V, D]."""
    rng = np.random.default_rng(0)
    inputs, states = np.concatenate(chunklets), states.repeat(chunklets.shape[1], 0)
    trainer = BasisTrainer(SCHEDULE, inputs, states, rng)
    trainer.run_round(0, trainer.whiten(inputs), states, rng)
    return trainer.mixture(trainer.basis().transform(tests)).best()


def error(predicted: np.ndarray, truth: np.ndarray) -> float:
    return 1000 * pose_error(*(state.centred_joints(s)[:, LIMBS] for s in (predicted, truth)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="a folder that holds mocap/ and backgrounds/")
    parser.add_argument("--people", type=int, default=10_000, help="to train on, in two views each")
    parser.add_argument("--only", nargs="+", choices=DESCRIPTORS, default=list(DESCRIPTORS))
    arguments = parser.parse_args()
    seen, unseen = (Bank.of(clips) for clips in split(read_clips(arguments.data / "mocap")))
    photos, other_photos = read_backgrounds(arguments.data / "backgrounds")
    images, states = draw(seen, photos, arguments.people, 2)
    test_images, truth = draw(unseen, other_photos, 2000, 1)

    print("| Descriptor | Size | Error, mm | with RCA | with CCA | CPU, ms | with RCA or CCA |")
    print("| --- |" + " ---: |" * 6)
    for name in arguments.only:
        if name == "parts":
            arrays = PoseModel.load("hog", "bme").arrays
        else:
            arrays = learn_codebooks(name, images[:256, 0], np.random.default_rng(0))
        describe = Reader(name, arrays).describe
        chunklets = np.array([[describe(view) for view in views] for views in images])
        tests, cost = timed(describe, test_images[:, 0])
        errors = [error(regress(chunklets, states, tests), truth)]
        for suppressor in SUPPRESSORS.values():
            model = suppressor().fit(chunklets)
            project = partial(np.dot, b=model.components_.T.astype(np.float32))
            projected, extra = timed(project, tests)
            inputs = project(np.concatenate(chunklets)).reshape(*chunklets.shape[:2], -1)
            errors.append(error(regress(inputs, states, projected), truth))
        cells = [tests.shape[1], *map(round, errors), f"{cost:.2f}", f"{cost + extra:.2f}"]
        print(f"| `{name}` | {' | '.join(map(str, cells))} |", flush=True)
    frozen = min(error(np.broadcast_to(pose, truth.shape), truth) for pose in states[:100])
    print(f"\nThe best of 100 frozen poses: {frozen:.0f} mm")


if __name__ == "__main__":
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        main()
