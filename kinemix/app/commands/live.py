"""`kinemix track` as it happens: on a camera or stream, or with VMC output."""

import shlex
import threading
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime
from time import perf_counter

import kinemix
from kinemix import (
    ExportOptions,
    Frame,
    Journal,
    KinemixError,
    LiveLoop,
    LiveSource,
    Recorder,
    Recording,
    Settings,
    Tracker,
    VmcSender,
    is_live,
)
from kinemix.app.commands.console import Console
from kinemix.toolkit import (
    MAX_FRAMES,
    Destination,
    EstimateLog,
    Origin,
    adjust,
    announcing_compilation,
    check_character,
    check_outputs,
    choose_cue,
    name_of,
    name_outputs,
    named_files,
    summarise,
    write_all,
)

_ADVICE_PAUSE = 5.0  # seconds, so that a flickering status does not flood the terminal


def record(options: Namespace, settings: Settings, how: ExportOptions, console: Console) -> None:
    """Track until Ctrl-C or the source's end, then finish the take and write it."""
    (name,) = options.sources
    if settings.views:
        raise KinemixError("Further views need the whole take, so they cannot be live.")
    recording = None if is_live(name) else Recording(name)
    origin = Origin(recording.path, recording.source.fingerprint) if recording else Origin()
    stem = name_of(recording.path) if recording else f"live-{datetime.now():%Y-%m-%d-%H%M%S}"
    outputs = name_outputs(options.output, stem, how)
    check_outputs(outputs, [name, *named_files(settings, how)])
    paths = [output.path for output in outputs]
    check_character(how, paths, streamed=bool(options.vmc))
    destinations = [Destination(output, origin, options.force) for output in outputs]
    for destination in destinations:
        destination.check()
    with _journalled(bool(outputs) and not recording, settings, console) as recorder:
        if log := _capture(options, recording, settings, how, recorder, console):
            if not (scene := log.scene(everyone=False)):
                if recorder and (journal := recorder.stop()):
                    journal.discard()
                raise KinemixError("Nobody was seen, so there is nothing to write.")
            console.wrote(write_all(destinations, scene.tracks, how, console))
            console.say(summarise(scene, 0))


@contextmanager
def _journalled(wanted: bool, settings: Settings, console: Console) -> Iterator[Recorder | None]:
    """A recorder whose journal outlasts any failure of the block."""
    if not wanted:
        yield None
        return
    for earlier in Journal.abandoned(Journal.usual_folder()):
        earlier.close()
        console.say(f"{earlier.header.name} was never saved. {_recovery(earlier)}")
    recorder = Recorder(0, settings, Journal.usual_folder(), None)
    try:
        yield recorder
    except BaseException:
        if (journal := recorder.stop()) and journal.path.exists():
            journal.close()
            console.say(f"The take is kept. {_recovery(journal)}")
        raise
    if journal := recorder.stop():
        journal.discard()


def _recovery(journal: Journal) -> str:
    path = shlex.quote(journal.path.as_posix()).replace("'", '"')  # Windows knows no single quotes
    return f"Recover it in the window, or with: kinemix export {path} -o take.npz"


def _capture(
    options: Namespace,
    recording: Recording | None,
    settings: Settings,
    how: ExportOptions,
    recorder: Recorder | None,
    console: Console,
) -> EstimateLog | None:
    """Run the live loop. Without outputs nothing is kept, so that it can stream all day."""
    with ExitStack() as stack:
        names, skip = options.vmc_names or "vrm0", options.vmc_skip
        vmc = options.vmc and stack.enter_context(
            VmcSender(options.vmc, mirror=options.mirror, names=names, skip=skip)
        )
        if vmc and how.character:
            vmc.character = kinemix.load_character(how.character, how.joint_map)
        if options.recentre:
            vmc.recentre()
        source = recording or stack.enter_context(LiveSource(options.sources[0]))
        settings = settings.scaled(recording.scale if recording else 1)
        with announcing_compilation(console):
            tracker = Tracker(settings, None, choose_cue(settings, console, recording))
            if recording:
                adjust(recording, settings, tracker.choice, console)
                tracker.preview(recording)
        loop = LiveLoop(
            vmc.send if vmc else lambda *_: None,
            lambda problem: console.say(f"{problem} The take goes on without a journal."),
        )
        loop.tracker, loop.recorder = tracker, recorder
        log, advised = EstimateLog(tracker, recording) if options.output else None, 0.0
        console.say("Tracking. Press Ctrl-C to finish.")
        for count, step in enumerate(loop.run(_in_real_time(source, console.cancel), console), 1):
            assert step.estimate
            if log:
                log.add(step.estimate)
            advice = (vmc and vmc.error) or step.estimate.status.advice
            if advice and step.frame.time - advised > _ADVICE_PAUSE:
                console.notify(advice)
                advised = step.frame.time
            console.advance("Tracking", count, None, "frames")
            if log and count == MAX_FRAMES:
                console.say(f"The take ends here, at the limit of {MAX_FRAMES:,} frames.")
                break
    if source.warning:
        console.say(source.warning)
    return log


def _in_real_time(source: LiveSource | Recording, cancel: threading.Event) -> Iterator[Frame]:
    """The frames on a clock that starts with the first, and no sooner than they are due."""
    origin = start = None
    for frame in source:
        origin = frame.time if origin is None else origin
        if start and isinstance(source, Recording):
            cancel.wait(start + frame.time - perf_counter())
        yield Frame(frame.time - origin, frame.image, frame.shot)
        start = start or perf_counter()  # the first frame may take long, to compile
