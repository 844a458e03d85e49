"""What was seen in a take, frame by frame: all that solving needs, without video or model."""

from dataclasses import dataclass, field
from enum import Enum, auto

import numpy as np

from kinemix.core.body import hand, state
from kinemix.core.body.parts import PARTS
from kinemix.core.camera import Camera
from kinemix.core.scene import storage
from kinemix.core.scene.source import Source
from kinemix.core.scene.status import Status
from kinemix.models.factored import FactoredMixture
from kinemix.models.mixture import MODES, Mixture
from kinemix.models.rows import Rows, optional

POINT_COUNT = 33
VISIBLE = 0.5  # the landmark network's own threshold on a point's visibility


class PointKind(Enum):
    """What `Sightings.points` holds."""

    NONE = auto()
    JOINTS = auto()  # body landmarks, in the numbering of `descriptors.landmarks`
    OUTLINE = auto()  # samples along the body's outline, in order


_POINT_KINDS = {"landmarks": PointKind.JOINTS, "silhouette": PointKind.OUTLINE}


@dataclass(frozen=True)
class Sightings(Rows):
    """One row per frame. Rows that are not tracked hold filler beyond `time` and `status`."""

    time: np.ndarray  # [N] seconds
    status: np.ndarray  # [N] uint8, a Status
    shot: np.ndarray  # [N] int32, the number of cuts so far
    window: np.ndarray  # [N, 3] the cue's (x, y, side) in pixels
    points: np.ndarray  # [N, 33, 3] x, y in pixels and visibility: landmarks, or outline samples
    turn: np.ndarray  # [N, 3] rotation vector from this frame's camera to its shot's first
    gates: np.ndarray  # [N, 5] weights of p(x|r)
    means: np.ndarray  # [N, 5, SIZE] float16 pose states, the anchor relative to the window
    deviations: np.ndarray  # [N, 5, SIZE] float16 standard deviations
    # The second axes of these have length 0 unless the face was asked for.
    face_points: np.ndarray  # [N, P, 3] x, y in pixels, and visibility: all 0 where it is unseen
    face_turn: np.ndarray  # [N, 3] the head's rotation vector from facing the camera along its ray
    face_measures: np.ndarray  # [N, M] float16 millimetres: see `cues.face.points`
    # Likewise for the hands, left then right. A hand that is not seen has a weight of 0.
    hand_points: np.ndarray = optional(hand.POINT_COUNT, 3)  # [N, H, 21, 3] x, y, depth in pixels
    hand_weights: np.ndarray = optional()  # [N, H] up to 1, where the network has just looked
    # The landmark network's second choice of shoulders, elbows, wrists, hips, knees and ankles.
    second_peaks: np.ndarray = optional(3, dtype=np.float16)  # [N, 12, 3] pixels off, and height
    # For models whose limbs have their own modes: the chance that each limb takes its entries from
    # mode j of `means` when the trunk takes its from mode k. `gates` are then the trunk's.
    limb_gates: np.ndarray = optional(MODES, MODES, dtype=np.float16)  # [N, 4, k, j]

    @classmethod
    def blank(cls, time: np.ndarray, status: Status = Status.NOBODY) -> "Sightings":
        """Untracked rows, to be filled in."""
        count = len(time)
        deviations = storage.zeros((count, MODES, state.SIZE), np.float16)
        deviations[:] = 1
        return cls(
            np.asarray(time, float),
            np.full(count, status, np.uint8),
            np.zeros(count, np.int32),
            np.ones((count, 3), np.float32),
            storage.zeros((count, POINT_COUNT, 3), np.float32),
            np.zeros((count, 3), np.float32),
            np.full((count, MODES), 1 / MODES, np.float32),
            storage.zeros((count, MODES, state.SIZE), np.float16),
            deviations,
            face_points=np.zeros((count, 0, 3), np.float32),
            face_turn=np.zeros((count, 0), np.float32),
            face_measures=np.zeros((count, 0), np.float16),
        )

    def __len__(self) -> int:
        return len(self.time)

    @property
    def tracked(self) -> np.ndarray:
        return self.status == Status.TRACKED

    def tracked_at(self, time: np.ndarray) -> np.ndarray:
        """Whether the rows on both sides of each `time` [T] are tracked."""
        return np.interp(time, self.time, self.tracked, 0, 0) > 1 - 1e-6

    @property
    def face_seen(self) -> np.ndarray:
        return self.tracked & self.face_points[..., 2].any(-1)

    def fill(self, rows: int | np.ndarray, window: np.ndarray, mixture: Mixture) -> None:
        """Mark `rows` as tracked, with their windows and their mixtures over the full state."""
        if self.limb_gates.shape[1]:
            self.limb_gates[rows] = FactoredMixture.of(mixture, PARTS).links
        elif isinstance(mixture, FactoredMixture):
            mixture = mixture.collapsed()
        self.status[rows], self.window[rows] = Status.TRACKED, window
        self.gates[rows], self.means[rows] = mixture.weights, mixture.means
        self.deviations[rows] = np.sqrt(mixture.variances)

    def experts(self) -> Mixture:
        """Each row's p(x|r): a `FactoredMixture` if the limbs have their own modes."""
        means, variances = self.means.astype(np.float32), self.deviations.astype(np.float32) ** 2
        if not self.limb_gates.shape[1]:
            return Mixture(self.gates, means, variances)
        links = self.limb_gates.astype(np.float32) + 1e-7  # filler is all zeros
        return FactoredMixture(
            self.gates, means, variances, links / links.sum(-1)[..., None], PARTS
        )

    def mixtures(self, camera: Camera) -> Mixture:
        """The `experts`, with placed anchors."""
        return state.placed(self.experts(), camera.normalise(self.window))


@dataclass(frozen=True)
class Evidence:
    sightings: Sightings
    camera: Camera  # as the cue assumed it
    cue: str
    model: str
    source: Source = field(default_factory=Source)
    # With several cameras, what each one saw. `sightings` then hold the product of their mixtures.
    views: "tuple[ViewEvidence, ...]" = ()

    @property
    def point_kind(self) -> PointKind:
        return _POINT_KINDS.get(self.cue, PointKind.NONE)


@dataclass(frozen=True, eq=False)
class ViewEvidence:
    """What one of several cameras saw of a person, and where it stands as the first one sees it."""

    evidence: Evidence  # on its video's own clock
    offset: float  # seconds on the first video's clock at which that reads 0
    focal: float  # pixels
    rotation: np.ndarray  # [3, 3] from its camera frame to the first's, each at its start
    position: np.ndarray  # [3] metres in the first's frame, if the person were 1.70 m tall

    def sees(self, time: np.ndarray) -> np.ndarray:
        """Whether it has the person at each `time` [T] on the first video's clock."""
        return self.evidence.sightings.tracked_at(time - self.offset)

    def turn(self, time: np.ndarray) -> np.ndarray:
        """[T, 3] as in `Sightings`, for the true focal length."""
        own, zoom = self.evidence.sightings, self.focal / self.evidence.camera.focal
        return np.transpose([np.interp(time - self.offset, own.time, x) for x in own.turn.T]) / zoom
