"""A dressed body as a list of parts: cones with round ends and oval sections."""

import numpy as np

from kinemix.core.body.rotations import rotate, unit
from kinemix.core.body.skeleton import BODY
from kinemix.training.synthesis.looks import BOTTOM, HAIR, NOTHING, SHOE, SKIN, SOCK, TOP, Looks

_AT = (0.0, 0.0, 0.0)
# A part runs from a point in one joint's frame to a point in another's, and turns with the first.
_MIDDLE = {
    "head": ("Head", (0, 0.066, 0), "Head", (0, -0.005, 0.032)),
    "nose": ("Head", (0, 0.05, 0.08), "Head", (0, 0.02, 0.098)),
    "mane": ("Head", (0, 0.065, -0.025), "Neck", (0, -0.16, -0.1)),
    "bun": ("Head", (0, 0.11, -0.09), "Head", (0, 0.06, -0.12)),
    "neck": ("Neck", (0, -0.035, 0), "Head", (0, 0, -0.01)),
    "chest": ("Spine1", (0, 0.04, 0.018), "Spine2", (0, 0.05, 0.005)),
    "belly": ("Spine", (0, 0, 0.018), "Spine1", (0, 0.04, 0.018)),
    "pelvis": ("Hips", (0, -0.045, -0.012), "Spine", (0, 0, 0.018)),
    "pack": ("Spine1", (0, -0.02, -0.15), "Spine2", (0, 0.03, -0.15)),
}
_LEFT = {
    "bust": ("Spine2", (0.055, 0.04, 0.04), "Spine2", (0.065, -0.02, 0.08)),
    "collar": ("LeftShoulder", (-0.01, 0.035, -0.015), "LeftArm", (-0.02, -0.012, 0)),
    "arm": ("LeftArm", (0.015, 0, 0), "LeftForeArm", _AT),
    "sleeve": ("LeftArm", (0.02, 0, 0), "LeftForeArm", _AT),
    "forearm": ("LeftForeArm", (0.035, 0, 0), "LeftHand", _AT),
    "hand": ("LeftHand", (0.045, 0, 0), "LeftHand", (0.125, -0.02, 0)),
    "thigh": ("LeftUpLeg", (0, -0.01, 0), "LeftLeg", _AT),
    "hem": ("LeftUpLeg", (-0.01, 0.01, 0), "LeftLeg", _AT),
    "knee": ("LeftLeg", _AT, "LeftLeg", (0, -0.13, -0.015)),
    "shin": ("LeftLeg", (0, -0.13, -0.015), "LeftFoot", _AT),
    "foot": ("LeftFoot", (0, -0.026, -0.02), "LeftToeBase", (0, 0.01, 0.03)),
}
PARTS = [*_MIDDLE, *_LEFT, *_LEFT]
_ROWS = [*_MIDDLE.values(), *_LEFT.values(), *_LEFT.values()]
_RIGHT = np.arange(len(PARTS)) >= len(_MIDDLE) + len(_LEFT)
_JOINTS = np.array([[BODY.index[row[0]], BODY.index[row[2]]] for row in _ROWS])
_JOINTS[_RIGHT] = BODY.mirror[_JOINTS[_RIGHT]]
_POINTS = np.array([[row[1], row[3]] for row in _ROWS], np.float32)
_POINTS[_RIGHT, :, 0] *= -1
_FRONT = np.array([1 if name == "foot" else 2 for name in PARTS])  # the joint's axis across it


