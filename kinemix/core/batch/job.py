"""Recordings to track, each with the files that it will become."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from kinemix.core.batch.destination import Destination, write_all
from kinemix.core.batch.outputs import Output, check_outputs, name_of, name_outputs, unused
from kinemix.core.batch.provenance import Origin, recipe
from kinemix.core.batch.summary import summarise
from kinemix.core.cues.model import SHIPPED
from kinemix.core.errors import KinemixError
from kinemix.core.files import fingerprint
from kinemix.core.formats.authorship import is_film
from kinemix.core.formats.export import SEVERAL_PEOPLE, ExportOptions, check_character
from kinemix.core.named_files import named_files
from kinemix.core.progress import Progress
from kinemix.core.scene.settings import Settings
from kinemix.core.tracking.offline import track_scene
from kinemix.core.video.recording import FOLDER_FPS, Recording, videos_in


@dataclass
class Outcome:
    """What became of a job."""

    written: list[Path] = field(default_factory=list)
    summary: str = ""  # how much was tracked, and of whom
    notes: list[str] = field(default_factory=list)
    error: str = ""
    interrupted: bool = False


@dataclass(frozen=True)
class Job:
    source: Path
    outputs: tuple[Output, ...]
    settings: Settings
    options: ExportOptions
    everyone: bool = False  # one set of files for each person
    batch: tuple[Path, ...] = ()  # every source of the batch, if the job is part of one
    force: bool = False  # replace whatever has an output's name, short of an input

    def is_done(self) -> bool:
        """Whether its files are the whole result of this video and these options."""
        try:
            origin = self._origin()
            return all(Destination(output, origin).is_done() for output in self.outputs)
        except OSError:
            return False

    def run(self, progress: Progress) -> Outcome:
        """Track and write. Once cancelled, writes what there is."""
        recording = Recording(self.source, self.options.fps or FOLDER_FPS)
        origin, outputs = self._origin(), self.outputs
        for output in outputs:
            Destination(output, origin, self.force).check()
        scene = track_scene(recording, self.settings, everyone=self.everyone, progress=progress)
        cut_short, tracks = progress.cancelled, scene.tracks
        if cut_short:
            outputs = tuple(map(self._for_a_part, outputs))
        if cut_short or _fell_back(self.settings, tracks[0].evidence.cue):
            origin = replace(origin, recipe="")
        destinations = [Destination(output, origin, self.force) for output in outputs]
        chosen = tracks if self.everyone else [tracks[scene.main]]
        written = write_all(destinations, chosen, self.options, progress, self.batch)
        summary = summarise(scene, None if self.everyone else scene.main)
        return Outcome(written, summary, progress.notices, interrupted=cut_short)

    def _origin(self) -> Origin:
        return Origin(self.source, fingerprint(self.source), recipe(self.settings, self.options))

    def _for_a_part(self, output: Output) -> Output:
        """A part must neither replace a whole take nor pass for one."""
        if self.batch or output.split or output.path_of(1).exists():
            return replace(output, path=unused(output.path, "partial"), typed=True)
        return output


def plan(
    sources: Sequence[str | Path],
    outputs: Sequence[str | Path],
    settings: Settings,
    options: ExportOptions,
    everyone: bool = False,
    force: bool = False,
) -> list[Job]:
    """A job for each recording, with every output checked. A folder stands for its videos."""
    named = [Path(source) for source in sources]
    videos = list(dict.fromkeys(v for path in named for v in videos_in(path) or [path]))
    is_batch = len(videos) > 1 or videos != named[:1]
    if is_batch and not (videos := [video for video in videos if not is_film(video)]):
        raise KinemixError("There is no video to track, only films that kinemix exported.")
    if settings.views and len(videos) > 1:
        raise KinemixError("A further view belongs to one video. Track each take by itself.")
    batch, jobs = tuple(videos) if is_batch else (), []
    shared = SEVERAL_PEOPLE if options.together else ()
    for video in videos:
        files = tuple(
            replace(output, numbered=everyone and output.path.suffix.lower() not in shared)
            for output in name_outputs(outputs, name_of(video), options)
        )
        jobs.append(Job(video, files, settings, options, everyone, batch, force))
    inputs = [*videos, *named_files(settings, options)]
    check_outputs((output for job in jobs for output in job.outputs), inputs)
    check_character(options, (output.path for output in jobs[0].outputs))
    return jobs


def _fell_back(settings: Settings, cue: str) -> bool:
    """Whether `auto` took a weaker cue for want of the networks, which a later run may have."""
    wanted = settings.cue == "auto" and settings.model in SHIPPED and not settings.background
    return wanted and cue != "landmarks"
