"""Turning settings into a cue and its model."""

from dataclasses import dataclass
from pathlib import Path

from kinemix.core.cues.base import Cue
from kinemix.core.cues.landmarks.networks import NetworksUnavailableError, find_networks
from kinemix.core.cues.model import SHIPPED, PoseModel
from kinemix.core.progress import Progress
from kinemix.core.scene.settings import Settings
from kinemix.core.video.recording import Recording


@dataclass(frozen=True)
class Choice:
    model: PoseModel
    networks: Path | None  # the folder, for the landmarks cue

    def make_cue(self, settings: Settings) -> Cue:
        # Each cue is imported only when it is used, to keep the start short.
        if self.networks:
            from kinemix.core.cues.landmarks.cue import LandmarksCue

            return LandmarksCue(self.networks, settings)
        if self.model.cue == "silhouette":
            from kinemix.core.cues.silhouette.cue import SilhouetteCue

            return SilhouetteCue(self.model.descriptor, self.model.arrays, settings)
        from kinemix.core.cues.hog.cue import HogCue

        return HogCue(self.model.descriptor, self.model.arrays, settings)


def choose_cue(
    settings: Settings, progress: Progress, recording: Recording | None = None
) -> Choice:
    """`auto` takes a model file's own cue, else landmarks, else what the footage allows."""
    cue = settings.cue
    if settings.model not in SHIPPED:
        model = PoseModel.load(None if cue == "auto" else cue, settings.model)
        return Choice(
            model, find_networks(settings.networks, progress) if model.cue == "landmarks" else None
        )
    networks = None
    if cue == "auto" and settings.background:
        cue = "silhouette"
    elif cue in ("auto", "landmarks"):
        try:
            networks, cue = find_networks(settings.networks, progress), "landmarks"
        except NetworksUnavailableError as error:
            if cue == "landmarks":
                raise
            cue = _built_in(recording)
            progress.notify(f"{error} Using the {cue} cue, which is less accurate.")
    return Choice(PoseModel.load(cue, settings.model), networks)


def _built_in(recording: Recording | None) -> str:
    from kinemix.core.cues.silhouette.cue import is_still

    return "silhouette" if recording is None or is_still(recording) else "hog"
