"""Running jobs side by side, in processes or on a Dask cluster."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import (
    FIRST_COMPLETED,
    Future,
    ProcessPoolExecutor,
    ThreadPoolExecutor,
    wait,
)
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

from kinemix.core import cores
from kinemix.core.batch.job import Job, Outcome
from kinemix.core.errors import KinemixError
from kinemix.core.named_files import with_absolute_paths
from kinemix.core.progress import Progress

# A forked child would inherit the locks of decoder threads without the threads.
_SPAWN = multiprocessing.get_context("spawn")
_cancel: Any = threading.Event()  # in a worker process, the event that it shares with its parent


_Submit = Callable[[Job], Future[Outcome]]


def run_jobs(
    jobs: Sequence[Job], cancel: threading.Event, workers: int = 1, scheduler: str | None = None
) -> Iterator[tuple[Job, Outcome]]:
    """Yield each job as it ends, well or badly.

    Once `cancel` is set no job starts, and those running on this machine write what they have.
    """
    stop, workers = _SPAWN.Event(), max(min(workers, len(jobs)), 1)
    with _cluster(scheduler) if scheduler else _processes(workers, stop) as submit:
        running = {submit(_portable(job)): job for job in jobs}
        while running:
            for future in wait(running, 0.1, FIRST_COMPLETED).done:
                error = future.exception()
                outcome = Outcome(error=_describe(error)) if error else future.result()
                yield running.pop(future), outcome
            if cancel.is_set():
                stop.set()
                running = {future: job for future, job in running.items() if not future.cancel()}


def _attempt(job: Job) -> Outcome:
    progress = Progress(_cancel)
    if progress.cancelled:
        return Outcome(interrupted=True)
    try:
        return job.run(progress)
    except KinemixError as error:
        return Outcome(notes=progress.notices, error=str(error), interrupted=progress.cancelled)


def _describe(error: BaseException) -> str:
    return f"The process that tracked it failed ({error!r})."


def _portable(job: Job) -> Job:
    """The job with absolute paths, since a worker has a current folder of its own."""
    return replace(
        job,
        source=job.source.absolute(),
        outputs=tuple(replace(output, path=output.path.absolute()) for output in job.outputs),
        settings=with_absolute_paths(job.settings),
        options=with_absolute_paths(job.options),
    )


@contextmanager
def _processes(count: int, stop: Any) -> Iterator[_Submit]:
    """Each process is a pool of its own, so that a crash costs one job and not the batch."""
    idle: list[ProcessPoolExecutor] = []

    def run(job: Job) -> Outcome:
        if sys.platform != "win32":  # inherited, and so in force before the worker is ready
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            pool = idle.pop()
        except IndexError:
            pool = ProcessPoolExecutor(1, _SPAWN, _start_worker, (stop, count))
        outcome = pool.submit(_attempt, job).result()
        idle.append(pool)
        return outcome

    threads = ThreadPoolExecutor(count)
    try:
        yield lambda job: threads.submit(run, job)
    finally:
        stop.set()
        threads.shutdown(cancel_futures=True)
        for pool in idle:
            pool.shutdown()


def _start_worker(stop: Any, workers: int) -> None:
    global _cancel
    _cancel = stop
    cores.share_with(workers - 1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C means
    threading.Thread(target=_die_with_parent, daemon=True).start()


def _die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


@contextmanager
def _cluster(scheduler: str) -> Iterator[_Submit]:
    try:
        from distributed import Client
    except ImportError as error:
        raise KinemixError("A cluster needs Dask: install kinemix's 'cluster' extra.") from error
    try:
        client = Client(scheduler, timeout=5, set_as_default=False)
    except (OSError, ValueError) as error:
        raise KinemixError(f"No Dask scheduler answers at {scheduler}.") from error
    with client:
        if not client.nthreads():
            raise KinemixError(f"The Dask cluster at {scheduler} has no workers.")
        yield partial(client.get_executor(pure=False).submit, _attempt)
