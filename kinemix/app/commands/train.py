"""`kinemix train`: from scratch, adapting a model to motion or to footage, or comparing models."""

import shutil
from argparse import Namespace
from importlib.util import find_spec
from pathlib import Path

from kinemix import KinemixError
from kinemix.app.commands.console import Console
from kinemix.toolkit import SHIPPED, PoseModel, check_output, read_joint_map, videos_in
from kinemix.training.mocap.clips import Clip, read_clips
from kinemix.training.recipes.choice import make_recipe

_USUAL_CUE = "landmarks"


def run(options: Namespace) -> int:
    if not all(map(find_spec, ("jax", "optax", "sklearn"))):
        raise KinemixError("Training needs kinemix's 'train' extra: pip install '.[train]'.")
    console = Console()
    if options.compare:
        from kinemix.training.comparing.estimators import compare

        print(compare(_clips(options, console), seed=options.seed, progress=console))
        return 0
    if options.output.suffix != ".npz":
        raise KinemixError(f"Cannot write {options.output}: a model's name must end in .npz.")
    check_output(options.output, [options.start or options.warm_start or ""])
    if options.output.exists() and options.output.stat().st_size:
        try:
            PoseModel.load(None, options.output)
        except KinemixError as error:  # it may be a track or a reference
            raise KinemixError(f"{options.output} exists, and is not a model.") from error
    if options.videos:
        _adapt_to_footage(options, console)
    elif options.start:
        _adapt_to_motion(options, console)
    else:
        _train(options, console)
    console.wrote([options.output])
    return 0


def _train(options: Namespace, console: Console) -> None:
    from kinemix.training.train import train

    cue = options.cue or _USUAL_CUE
    recipe = make_recipe(cue, options.descriptor, options.backgrounds)
    start = PoseModel.load(cue, options.warm_start) if options.warm_start else None
    clips = _clips(options, console)
    if len({clip.subject for clip in clips}) < 2:
        raise KinemixError("Training needs two files or subjects at least, to hold one out.")
    checkpoints = options.checkpoints or Path(f"{options.output}.checkpoints")
    train(
        recipe,
        clips,
        options.output,
        kind=options.kind,
        seed=options.seed,
        checkpoints=checkpoints,
        start=start,
        rounds=options.rounds,
        progress=console,
    )
    if not options.checkpoints:
        shutil.rmtree(checkpoints)


def _adapt_to_motion(options: Namespace, console: Console) -> None:
    from kinemix.training.adapting.motion import adapt_to_motion

    model = _starting_model(options.start, options.cue, _USUAL_CUE)
    recipe = make_recipe(model.cue, model.descriptor, options.backgrounds)
    clips = _clips(options, console)
    adapt_to_motion(model, recipe, clips, options.output, seed=options.seed, progress=console)


def _adapt_to_footage(options: Namespace, console: Console) -> None:
    from kinemix.training.adapting.footage import adapt_to_footage

    model = _starting_model(options.start or "bme", options.cue, "silhouette")
    videos = [video for path in options.videos for video in videos_in(path) or [path]]
    adapt_to_footage(model, videos, options.output, labels=options.labels, progress=console)


def _starting_model(name: str, cue: str | None, usual_cue: str) -> PoseModel:
    """A model file names its own cue."""
    return PoseModel.load(cue or (usual_cue if name in SHIPPED else None), name)


def _clips(options: Namespace, console: Console) -> list[Clip]:
    if not options.mocap:
        raise KinemixError("Name a folder of BVH files.")
    joint_map = options.joint_map and read_joint_map(options.joint_map)
    console.say(f"Reading {options.mocap}")
    return read_clips(options.mocap, joint_map)
