"""From mocap to a model file: learn the basis, then fit the Bayesian experts on it."""

import hashlib
import tempfile
from collections import deque
from dataclasses import replace
from pathlib import Path

import numpy as np

from kinemix.core.cues.model import PoseModel
from kinemix.core.errors import KinemixError
from kinemix.core.files import replacing
from kinemix.core.progress import Progress
from kinemix.models.arrays import nest, part
from kinemix.models.rows import chunks
from kinemix.training.basis import BasisTrainer
from kinemix.training.heads import best_states, calibrate, fit_head, joint_error
from kinemix.training.mocap.bank import Bank
from kinemix.training.mocap.clips import Clip, split
from kinemix.training.recipes.base import Recipe, Schedule
from kinemix.training.warm_start import start_from

_SAMPLE, _CALIBRATION = 10_000, 5000  # examples that set the inputs' scales, and the variances


def train(
    recipe: Recipe,
    clips: list[Clip],
    output: Path,
    *,
    kind: str = "bme",
    seed: int = 0,
    checkpoints: Path | None = None,
    start: PoseModel | None = None,
    rounds: int | None = None,
    progress: Progress | None = None,
) -> PoseModel:
    """Train a model of a `kind` in `heads.KINDS` on all but the held-out subjects, and save it.

    A run finds its own checkpoint in the folder `checkpoints` and goes on from there. So a second
    kind of model for the same recipe and seed costs only its experts, and shares the basis.
    It may begin with the basis and the descriptor's arrays of a model `start`, and take another
    number of `rounds` than the recipe's. With none, only the experts are fitted.
    """
    progress = progress or Progress()
    schedule = _schedule(recipe, start, recipe.schedule.rounds if rounds is None else rounds)
    bank, unseen = (Bank.of(group) for group in split(clips))
    with tempfile.TemporaryDirectory() as scratch:
        folder = checkpoints or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        run = f"{recipe.descriptor} {schedule} {seed} {[clip.name for clip in clips]}"
        name = f"{recipe.cue}-{hashlib.sha256(run.encode()).hexdigest()[:8]}.npz"
        trainer, arrays = _learn_basis(recipe, schedule, start, bank, seed, folder / name, progress)

    progress.notify("Fitting the Bayesian experts")
    rng = np.random.default_rng([seed, schedule.rounds + 1])
    basis = trainer.basis()
    descriptors, states = recipe.draw(bank, schedule.examples, rng, arrays)
    features = np.concatenate([basis.transform(descriptors[r]) for r in chunks(len(states))])
    head = fit_head(kind, features, states, trainer.mixture)
    model = PoseModel(recipe.cue, recipe.descriptor, arrays, basis, *head)

    descriptors, states = recipe.draw(unseen, min(schedule.examples, _CALIBRATION), rng, arrays)
    calibrate(model, descriptors, states)
    model.save(output)
    error = joint_error(best_states(model, descriptors), states)
    progress.notify(f"Joint error on held-out subjects: {error * 1000:.0f} mm, in single frames")
    return model


def _schedule(recipe: Recipe, start: PoseModel | None, rounds: int) -> Schedule:
    usual = recipe.schedule
    if start is None and not rounds:
        raise KinemixError("Without a model to start from, training needs one round at least.")
    if start is None:
        return replace(usual, rounds=rounds)
    recipe.check_model(start)
    width, blocks, features = start.basis.shape
    # A short run takes small steps, or it would lose more than it has time to win back.
    pace = min(rounds / usual.rounds, 1) ** 0.5
    shape = {"width": width, "blocks": max(blocks, usual.blocks), "features": features}
    return replace(usual, **shape, rounds=rounds, pace=pace, by_heading=False)


def _learn_basis(
    recipe: Recipe,
    schedule: Schedule,
    start: PoseModel | None,
    bank: Bank,
    seed: int,
    checkpoint: Path,
    progress: Progress,
) -> tuple[BasisTrainer, dict[str, np.ndarray]]:
    rng = np.random.default_rng([seed, 0])
    saved = dict(np.load(checkpoint)) if checkpoint.exists() else {}
    arrays = part("descriptor", saved)
    if not saved:
        arrays = start.arrays if start else recipe.prepare(bank, rng)
        arrays = arrays | recipe.measure_faults(bank, rng)
    descriptors, states = recipe.draw(bank, min(schedule.examples, _SAMPLE), rng, arrays)
    trainer = BasisTrainer(schedule, descriptors, states, rng)
    done = int(saved.get("rounds", 0))
    if saved:
        trainer.restore(saved)
        progress.notify(f"Going on from {checkpoint}, after round {done}")
    elif start:
        start_from(trainer, start, descriptors)
    if done == schedule.rounds:
        return trainer, arrays
    pool: deque[tuple[np.ndarray, np.ndarray]] = deque(maxlen=schedule.kept)
    # Each round has its own seed, so a resumed run redraws its pool and ends up the same.
    for number in range(max(done - schedule.kept + 1, 0), schedule.rounds):
        rng = np.random.default_rng([seed, number + 1])
        descriptors, states = recipe.draw(bank, schedule.examples, rng, arrays)
        inputs = np.concatenate([trainer.whiten(descriptors[r]) for r in chunks(len(states))])
        pool.append((inputs, states))
        if number < done:
            continue
        inputs, states = (np.concatenate(column) for column in zip(*pool, strict=True))
        error = trainer.run_round(number, inputs, states, rng)
        saved = trainer.to_arrays() | nest("descriptor", arrays) | {"rounds": np.array(number + 1)}
        with replacing(checkpoint) as draft:
            np.savez(draft, allow_pickle=False, **saved)
        progress.notify(
            f"Round {number + 1} of {schedule.rounds}: joint error {error * 1000:.1f} mm"
        )
    return trainer, arrays
