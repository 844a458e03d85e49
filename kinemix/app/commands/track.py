"""`kinemix track`: one recording, a batch of them, or a live source."""

from argparse import Namespace
from collections import Counter

from kinemix import ExportOptions, Job, KinemixError, Settings, is_live, plan
from kinemix.app.cli import INTERRUPTED
from kinemix.app.commands.console import Console, stop_on_interrupt
from kinemix.app.commands.options import given


def run(options: Namespace) -> int:
    chosen = given(Settings, options)
    everyone = chosen.get("person") == "all"
    settings = Settings(**(chosen | {"person": None} if everyone else chosen))
    how = ExportOptions(**given(ExportOptions, options))
    if how.together and not everyone:
        raise KinemixError("--together goes with --person all.")
    if not options.output and not options.vmc:
        raise KinemixError("Name a file to write, as in -o motion.bvh.")
    of_vmc = options.mirror, options.recentre, options.vmc_names, options.vmc_skip
    if any(of_vmc) and not options.vmc:
        raise KinemixError("--vmc-names, --vmc-skip, --mirror and --recentre go with --vmc.")
    with stop_on_interrupt() as cancel, Console(cancel) as console:
        if options.vmc or any(map(is_live, options.sources)):
            if len(options.sources) > 1 or everyone or options.scheduler:
                raise KinemixError("Live tracking follows one person in one source, right here.")
            from kinemix.app.commands.live import record

            record(options, settings, how, console)
            return 0
        jobs = plan(options.sources, options.output, settings, how, everyone, options.force)
        if jobs[0].batch or options.scheduler:
            code = _run_batch(jobs, options, console)
        else:
            code, outcome = 0, jobs[0].run(console)
            if outcome.interrupted:
                console.say("Interrupted. Keeping what was tracked so far.")
            console.wrote(outcome.written)
            console.say(outcome.summary)
        return INTERRUPTED if cancel.is_set() else code


def _run_batch(jobs: list[Job], options: Namespace, console: Console) -> int:
    from kinemix import run_jobs

    due = [job for job in jobs if options.force or not job.is_done()]
    counts = Counter[str]()
    console.advance("Tracking", 0, len(due), "videos")
    for job, outcome in run_jobs(due, console.cancel, options.jobs, options.scheduler):
        counts["cut" if outcome.interrupted else "failed" if outcome.error else "tracked"] += 1
        for line in filter(None, [*outcome.notes, outcome.error]):
            console.say(line if job.source.name in line else f"{job.source.name}: {line}")
        console.wrote(outcome.written)
        if outcome.summary:
            console.say(f"{job.source.name}: {outcome.summary}")
        console.advance("Tracking", counts.total(), len(due), "videos")
    summary = f"{counts['tracked']} tracked, {counts['failed']} failed"
    if left := len(due) - counts["tracked"] - counts["failed"]:
        summary += f", {left} interrupted"
    if done := len(jobs) - len(due):
        summary += f", {done} already done (--force redoes them)"
    console.say(f"{summary}.")
    return 1 if counts["failed"] else 0
