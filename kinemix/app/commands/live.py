"""`kinemix track` as it happens: on a camera or stream, or with VMC output."""

import threading
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from time import perf_counter

from kinemix.app.commands.console import Console
from kinemix.core.batch.outputs import check_outputs, name_outputs, write_all
from kinemix.core.errors import KinemixError
from kinemix.core.formats.export import ExportOptions
from kinemix.core.formats.vmc import VmcSender
from kinemix.core.progress import announcing_compilation
from kinemix.core.scene.settings import Settings
from kinemix.core.scene.track import MAX_FRAMES
from kinemix.core.tracking.choice import choose_cue
from kinemix.core.tracking.live import Tracker
from kinemix.core.tracking.tape import Tape
from kinemix.core.video.frame import Frame
from kinemix.core.video.live import LiveSource, is_live
from kinemix.core.video.recording import Recording

_ADVICE_PAUSE = 5.0  # seconds, so that a flickering status does not flood the terminal


def record(
    options: Namespace,
    settings: Settings,
    how: ExportOptions,
    cancel: threading.Event,
    console: Console,
) -> None:
    """Track until Ctrl-C or the source's end, then finish the take and write it."""
    (name,) = options.sources
    live = is_live(name)
    paths = name_outputs(options.output, Path("live" if live else name))
    check_outputs(paths, [name, settings.model, settings.background or ""])
    with ExitStack() as stack:
        vmc = options.vmc and stack.enter_context(VmcSender(options.vmc, mirror=options.mirror))
        if options.recentre:
            vmc.recentre()
        source = stack.enter_context(LiveSource(name)) if live else Recording(name)
        recording = source if isinstance(source, Recording) else None
        settings = settings.scaled(recording.scale if recording else 1)
        stack.enter_context(announcing_compilation(console))
        tracker = Tracker(settings, None, choose_cue(settings, console, recording))
        if recording:
            tracker.preview(recording)
        tape = Tape(tracker, recording) if paths else None  # without one, it can stream all day
        console.say("Tracking. Press Ctrl-C to finish.")
        advised = 0.0
        for count, frame in enumerate(_in_real_time(source, cancel), 1):
            estimate = tracker.step(frame)
            if tape:
                tape.add(estimate)
            if vmc:
                vmc.send(estimate.time, estimate.poses)
            advice = (vmc and vmc.error) or estimate.status.advice
            if advice and frame.time - advised > _ADVICE_PAUSE:
                console.notify(advice)
                advised = frame.time
            console.advance("Tracking", count, None, "frames")
            if tape and count == MAX_FRAMES:
                console.say(f"The take ends here, at the limit of {MAX_FRAMES:,} frames.")
                break
            if cancel.is_set():
                break
    if source.warning:
        console.say(source.warning)
    if tape:
        if not (track := tape.track()):
            raise KinemixError("Nobody was seen, so there is nothing to write.")
        write_all(track, paths, how, console)
        console.wrote(paths)


def _in_real_time(source: LiveSource | Recording, cancel: threading.Event) -> Iterator[Frame]:
    """The frames on a clock that starts with the first, and no sooner than they are due."""
    origin = start = None
    for frame in source:
        origin = frame.time if origin is None else origin
        if start and isinstance(source, Recording):
            cancel.wait(start + frame.time - perf_counter())
        yield Frame(frame.time - origin, frame.image)
        start = start or perf_counter()  # the first frame may take long, to compile
