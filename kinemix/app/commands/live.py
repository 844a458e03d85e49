"""`kinemix track` as it happens: on a camera or stream, or with VMC output."""

import threading
from argparse import Namespace
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from time import perf_counter

from kinemix.app.commands.console import Console
from kinemix.core.batch.outputs import check_outputs, name_outputs, write_all
from kinemix.core.errors import KinemixError
from kinemix.core.finishing.solve import solve
from kinemix.core.formats.export import ExportOptions
from kinemix.core.formats.vmc import VmcSender
from kinemix.core.tracking.evidence import Sightings
from kinemix.core.tracking.live import Tracker
from kinemix.core.tracking.settings import Settings
from kinemix.core.video.frame import Frame
from kinemix.core.video.live import LiveSource, is_live
from kinemix.core.video.recording import Recording

_CHUNK = 256  # rows are joined this many at a time, since single ones waste memory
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
    chunks: list[Sightings] = []
    rows: list[Sightings] = []
    with ExitStack() as stack:
        vmc = options.vmc and stack.enter_context(VmcSender(options.vmc, mirror=options.mirror))
        if options.recentre:
            vmc.recentre()
        source = stack.enter_context(LiveSource(name)) if live else Recording(name)
        tracker = stack.enter_context(closing(Tracker(settings, console.notify)))
        if isinstance(source, Recording):
            tracker.preview(source)
        console.say("Tracking. Press Ctrl-C to finish.")
        progress, advised = console.progress("Tracking"), 0.0
        for count, frame in enumerate(source if live else _in_real_time(source, cancel), 1):
            estimate = tracker.step(frame)
            if vmc:
                vmc.send(estimate.time, estimate.poses)
            if paths:
                rows.append(estimate.sighting)
            if len(rows) == _CHUNK:
                chunks, rows = [*chunks, Sightings.join(rows)], []
            advice = (vmc and vmc.error) or estimate.status.advice
            if advice and frame.time - advised > _ADVICE_PAUSE:
                console.notify(advice)
                advised = frame.time
            progress(count, None)
            if cancel.is_set():
                break
    if source.warning:
        console.say(source.warning)
    if paths:
        sightings = Sightings.join(chunks + rows).from_zero()
        if not sightings.tracked.any():
            raise KinemixError("Nobody was seen, so there is nothing to write.")
        evidence = tracker.evidence(sightings, "" if live else str(Path(name).absolute()))
        take = solve(evidence, height=settings.height, focal=settings.focal)
        write_all(take, paths, how, console)
        console.wrote(paths)


def _in_real_time(frames: Iterable[Frame], cancel: threading.Event) -> Iterator[Frame]:
    start = None
    for frame in frames:
        if start is not None:
            cancel.wait(start + frame.time - perf_counter())
        yield frame
        start = start or perf_counter()  # the first frame may take long, to compile
