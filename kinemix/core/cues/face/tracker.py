"""One person's face from frame to frame: the network on keyframes, and flow between them."""

from functools import partial

import numpy as np

from kinemix.core.body.quaternions import to_vector
from kinemix.core.cues.details import DetailFactory
from kinemix.core.cues.face import points
from kinemix.core.cues.face.flow import FaceFlow
from kinemix.core.cues.face.mesh import FaceMesh, box_around, crop_around
from kinemix.core.cues.face.model import FaceModel
from kinemix.core.cues.landmarks.networks import FACE, find_networks
from kinemix.core.descriptors.landmarks import EARS, EYES, INDEX_FINGERS, NOSE, WRISTS
from kinemix.core.progress import Progress
from kinemix.core.scene.settings import Settings
from kinemix.core.video.frame import Frame

INTERVAL = 0.15  # seconds between keyframes, at most
_RETRY = 0.09  # seconds between looks for a face that is not seen
_FOUND, _KEPT = 4.0, 1.0  # the network's log odds; a face in profile still has about 5
_SMALLEST = 56  # pixels along the crop; lids and lips of a smaller face are a guess
_ASTRAY = 0.5  # heights of the face between the face's nose and the body's
_MISFRAMED = 0.08  # sides of the crop; a face that is further off-centre is looked at again
_LIP_CORNERS = [9, 10]  # among the body's landmarks
_FINGERTIPS = 2.0  # times as far from the wrist as the knuckle
_COVERING = 0.18  # heights of the face between the mouth's centre and the line of a hand
_NOSE_TIP = points.named("nose_tip")[0]


class FaceTracker:
    """A detail tracker, for the `face_` columns of `Sightings`."""

    def __init__(self, mesh: FaceMesh, model: FaceModel, interval: float = INTERVAL) -> None:
        self._mesh, self._model, self._interval = mesh, model, interval
        self.face: np.ndarray | None = None  # [P, 3] the latest, with their depth
        self._flow: FaceFlow | None = None
        self._visible = np.ones(points.COUNT, bool)  # of its points
        self._looked = -np.inf

    def step(self, frame: Frame, landmarks: np.ndarray) -> dict[str, np.ndarray]:
        """`landmarks` [33, 3] are the body's."""
        face = self.face = self._follow(frame, landmarks)
        if face is None:
            return {
                "face_points": np.zeros((points.COUNT, 3)),
                "face_turn": np.zeros(3),
                "face_measures": np.zeros(len(points.MEASURES)),
            }
        turn, measures = self._model.read(face)
        self._visible[points.MOUTH] = not _covered(face, landmarks)
        return {
            "face_points": np.column_stack([face[:, :2], self._visible]).astype(np.float32),
            "face_turn": to_vector(turn),
            "face_measures": measures,
        }

    def _follow(self, frame: Frame, body: np.ndarray) -> np.ndarray | None:
        face, waited = self.face, frame.time - self._looked
        if self._flow and waited < self._interval:
            carried, good = self._flow.step(frame.image, self._visible)
            if good:
                return carried
            face = carried if _belongs(carried, body) else face
        if face is None and waited < _RETRY:
            return None
        self._looked = frame.time
        if face is not None:
            face = self._look(frame.image, crop_around(face), body, _KEPT)
        if face is None and body[NOSE, 2] > 0.5:
            face = self._look(frame.image, _rough_crop(body), body, _FOUND)
        self._flow = None if face is None else FaceFlow(self._model.space, frame.image, face)
        return face

    def _look(
        self, image: np.ndarray, crop: np.ndarray, body: np.ndarray, least: float
    ) -> np.ndarray | None:
        if _side(crop) < _SMALLEST:
            return None
        face, odds = self._mesh(image, crop)
        wanted = crop_around(face)
        if odds > -least and np.abs(wanted - crop).max() > _MISFRAMED * _side(crop):
            face, odds = self._mesh(image, wanted)
        return face if odds > least and _belongs(face, body) else None


def face_trackers(settings: Settings, progress: Progress) -> DetailFactory:
    """A maker of trackers that share one network."""
    mesh = FaceMesh(find_networks(settings.networks, progress, [FACE]))
    return partial(FaceTracker, mesh, FaceModel.load())


def _side(crop: np.ndarray) -> float:
    return float(np.hypot(*crop[:, 0]))


def _rough_crop(body: np.ndarray) -> np.ndarray:
    """The crop [2, 3] for the few points that the body's landmarks have on the face."""
    eyes, mouth, ears = body[EYES, :2].mean(0), body[_LIP_CORNERS, :2].mean(0), body[EARS, :2]
    down = mouth - eyes
    across = np.array([down[1], -down[0]])
    # The face is about 2.6 times as tall as from eyes to mouth. Ears size one that looks down.
    outline = np.array([eyes - 0.85 * down, mouth + 0.75 * down, *(0.15 * eyes + 0.85 * ears)])
    return box_around(outline, eyes, eyes + across, square=True)


def _belongs(face: np.ndarray, body: np.ndarray) -> bool:
    """Whether the face is this body's, and not that of somebody who passed."""
    apart = np.hypot(*(face[_NOSE_TIP, :2] - body[NOSE[0], :2]))
    return bool(apart < _ASTRAY * np.ptp(face[:, :2], axis=0).max())


def _covered(face: np.ndarray, body: np.ndarray) -> bool:
    """Whether a hand is over the mouth, for which the network then invents a shape."""
    wrists, mouth = body[WRISTS], face[points.MOUTH, :2].mean(0)
    hands, offsets = _FINGERTIPS * (body[INDEX_FINGERS] - wrists)[:, :2], mouth - wrists[:, :2]
    along = np.vecdot(offsets, hands) / (np.vecdot(hands, hands) + 1e-9)
    apart = np.hypot(*(offsets - along.clip(0, 1)[:, None] * hands).T)
    return bool(
        ((apart < _COVERING * np.ptp(face[:, :2], axis=0).max()) & (wrists[:, 2] > 0.5)).any()
    )
