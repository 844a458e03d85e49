"""One view's mixtures at the first view's times, with its rays in the first camera's frame."""

from dataclasses import dataclass, replace

import numpy as np

from kinemix.core.body import state
from kinemix.core.body.parts import PARTS
from kinemix.core.body.rotations import from_vector
from kinemix.core.camera import ray_frame
from kinemix.core.scene.evidence import ViewEvidence
from kinemix.models.factored import FactoredMixture


@dataclass(frozen=True)
class SampledView:
    """One view at T instants."""

    mixture: FactoredMixture  # with placed anchors
    trust: np.ndarray  # [T] 0 where it is ignored
    eye: np.ndarray  # [3]
    camera: np.ndarray  # [T, 3, 3] from its camera frame
    rays: np.ndarray  # [T, 3, 3] from its anchor's ray frame
    distance: np.ndarray  # [T] to the anchor
    widening: np.ndarray  # [T, 3] factors on its deviations

    @classmethod
    def of(cls, view: ViewEvidence, time: np.ndarray, trust: np.ndarray) -> "SampledView":
        sightings, assumed = view.evidence.sightings, view.evidence.camera
        place = np.interp(time - view.offset, sightings.time, np.arange(len(sightings)))
        ends = np.floor(place + 1e-6).astype(int), np.ceil(place - 1e-6).astype(int)
        a, b = (FactoredMixture.of(sightings[rows].mixtures(assumed), PARTS) for rows in ends)
        share, zoom = (place - ends[0])[:, None, None], view.focal / assumed.focal
        mixture = replace(
            a, means=a.means + share * (b.means - a.means), variances=a.variances + 1e-8
        )
        anchor = state.anchor_position(mixture.mean()) * [1, 1, zoom]
        camera = view.rotation @ from_vector(view.turn(time))
        rays = camera @ ray_frame(anchor[:, :2] / anchor[:, 2:])
        distance = np.linalg.norm(anchor, axis=1)
        return cls(mixture, trust, view.position, camera, rays, distance, np.ones_like(anchor))

    def ratio(self, anchor: np.ndarray) -> np.ndarray:
        """[T] the distance to a triangulated `anchor` [T, 3] over the view's own guess."""
        return np.linalg.norm(anchor - self.eye, axis=1) / self.distance

    def to_common(self, vectors: np.ndarray) -> np.ndarray:
        return vectors @ self.rays.swapaxes(1, 2)

    def precision(self, variances: np.ndarray) -> np.ndarray:
        """[T, n, 3, 3] from `variances` [T, n, 3] along its own axes."""
        scaled = self.rays[:, None] * (self.trust[:, None, None] / variances)[:, :, None]
        return scaled @ self.rays.swapaxes(1, 2)[:, None]
