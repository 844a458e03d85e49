"""The face's landmarks that are followed, and the lengths between them that show expressions.

In the *head's frame* the face looks along +Z, with +Y up and its own left towards +X.
"""

import numpy as np

FACING = np.diag([1.0, -1.0, -1.0])  # from the frame of a head that faces a camera, to the camera's
# In the network's numbering: a point on the midline, or the person's left and right.
_NUMBERS: dict[str, tuple[int, ...]] = {
    "outer_corner": (263, 33),
    "inner_corner": (362, 133),
    "upper_lid": (386, 159),
    "lower_lid": (374, 145),
    "iris": (473, 468),
    "outer_brow": (300, 70),
    "mid_brow": (334, 105),
    "inner_brow": (336, 107),
    "bridge": (168,),
    "nose_tip": (4,),
    "nose_base": (2,),
    "nostril": (327, 98),
    "mouth_corner": (291, 61),
    "upper_lip": (0,),
    "upper_lip_side": (270, 40),
    "upper_lip_inside": (13,),
    "lower_lip_inside": (14,),
    "lower_lip_side": (321, 91),
    "lower_lip": (17,),
    "chin": (152,),
    "jaw": (397, 172),
    "cheek": (345, 116),
    "side": (454, 234),
    "temple": (356, 127),
    "forehead": (10,),
    "forehead_side": (297, 67),
}
NUMBERS = np.concatenate(list(_NUMBERS.values()))
COUNT = len(NUMBERS)
_NAMES = np.repeat(list(_NUMBERS), [len(numbers) for numbers in _NUMBERS.values()])


def named(*names: str) -> np.ndarray:
    """The indices of the points with these names, each left before its right."""
    return np.concatenate([np.flatnonzero(name == _NAMES) for name in names])


MIRROR = np.concatenate([named(name)[::-1] for name in _NUMBERS])
TEXTURED = np.arange(named("chin")[0])  # the rest lie on plain skin or the outline, and slide
MOUTH = np.arange(named("mouth_corner")[0], named("chin")[0])
_CORNERS = named("outer_corner", "inner_corner")
# Those that no expression moves much.
RIGID = np.concatenate(
    [_CORNERS, named("bridge", "nose_tip", "nose_base"), np.arange(named("cheek")[0], COUNT)]
)
_BROWS = named("outer_brow", "mid_brow", "inner_brow")
_EYES = named("outer_corner", "upper_lid", "inner_corner", "lower_lid", "outer_corner")
# Lines to draw: each brow and eye, and the opening between the lips.
STROKES = [
    *(both[side::2] for both in (_BROWS, _EYES) for side in (0, 1)),
    named("mouth_corner", "upper_lip_inside", "lower_lip_inside")[[0, 2, 1, 3, 0]],
]
EYE_DISTANCE = 62.0  # millimetres; every face is measured as if it had this usual size


def _mean(axis: str, *names: str, side: int | None = None) -> np.ndarray:
    """[P, 3] weights that average one coordinate of some points, maybe of one side only."""
    chosen = named(*names)[slice(None) if side is None else slice(side, None, 2)]
    weights = np.zeros((COUNT, 3))
    weights[chosen, "xyz".index(axis)] = 1 / len(chosen)
    return weights


_EYE = "outer_corner", "inner_corner"
_LIPS = "upper_lip", "lower_lip"
_MEASURES = {
    **{
        f"{name}_{side}": _mean("y", *upper, side=index) - lower(index)
        for name, upper, lower in (
            ("eye", ["upper_lid"], lambda side: _mean("y", "lower_lid", side=side)),
            ("brow", ["outer_brow", "mid_brow"], lambda side: _mean("y", *_EYE, side=side)),
            ("corner", ["mouth_corner"], lambda _: _mean("y", *_LIPS)),
        )
        for index, side in enumerate(("left", "right"))
    },
    "inner_brows": _mean("y", "inner_brow") - _mean("y", "inner_corner"),
    "look_left": _mean("x", "iris") - _mean("x", *_EYE),
    # The lids follow the eye, and are seen better than the iris between them.
    "look_up": _mean("y", "iris", "upper_lid", "lower_lid") - _mean("y", *_EYE),
    "gap": _mean("y", "upper_lip_inside") - _mean("y", "lower_lip_inside"),
    "width": _mean("x", "mouth_corner", side=0) - _mean("x", "mouth_corner", side=1),
    "upper_lip": _mean("y", "upper_lip_inside") - _mean("y", "nose_base"),
}
MEASURES = tuple(_MEASURES)
_WEIGHTS = np.array(list(_MEASURES.values())).reshape(len(MEASURES), -1).T


def measure(shapes: np.ndarray) -> np.ndarray:
    """The `MEASURES` [..., M] of shapes [..., P, 3] in the head's frame."""
    return shapes.reshape(*shapes.shape[:-2], -1) @ _WEIGHTS
