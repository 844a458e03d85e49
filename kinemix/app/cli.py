"""The command line. A command's code is imported only once it is chosen, to start quickly."""

import atexit
import gc
import os
import sys
from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError
from collections.abc import Callable, Sequence
from importlib import import_module
from pathlib import Path

from kinemix import KinemixError, __version__

INTERRUPTED = 130  # the exit code that shells give Ctrl-C


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command, and return the exit code."""
    options = _parser().parse_args(arguments)
    # Numba and SciPy make objects by the hundred thousand, and none of them is garbage.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    if options.module != "train":  # tracking multiplies small matrices, which threads slow down
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        from kinemix.app.commands.console import plain

        return import_module(f"kinemix.app.commands.{options.module}").run(options)
    except KeyboardInterrupt:
        print("kinemix: Interrupted.", file=sys.stderr)
        return INTERRUPTED
    except KinemixError as error:
        problem = str(error)
    except RuntimeError as error:
        if "no locator available" not in str(error):  # Numba has no exception of its own for it
            raise
        problem = "Compiled code cannot be cached. Set NUMBA_CACHE_DIR to a folder you can write."
    except MemoryError:
        problem = "There is not enough memory."
    except OSError as error:
        problem = f"{error.filename}: {error.strerror}." if error.filename else f"{error}."
    print(f"kinemix: {plain(problem)}", file=sys.stderr)
    return 1


def _parser() -> ArgumentParser:
    parser = ArgumentParser(
        "kinemix",
        description="3D motion capture from one ordinary camera.",
        epilog="Without a command, kinemix opens its window.",
    )
    parser.add_argument("--version", action="version", version=f"kinemix {__version__}")
    parser.set_defaults(module="gui", source=None, demo=False)
    commands = parser.add_subparsers(metavar="COMMAND")

    def command(name: str, summary: str, module: str = "") -> ArgumentParser:
        # Options that are not given stay unset, so that their defaults live in one place.
        child = commands.add_parser(
            name, help=summary, description=summary, argument_default=SUPPRESS
        )
        child.set_defaults(module=module or name)
        return child

    gui = command("gui", "Open the window.")
    gui.add_argument(
        "source", nargs="?", metavar="SOURCE", help="a video, camera number, stream URL or track"
    )
    _add_tracking(gui)
    demo = command("demo", "Open the window on a figure that it renders itself.", "gui")
    demo.set_defaults(demo=True)
    for each in (gui, demo):
        _add_character(each.add_argument)
    _add_track(command("track", "Turn videos, a camera or a stream into motion files."))
    export = command("export", "Write a saved track in other formats.")
    export.add_argument("tracks", nargs="+", type=Path, metavar="TRACK.npz")
    _add_output(export, required=True)
    _add_train(command("train", "Train a model on motion capture, or adapt one."))
    _add_evaluate(command("evaluate", "Score motion against a reference."))
    command("cameras", "List the connected cameras.")
    return parser


def _add_tracking(parser: ArgumentParser, everyone: bool = False) -> None:
    add = parser.add_argument_group("tracking").add_argument
    add("--cue", metavar="auto|landmarks|silhouette|hog", help="what to look at (default: auto)")
    add("--model", metavar="bme|kbme|FILE", help="the pose model (default: bme)")
    add("--quality", metavar="balanced|best", help="best is several times slower")
    add("--hands", action="store_true", help="also track the wrists and fingers")
    add("--face", action="store_true", help="also track the head, gaze and expressions")
    add("--causal", action="store_true", help="no look-ahead: what the live view shows")
    add("--background", type=Path, metavar="IMAGE", help="the empty scene, for silhouettes")
    add("--height", type=float, metavar="METRES", help="the person's height (default: 1.70)")
    add("--focal", type=float, metavar="PIXELS", help="the focal length (default: estimated)")
    add(
        "--person",
        type=_person if everyone else int,
        metavar="N|all" if everyone else "N",
        help="whom to follow, in order of appearance (default: the main one)",
    )
    add(
        "--rotate",
        type=lambda text: int(text) if text.isdecimal() else text,
        metavar="auto|0|90|180|270",
        help="turn the video clockwise (default: auto)",
    )
    add("--capture-fps", type=float, metavar="N", help="the true rate of slow motion")
    add("--networks", type=Path, metavar="FOLDER", help="the landmark networks, for offline use")


def _add_output(parser: ArgumentParser, required: bool = False) -> None:
    add = parser.add_argument_group("output").add_argument
    add(
        "-o",
        "--output",
        action="append",
        required=required,
        default=[],
        metavar="FILE",
        help="a .bvh, .glb, .fbx, .vrma, .vrm, .trc, .csv, .mp4 or .npz file; may repeat. {name} "
        "stands for the source's name, and a folder gets {name}.bvh",
    )
    add("--fps", type=float, metavar="N", help="frames a second (default: the video's)")
    add("--units", metavar="m|cm", help="of BVH, TRC and CSV files (default: m)")
    add("--in-place", action="store_true", help="keep the hips above the origin")
    add(
        "--span", type=_span, metavar="START:END", help="keep these seconds; either may be left out"
    )
    add("--loop", action="store_true", help="keep the best cycle, and close it seamlessly")
    add("--face-forward", action="store_true", help="start at the origin, towards +Z")
    add("--clips", action="store_true", help="a named animation for each action")
    add("--together", action="store_true", help="everybody in one .glb, .fbx or .mp4")
    _add_character(add)
    add(
        "--force",
        action="store_true",
        default=False,
        help="replace any file of that name, and redo the videos of a batch that are done",
    )


def _add_character(add: Callable[..., object]) -> None:
    add("--character", type=Path, metavar="FILE", help="a .glb or .vrm to put the motion on")
    add("--joint-map", type=Path, metavar="FILE", help="lines of 'LeftArm = the character's name'")


def _add_track(parser: ArgumentParser) -> None:
    parser.add_argument(
        "sources",
        nargs="+",
        metavar="SOURCE",
        help="videos, a folder of videos or of numbered frames, a camera number or a stream URL",
    )
    _add_output(parser)
    _add_tracking(parser, everyone=True)
    add = parser.add_argument_group("further cameras").add_argument
    tip = "another video of the same performance; may repeat"
    add("--view", dest="views", action="append", type=Path, metavar="VIDEO", help=tip)
    add(
        "--view-offset",
        dest="view_offsets",
        action="append",
        type=lambda text: None if text == "auto" else float(text),
        metavar="SECONDS|auto",
        help="how long after the first video each view starts, in their order (default: auto)",
    )
    add = parser.add_argument_group("batches").add_argument
    add("--jobs", type=_count, default=1, metavar="N", help="videos to track at once (default: 1)")
    add("--scheduler", default=None, metavar="ADDRESS", help="run on this Dask cluster")
    add = parser.add_argument_group("live output").add_argument
    add("--vmc", default=None, metavar="HOST:PORT", help="send poses to an avatar program")
    add("--mirror", action="store_true", default=False, help="as a mirror would show them")
    add("--recentre", action="store_true", default=False, help="turn the first to face forward")
    add(
        "--vmc-names",
        default=None,
        metavar="vrm0|vrm1|perfect-sync",
        help="what the avatar's blend shapes are called (default: vrm0)",
    )
    add(
        "--vmc-skip",
        action="extend",
        type=lambda text: text.split(","),
        default=[],
        metavar="PARTS",
        help="leave these to another program: body,head,fingers,eyes,expressions,mouth",
    )


def _add_evaluate(parser: ArgumentParser) -> None:
    parser.add_argument(
        "source", type=Path, metavar="SOURCE", help="a BVH, track or video, or a folder of videos"
    )
    parser.add_argument(
        "reference",
        nargs="?",
        metavar="REFERENCE.npz",
        help="the true joints (default: the .npz beside each video)",
    )
    _add_tracking(parser)


def _add_train(parser: ArgumentParser) -> None:
    parser.argument_default = None
    add = parser.add_mutually_exclusive_group(required=True).add_argument
    add("mocap", nargs="?", type=Path, metavar="MOCAP", help="a folder of BVH files")
    add("--videos", nargs="+", type=Path, metavar="VIDEO", help="adapt to this footage instead")
    add = parser.add_mutually_exclusive_group(required=True).add_argument
    add("-o", "--output", type=Path, metavar="MODEL.npz", help="the model to write")
    add("--compare", action="store_true", help="print tables that compare the estimators")
    add = parser.add_argument
    add("--cue", choices=("landmarks", "silhouette", "hog"), help="the cue that the model is for")
    add("--from", dest="start", metavar="bme|kbme|FILE", help="adapt this model")
    add("--joint-map", type=Path, metavar="FILE", help="lines of 'LeftArm = the rig's name'")
    add("--backgrounds", type=Path, metavar="FOLDER", help="pictures to put behind the renders")
    add("--no-labels", dest="labels", action="store_false", help="do not label the footage")
    add("--seed", type=_seed, default=0, metavar="N", help="(default: 0)")
    add = parser.add_argument_group("from scratch").add_argument
    add("--kind", choices=("bme", "kbme", "latent"), default="bme", help="(default: bme)")
    add("--descriptor", metavar="NAME", help="(default: the shipped model's)")
    add("--warm-start", metavar="bme|kbme|FILE", help="begin with this model's basis")
    add("--rounds", type=_seed, metavar="N", help="(default: the cue's own)")
    add("--checkpoints", type=Path, metavar="FOLDER", help="keep checkpoints here")


def _span(text: str) -> tuple[float, float]:
    try:
        start, end = text.split(":")
        return float(start or 0), float(end or "inf")
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is not two times in seconds, as in 1.5:4") from None


def _seed(text: str) -> int:
    return _count(text, least=0)


def _count(text: str, least: int = 1) -> int:
    if not text.isdecimal() or int(text) < least:
        raise ArgumentTypeError(f"{text!r} is not a whole number from {least} up")
    return int(text)


def _person(text: str) -> int | str:
    return text if text == "all" else _count(text)