def place_parts(joints: np.ndarray, rotations: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Ends [N, P, 2, 3] and axes [N, P, 3, 3] (rows: across, along, front) of posed parts."""
    ends = joints[:, _JOINTS] + rotate(rotations[:, _JOINTS], _POINTS)
    along = unit(ends[:, :, 1] - ends[:, :, 0])
    across = unit(np.cross(along, rotations.swapaxes(-1, -2)[:, _JOINTS[:, 0], _FRONT]))
    return ends.astype(float), np.stack([across, along, np.cross(across, along)], 2).astype(float)


def dress_parts(looks: Looks) -> np.ndarray:
    """[N, P, 8]: both radii, width over depth, and the paint.

    The paint is material, cut, material, cut, material, with cuts as shares of the part's length.
    A part of radius 0 is absent.
    """
    girth, curves, (top, bottom) = looks.girth, looks.curves, looks.bulk.T
    sleeves, trousers, (belt, hem) = looks.sleeves, looks.trousers, looks.waist.T
    trunk, arm, leg = girth + 10 * top, girth * (1.05 - 0.15 * curves), girth**0.8
    long, covered = (sleeves > 1) * top, (trousers > 1) * bottom
    shirt = np.where(hem < 3, TOP, SKIN)
    waist = 0.092 * trunk * girth**0.4 * (1 - 0.08 * curves)
    ribs = 0.102 * trunk * (1 - 0.1 * curves)
    skirt, short = looks.skirt > 0, (sleeves > 0) & (sleeves < 1)
    flare = skirt | ((trousers < 1) & (bottom > 0.006))
    outer = np.where(skirt & (sleeves > 1), TOP, BOTTOM)
    mane, bun = looks.hair.T
    table = {
        "head": (0.094, 0.06, 0.84, SKIN),
        "nose": (0.01, 0.016, 1, SKIN),
        "mane": (0.088 * (mane > 0), 0.04, 1.1, HAIR, mane, NOTHING),
        "bun": (bun, 0.7 * bun, 1, HAIR),
        "neck": (0.056 * arm, 0.047 * arm, 1, SKIN),
        "chest": (ribs, 0.97 * ribs, 1.48, SKIN, hem - 2, shirt, 1.75 + 2 * (sleeves > 0), SKIN),
        "belly": (waist, ribs, 1.44, BOTTOM, belt - 1, SKIN, hem - 1, shirt),
        "pelvis": (0.102 * leg + bottom, waist, 1.45 + 0.15 * curves, BOTTOM, belt, SKIN, hem, TOP),
        "pack": (looks.pack, looks.pack, 1.5, SOCK),
        "bust": (0.045 * (curves > 0.3), 0.06 * curves * girth + top, 1.1, shirt),
        "collar": (
            0.045 + top / 2,
            0.047 * arm + top / 2,
            1,
            shirt,
            0.65 + 2 * (sleeves > 0),
            SKIN,
        ),
        "arm": (0.05 * arm + long / 2, 0.037 * arm + long, 0.92, TOP, sleeves, SKIN),
        "sleeve": (short * (0.052 * arm + top / 2), 0.046 * arm + top, 1, TOP, sleeves, NOTHING),
        "forearm": (0.041 * arm + long, 0.025 * arm + long, 0.9, TOP, sleeves - 1.02, SKIN),
        "hand": (0.041, 0.032, 0.6, SKIN),
        "thigh": (0.087 * leg + covered, 0.053 * leg + covered, 0.95, BOTTOM, trousers, SKIN),
        "hem": (
            flare * (0.09 * leg + bottom),
            0.066 * leg + bottom + 0.07 * skirt,
            1,
            outer,
            np.where(skirt, looks.skirt, trousers),
            NOTHING,
        ),
        "knee": (0.05 * leg + covered, 0.056 * leg + covered, 1, BOTTOM, 3 * trousers - 3.4, SKIN),
        "shin": (
            0.056 * leg + covered,
            0.032 + 1.5 * covered,
            1,
            BOTTOM,
            1.5 * trousers - 2,
            SKIN,
            1.1 - looks.socks,
            SOCK,
        ),
        "foot": (0.044, 0.031, 1.15, SHOE),
    }
    parts = np.full((len(girth), len(PARTS), 8), np.inf)
    for index, name in enumerate(PARTS):
        for column, value in enumerate(table[name]):
            parts[:, index, column] = value
    return parts
