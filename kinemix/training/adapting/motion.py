"""Adapting a trained model to the user's own motion capture."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from kinemix.core.cues.model import PoseModel
from kinemix.core.progress import Progress
from kinemix.training.adapting.result import Adaptation
from kinemix.training.basis import BasisTrainer
from kinemix.training.heads import KINDS, best_states, calibrate, fit_head, joint_error
from kinemix.training.mocap.bank import Bank
from kinemix.training.mocap.clips import Clip, split_takes
from kinemix.training.recipes.base import Recipe, Schedule
from kinemix.training.warm_start import start_from

VARIATION = 0.3  # of the usual random changes to poses, which would blur what is special here
_PACE = 0.27  # of the usual learning rate: small steps keep what the model knows


@dataclass(frozen=True)
class Effort:
    """The work that goes into adapting."""

    examples: int = 120_000
    rounds: int = 4
    steps: int = 800  # gradient steps per round


def adapt_to_motion(
    model: PoseModel,
    recipe: Recipe,
    clips: list[Clip],
    output: Path,
    *,
    seed: int = 0,
    effort: Effort = Effort(),
    progress: Progress | None = None,
) -> Adaptation:
    """Go on training `model`'s basis on `clips`, refit its experts, and save the result.

    The result is a specialist: nothing reminds it of the motion that it first learned.
    """
    progress = progress or Progress()
    recipe.check_model(model)
    bank, unseen = (Bank.of(group) for group in split_takes(clips))
    bank, unseen = replace(bank, variation=VARIATION), replace(unseen, variation=0.0)
    rng = np.random.default_rng(seed)
    progress.notify(f"Drawing {effort.examples} examples")
    descriptors, states = recipe.draw(bank, effort.examples, rng, model.arrays)
    schedule = Schedule(
        *model.basis.shape, effort.rounds, steps=effort.steps, pace=_PACE, by_heading=False
    )
    trainer = BasisTrainer(schedule, descriptors, states, rng)
    start_from(trainer, model, descriptors)
    inputs = trainer.whiten(descriptors)
    for number in range(effort.rounds):
        error = trainer.run_round(number, inputs, states, rng)
        progress.notify(f"Round {number + 1} of {effort.rounds}: joint error {error * 1000:.1f} mm")

    progress.notify("Fitting the Bayesian experts")
    basis = trainer.basis()
    kind = next(name for name, space in KINDS.items() if isinstance(model.space, space))
    head = fit_head(kind, basis.transform(descriptors), states, trainer.mixture)
    adapted = PoseModel(model.cue, model.descriptor, model.arrays, basis, *head)
    descriptors, states = recipe.draw(unseen, min(effort.examples, 4000), rng, model.arrays)
    calibrate(adapted, descriptors, states)
    adapted.save(output)
    errors = (joint_error(best_states(m, descriptors), states) for m in (model, adapted))
    result = Adaptation(adapted, *errors)
    progress.notify(result.summary("Joint error on held-out takes"))
    return result
