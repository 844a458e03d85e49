"""Turning settings into a cue, its model and any detail trackers."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from kinemix.core.body.limbs import CHAINS
from kinemix.core.cues.base import Cue
from kinemix.core.cues.details import DetailFactory
from kinemix.core.cues.landmarks.blazepose import PEAKED, PoseNetworks
from kinemix.core.cues.landmarks.networks import LANDMARKER, NetworksUnavailableError, find_networks
from kinemix.core.cues.model import SHIPPED, PoseModel
from kinemix.core.errors import KinemixError
from kinemix.core.progress import Progress
from kinemix.core.scene import storage
from kinemix.core.scene.evidence import POINT_COUNT, Sightings
from kinemix.core.scene.settings import Settings
from kinemix.core.video.frame import Frame
from kinemix.core.video.recording import Recording
from kinemix.models.factored_bme import FactoredBME
from kinemix.models.mixture import MODES


@dataclass(frozen=True)
class Choice:
    model: PoseModel
    networks: PoseNetworks | None  # for the landmarks cue
    details: tuple[DetailFactory, ...] = ()

    def make_cue(self, settings: Settings) -> Cue:
        # Each cue is imported only when it is used, to keep the start short.
        if self.networks:
            from kinemix.core.cues.landmarks.cue import LandmarksCue

            return LandmarksCue(self.networks, settings)
        if self.model.cue == "silhouette":
            from kinemix.core.cues.silhouette.cue import SilhouetteCue

            return SilhouetteCue(self.model.descriptor, self.model.arrays, settings)
        from kinemix.core.cues.hog.cue import HogCue

        return HogCue(self.model.descriptor, self.model.arrays)

    def blank(self, time: np.ndarray) -> Sightings:
        """Untracked rows, with room in every optional column that will be filled."""
        rows = Sightings.blank(time)
        columns = {
            name: storage.zeros((len(time), *shape), getattr(rows, name).dtype.type)
            for name, shape in self._column_shapes.items()
        }
        return replace(rows, **columns)

    @cached_property
    def _column_shapes(self) -> dict[str, tuple[int, ...]]:
        shapes: dict[str, tuple[int, ...]] = {}
        if isinstance(self.model.experts, FactoredBME):
            shapes["limb_gates"] = len(CHAINS), MODES, MODES
        if self.networks:
            shapes["second_peaks"] = len(PEAKED), 3
        nothing = Frame(0.0, np.zeros((64, 64, 3), np.uint8)), np.zeros((POINT_COUNT, 3))
        for factory in self.details:
            shapes |= {name: np.shape(row) for name, row in factory().step(*nothing).items()}
        return shapes


def choose_cue(
    settings: Settings, progress: Progress, recording: Recording | None = None
) -> Choice:
    """`auto` takes a model file's own cue, else landmarks, else what the footage allows."""
    cue, folder = settings.cue, None
    model = (
        None
        if settings.model in SHIPPED
        else PoseModel.load(None if cue == "auto" else cue, settings.model)
    )
    if cue == "auto" and (model or settings.background):
        cue = model.cue if model else "silhouette"
    needed = settings.hands or settings.face or settings.quality == "best"
    if cue in ("auto", "landmarks"):
        try:
            folder, cue = find_networks(settings.networks, progress), "landmarks"
        except NetworksUnavailableError as error:
            if cue == "landmarks" or needed:
                raise
            cue = _built_in(recording)
            progress.notify(f"{error} Using the {cue} cue, which is less accurate.")
    elif needed:
        raise KinemixError(f"Hands, face and the best quality need the landmarks cue, not {cue}.")
    model = model or PoseModel.load(cue, settings.model)
    if folder is None:
        return Choice(model, None)
    landmarker = LANDMARKER
    if settings.quality == "best":
        from kinemix.core.cues.landmarks.heavy import HEAVY, fetch_heavy

        fetch_heavy(folder, progress, download=settings.networks is None)
        landmarker = HEAVY
    networks = PoseNetworks.load(folder, landmarker)
    return Choice(model, networks, detail_factories(settings, progress))


def detail_factories(settings: Settings, progress: Progress) -> tuple[DetailFactory, ...]:
    """A maker for each detail tracker that `settings` ask for."""
    factories: list[DetailFactory] = []
    if settings.hands:
        from kinemix.core.cues.hands.tracker import hand_trackers

        factories.append(hand_trackers(settings, progress))
    if settings.face:
        from kinemix.core.cues.face.tracker import face_trackers

        factories.append(face_trackers(settings, progress))
    return tuple(factories)


def _built_in(recording: Recording | None) -> str:
    from kinemix.core.cues.silhouette.alignment import is_still

    return "silhouette" if recording is None or is_still(recording) else "hog"
