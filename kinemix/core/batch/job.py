"""Recordings to track, each with the files that it will become."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from kinemix.core.batch.outputs import check_outputs, name_outputs, write_all
from kinemix.core.formats.export import ExportOptions
from kinemix.core.progress import Progress
from kinemix.core.scene.settings import Settings
from kinemix.core.tracking.offline import each_track
from kinemix.core.video.recording import FOLDER_FPS, Recording, videos_in


@dataclass(frozen=True)
class Job:
    source: Path
    outputs: tuple[Path, ...]
    settings: Settings
    options: ExportOptions
    everyone: bool = False  # one set of files for each person
    batch: tuple[Path, ...] = ()  # every source of the batch, if the job is part of one

    def paths(self, person: int = 1) -> list[Path]:
        """The files of that person's motion."""
        tag = f"-person{person}" if self.everyone else ""
        return [path.with_stem(path.stem + tag) for path in self.outputs]

    def is_done(self) -> bool:
        """Whether its files exist and are newer than its source."""
        try:
            return all(p.stat().st_mtime >= self.source.stat().st_mtime for p in self.paths())
        except OSError:
            return False

    def run(self, progress: Progress) -> list[Path]:
        """Track and write. Once cancelled, writes what there is. Returns the files."""
        recording = Recording(self.source, self.options.fps or FOLDER_FPS)
        written: list[Path] = []
        person = 0
        for track in each_track(recording, self.settings, self.everyone, progress):
            person += 1  # noqa: SIM113 (`enumerate` would hold on to the track)
            paths = self.paths(person)
            if progress.cancelled:  # a part must neither replace a whole take nor pass for one
                paths = [_partial(p) if self.batch or p.exists() else p for p in paths]
            write_all(track, paths, self.options, progress, self.batch)
            written += paths
            del track  # or it would stay in memory while the next is solved
            if self.everyone and person == 1:  # until the others are written, it is not done
                _date(paths, self.source.stat().st_mtime - 2)
        if self.everyone and not progress.cancelled:
            _date(self.paths(), None)
        return written


def plan(
    sources: Sequence[str | Path],
    outputs: Sequence[str | Path],
    settings: Settings,
    options: ExportOptions,
    everyone: bool = False,
) -> list[Job]:
    """A job for each recording, with every output checked. A folder stands for its videos."""
    named = [Path(source) for source in sources]
    videos = list(dict.fromkeys(v for path in named for v in videos_in(path) or [path]))
    batch = tuple(videos) if len(videos) > 1 or videos != named[:1] else ()
    jobs = [
        Job(video, name_outputs(outputs, video), settings, options, everyone, batch)
        for video in videos
    ]
    inputs = [*videos, settings.model, settings.background or ""]
    check_outputs((path for job in jobs for path in job.paths()), inputs)
    return jobs


def _date(paths: list[Path], time: float | None) -> None:
    """Set the files' time of change, to the present if None."""
    for path in paths:
        os.utime(path, None if time is None else (time, time))


def _partial(path: Path) -> Path:
    return path.with_stem(f"{path.stem}.partial")
