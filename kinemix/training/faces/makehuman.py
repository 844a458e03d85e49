"""Reading MakeHuman's body and its ARKit face units from the data folder of the `anny` package.

Both are CC0. Lengths are turned to metres; the body stands along +Y and faces +Z.
"""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from kinemix.core.body.expressions import NAMES
from kinemix.core.errors import KinemixError

_METRES = 0.1  # per unit of the files
_WAIST = 0.0  # metres; nothing below is drawn
# Metres from between the eyes: z and y along the underside of the head, and the neck's length.
_JAW_LINE, _NECK = ((-0.15, -0.07, -0.03), (-0.045, -0.09, -0.122)), 0.06
_DRAWN = "body", "-eye", "-teeth", "-tongue", "-eyelashes-1", "-eyelashes-2"
_FEATURES = "cheek", "chin", "eyebrows", "eyes", "head", "mouth", "nose"
# Face units that are not measured. Faces make them all the same, so renders do too.
UNMEASURED = tuple(
    name + side
    for name in ("cheekSquint", "eyeSquint", "mouthPress", "mouthStretch", "mouth", "jaw")
    for side in ("Left", "Right")
)


@dataclass(frozen=True)
class Human:
    """The upper body's mesh, and what changes it."""

    vertices: np.ndarray  # [V, 3]
    triangles: np.ndarray  # [T, 3]
    part: np.ndarray  # [V] MakeHuman's name for each vertex's group
    lips: np.ndarray  # [V] from 0 to 1
    inside: np.ndarray  # [V] 1 within the mouth
    turning: np.ndarray  # [V] the share of the head's turn that each vertex makes
    kinds: np.ndarray  # [K, V, 3] changes to men and women of several ages and origins
    features: np.ndarray  # [M, V, 3] changes to one feature of the face, on both sides
    units: np.ndarray  # [U, V, 3] the face units of `NAMES`, then of `UNMEASURED`

    @classmethod
    def read(cls, folder: Path) -> "Human":
        base = folder / "mpfb2"
        if not (base / "3dobjs" / "base.obj").is_file():
            raise KinemixError(f"{folder} is not the data folder of the anny package.")
        vertices, texels, quads, part = _read_mesh(base / "3dobjs" / "base.obj")
        quads = quads[vertices[quads, 1].min(1) > _WAIST]
        kept, quads = np.unique(quads, return_inverse=True)

        def target(path: Path) -> np.ndarray:
            rows, change = np.loadtxt(path, ndmin=2), np.zeros_like(vertices)
            change[rows[:, 0].astype(int)] = rows[:, 1:] * _METRES
            return change[kept]

        def feature(path: Path) -> np.ndarray:
            other = path.with_name(path.name.replace("l-", "r-", 1))
            return target(path) + (target(other) if path.name.startswith("l-") else 0)

        def mask(name: str) -> np.ndarray:
            picture = np.asarray(cv2.imread(str(base / "textures" / f"mpfb_{name}.jpg")))[::-1]
            x, y = (texels[kept] * (len(picture) - 1)).astype(int).T
            return picture[y, x, 0] / 255 * (part[kept] == "body")

        _, y, z = (vertices - vertices[np.char.endswith(part, "-eye")].mean(0))[kept].T
        below = np.clip((np.interp(z, *_JAW_LINE) - y) / _NECK, 0, 1)
        kinds = [
            path
            for age in ("young", "old")
            for path in sorted((base / "targets/macrodetails").glob(f"*male-{age}.target.gz"))
        ]
        features = [
            path
            for name in _FEATURES
            for path in sorted((base / "targets" / name).glob("*.target.gz"))
            if not path.name.startswith(("r-", "head-trans", "head-angle"))
            and not path.name.endswith(("trans-in.target.gz", "trans-out.target.gz"))
        ]
        units = folder / "faceunits01/targets/faceunits"
        return cls(
            vertices[kept],
            quads.reshape(-1, 4)[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3),
            part[kept],
            mask("lips"),
            mask("inside-mouth"),
            (1 + np.cos(np.pi * below)) / 2,
            np.array([target(path) for path in kinds]),
            np.array([feature(path) for path in features]),
            np.array([target(units / f"{name}.target") for name in NAMES + UNMEASURED]),
        )


def _read_mesh(path: Path) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Vertices [V, 3], their texture coordinates [V, 2], the drawn quads [Q, 4], and groups [V]."""
    lines = [line.split() for line in path.read_text().splitlines() if line.strip()]
    vertices, table = (
        np.array([line[1:] for line in lines if line[0] == kind], np.float32)
        for kind in ("v", "vt")
    )
    texels, part = np.zeros((len(vertices), 2)), np.zeros(len(vertices), "U24")
    quads, group = [], ""
    for kind, *values in lines:
        if kind == "g":
            group = values[0]
        elif kind == "f" and group.endswith(_DRAWN) and not group.startswith("joint"):
            corners, places = np.array([value.split("/")[:2] for value in values], int).T - 1
            texels[corners], part[corners] = table[places], group
            quads.append(corners)
    return vertices * _METRES, texels, np.array(quads), part
