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
_ASTRAY = 0.35  # sides of the crop between the face's nose and the body's
_MISFRAMED = 0.08  # sides of the crop; a face that is further off-centre is looked at again
_LIP_CORNERS = [9, 10]  # among the body's landmarks
_FINGERTIPS = 2.0  # times as far from the wrist as the knuckle
_COVERING = 0.12  # sides of the crop between the mouth's centre and the line of a hand
_NOSE_TIP = points.named("nose_tip")[0]


class FaceTracker:
    """A detail tracker, for the `face_` columns of `Sightings`."""

    def __init__(self, mesh: FaceMesh, model: FaceModel, interval: float = INTERVAL) -> None:
        self._mesh, self._model, self._interval = mesh, model, interval
        self._face: np.ndarray | None = None  # [P, 3] in the previous frame
        self._flow: FaceFlow | None = None
        self._looked = self._time = -np.inf

    def step(self, frame: Frame, landmarks: np.ndarray) -> dict[str, np.ndarray]:
        """`landmarks` [33, 3] are the body's."""
        face = self._face = self._follow(frame, landmarks)
        self._time = frame.time
        if face is None:
            return {
                "face_points": np.zeros((points.COUNT, 3)),
                "face_turn": np.zeros(3),
                "face_measures": np.zeros(len(points.MEASURES)),
            }
        turn, measures = self._model.read(face)
        return {
            "face_points": np.column_stack([face[:, :2], _visible(face, landmarks)]),
            "face_turn": to_vector(turn),
            "face_measures": measures,
        }

    def _follow(self, frame: Frame, body: np.ndarray) -> np.ndarray | None:
        face, waited = self._face, frame.time - self._looked
        if face is not None and self._flow and frame.time - self._time < self._interval:
            carried, good = self._flow.step(frame.image, _visible(face, body))
            if good and waited < self._interval:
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


def face_trackers(settings: Settings, progress: Progress, threads: int) -> DetailFactory:
    """A maker of trackers that share one network."""
    mesh = FaceMesh(find_networks(settings.networks, progress, [FACE]), threads)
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
    return bool(apart < _ASTRAY * _side(crop_around(face)))


def _visible(face: np.ndarray, body: np.ndarray) -> np.ndarray:
    """[P] all but a mouth that a hand covers, for which the network would invent a shape."""
    visible, wrists = np.ones(points.COUNT, bool), body[WRISTS, :2]
    hands, mouth = _FINGERTIPS * (body[INDEX_FINGERS, :2] - wrists), face[points.MOUTH, :2].mean(0)
    along = ((mouth - wrists) * hands).sum(1) / ((hands**2).sum(1) + 1e-9)
    apart = np.hypot(*(wrists + along.clip(0, 1)[:, None] * hands - mouth).T)
    near = apart < _COVERING * _side(crop_around(face))
    visible[points.MOUTH] = not (near & (body[WRISTS, 2] > 0.5)).any()
    return visible
