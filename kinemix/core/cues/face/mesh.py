"""The face mesh network with attention, which looks again at the lips and each eye.

Three of its operators are MediaPipe's own, which LiteRT lacks: they find a part's box, cut it from
a feature map, and map the part's points back. So it runs in two pieces, with those steps between.
"""

from pathlib import Path

import cv2
import numpy as np
from flatbuffers import flexbuffers

from kinemix.core.cues.face import points
from kinemix.core.cues.landmarks.litert import Network, cut_out, read_graph, start
from kinemix.core.cues.landmarks.networks import FACE

# Numbers of tensors and operators in the file, which its checksum fixes.
_PICTURE, _MESH, _PRESENCE, _FEATURES = 0, 186, 710, 35
_BOX_OPERATORS, _PATCHES = (192, 193, 194), (199, 200, 201)  # lips, right eye, left eye
_CONTOURS, _IRISES = (684, 687, 693), (690, 696)
_STRIDE, _PATCH = 4, 16  # pixels per cell of the feature map; cells along a patch
_LIDS = 16  # the first points of an eye's contour, whose depth the iris takes
_MARGIN = 1.5  # a crop's side over the face's, as it was trained
_FIRST_IRIS, _IRIS_POINTS = 468, 5


class FaceMesh:
    """Finds one face's landmarks in a crop. Not thread-safe."""

    def __init__(self, folder: Path) -> None:
        model = (folder / FACE).read_bytes()
        operators = map(read_graph(model).Operators, _BOX_OPERATORS)
        options = (flexbuffers.Loads(bytes(each.CustomOptionsAsNumpy())) for each in operators)
        self._parts = [
            (np.array(each["subset_idxs"]), [each["left_rotation_idx"], each["right_rotation_idx"]])
            for each in options
        ]
        first = cut_out(model, [_PICTURE], [_MESH, _PRESENCE, _FEATURES])
        self._first = Network(first, 0, cv2.BORDER_REPLICATE)
        self._second = start(cut_out(model, _PATCHES, _CONTOURS + _IRISES), threads=1)

    def __call__(self, image: np.ndarray, crop: np.ndarray) -> tuple[np.ndarray, float]:
        """Landmarks [P, 3] in pixels, with depth at the same scale, and the face's log odds.

        `crop` [2, 3] maps the unit square to pixels.
        """
        self._first.run(image, crop)
        mesh = np.zeros((_FIRST_IRIS + 2 * _IRIS_POINTS, 3))
        mesh[:_FIRST_IRIS] = self._first.output(0).reshape(-1, 3)
        self._refine(mesh, self._first.output(2))
        found = mesh[points.NUMBERS] / self._first.size
        found[:, :2] = found[:, :2] @ crop[:, :2].T + crop[:, 2]
        found[:, 2] *= np.hypot(*crop[:, 0])
        return found, float(self._first.output(1).item())

    def _refine(self, mesh: np.ndarray, features: np.ndarray) -> None:
        """Improve the lips and eyes of `mesh` [478, 3] in place, and fill in the irises."""
        boxes = [box_around(mesh[own, :2], *mesh[ends, :2]) for own, ends in self._parts]
        for tensor, box in zip(_PATCHES, boxes, strict=True):
            warp = box / _STRIDE / [_PATCH, _PATCH, 1]
            flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
            patch = cv2.warpAffine(features, warp, (_PATCH, _PATCH), flags=flags)
            self._second.set_tensor(tensor, patch[None])
        self._second.invoke()

        def read(tensor: int, box: np.ndarray) -> np.ndarray:
            found = self._second.get_tensor(tensor).reshape(-1, 2) / (_STRIDE * _PATCH)
            return found @ box[:, :2].T + box[:, 2]

        for tensor, box, (own, _) in zip(_CONTOURS, boxes, self._parts, strict=True):
            mesh[own, :2] = read(tensor, box)
        for eye, tensor in enumerate(_IRISES):
            iris, lids = _FIRST_IRIS + eye * _IRIS_POINTS, self._parts[1 + eye][0][:_LIDS]
            mesh[iris] = *read(tensor, boxes[1 + eye])[0], mesh[lids, 2].mean()


def box_around(
    pixels: np.ndarray, start: np.ndarray, end: np.ndarray, square: bool = False
) -> np.ndarray:
    """[2, 3] from the unit square to a box around `pixels` [L, 2], along `start` to `end`."""
    x, y = (end - start) / (np.hypot(*(end - start)) + 1e-9)
    axes = np.array([[x, -y], [y, x]])
    turned = pixels @ axes
    low, high = turned.min(0), turned.max(0)
    sides = axes * _MARGIN * ((high - low).max() if square else high - low)
    return np.column_stack([sides, axes @ (low + high) / 2 - sides.sum(1) / 2])


def crop_around(landmarks: np.ndarray) -> np.ndarray:
    """The crop [2, 3] in which the network expects a face with `landmarks` [P, 3]."""
    left, right = landmarks[_OUTER_CORNERS, :2]
    return box_around(landmarks[:, :2], right, left, square=True)


_OUTER_CORNERS = points.named("outer_corner")
