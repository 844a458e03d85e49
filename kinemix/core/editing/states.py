"""Changing pose states by hand: other bones, and left for right."""

import numpy as np

from kinemix.core.body import state
from kinemix.core.body.limb_prior import trunk_axes
from kinemix.core.body.limbs import CHAINS
from kinemix.core.body.reaching import BEYOND
from kinemix.core.body.rotations import cross, rotate, swing, unit
from kinemix.core.body.skeleton import BODY, SHOULDERS
from kinemix.core.scene.choices import CARRIED

_SOURCES = [BODY.index[name] for name, _ in state.AXIS_SOURCES]
HINGES = [_SOURCES.index(base) for base in CHAINS[:, 0]]  # each limb's, among the state's axes
# [4, A] whether each limb turns each axis.
TURNED = BEYOND[CHAINS[:, 0]][:, _SOURCES]
_HINGE_SIGNS = (-1, 1, 1, 1)  # of each hinge along the cross product of upper and lower bone
_STRAIGHT = 0.3  # the sine of the bend below which a limb keeps the hinge that it had
_FROM_ANCHOR = state.JOINT_MAP[:, :1] == 1
# Each axis's counterpart on the other side, and the sign between them for the same bones.
_OTHER_AXIS = [
    state.AXIS_SOURCES.index((BODY.names[BODY.mirror[joint]], column))
    for joint, (_, column) in zip(_SOURCES, state.AXIS_SOURCES, strict=True)
]
_OTHER_SIGN = np.array([[1], [1], *[[-1], [-1], [1], [1], [1]] * 2])
_COLUMNS = np.array([[column] for _, column in state.AXIS_SOURCES])


def entries(joints: np.ndarray, axes: np.ndarray) -> np.ndarray:
    """Whether [SIZE] each entry belongs to one of these `joints` [J] or `axes` [A]."""
    mask = np.zeros(state.SIZE, bool)
    mask[state.POSE] = np.r_[joints, axes].repeat(3)
    return mask


# [4, SIZE] each limb's entries. A leg's include its contact.
LIMB_ENTRIES = np.array([entries(*pair) for pair in zip(CARRIED, TURNED, strict=True)])
LIMB_ENTRIES[2:, state.CONTACTS] = np.eye(2)


def limb_bones(joints: np.ndarray, limb: int) -> np.ndarray:
    """[..., 2, 3] the upper and the lower bone of a limb of `joints` [..., J, 3]."""
    return np.diff(joints[..., CHAINS[limb], :], axis=-2)


def with_limb(joints: np.ndarray, limb: int, bones: np.ndarray) -> np.ndarray:
    """`joints` [..., J, 3] with other `bones` [..., 2, 3] in a limb. A foot keeps its direction."""
    shifts = bones - limb_bones(joints, limb)
    return joints + BEYOND[CHAINS[limb, 1:]].T @ shifts


def reposed(states: np.ndarray, joints: np.ndarray) -> np.ndarray:
    """`states` [N, SIZE] with these centred `joints` [N, J, 3], and their axes turned to fit."""
    old, result = state.centred_joints(states), states.copy()
    shifts = joints - old
    anchor = shifts[:, SHOULDERS].mean(1, keepdims=True)
    shifts -= _FROM_ANCHOR * anchor
    shifts[:, :1] = anchor
    state.vectors(result, state.POINTS)[:] += shifts
    axes = state.vectors(result, state.AXES)
    for limb in range(len(CHAINS)):
        trunk = trunk_axes(joints, limb) @ trunk_axes(old, limb).swapaxes(1, 2)
        if limb == 0:
            head = ~TURNED.any(0)
            axes[:, head] = axes[:, head] @ trunk.swapaxes(1, 2)
        before, after = limb_bones(old, limb), unit(limb_bones(joints, limb))
        upper = swing(rotate(trunk, before[:, 0]), after[:, 0]) @ trunk
        lower = swing(rotate(upper, before[:, 1]), after[:, 1]) @ upper
        hinge = rotate(upper, axes[:, HINGES[limb]])
        axes[:, TURNED[limb]] = axes[:, TURNED[limb]] @ lower.swapaxes(1, 2)
        # The plane of a bent limb shows its hinge, as far as the limb has moved.
        moved = np.minimum(np.linalg.norm(after - unit(before), axis=(1, 2)), 1)[:, None]
        bend = _HINGE_SIGNS[limb] * cross(after[:, 0], after[:, 1])
        axes[:, HINGES[limb]] = hinge + moved * (unit(_STRAIGHT * hinge + bend) - hinge)
    return result


def swapped(states: np.ndarray, limbs: list[int], signed: bool = True) -> np.ndarray:
    """`states` [..., SIZE], or unsigned deviations, with two `limbs` in each other's places."""
    other = _relabelled(states)
    if signed:
        state.vectors(other, state.AXES)[:] *= _OTHER_SIGN
        # The picture does not show depth, so in depth a limb keeps to its own shoulder or hip.
        points = state.vectors(other, state.POINTS)
        for limb in limbs:
            base = CHAINS[limb, 0]
            points[..., CARRIED[limb], 2] += (
                points[..., BODY.mirror[base], 2:] - points[..., base, 2:]
            )
    return np.where(LIMB_ENTRIES[limbs].any(0), other, states)


def turned_over(states: np.ndarray, signed: bool = True) -> np.ndarray:
    """The upright bodies [..., SIZE] that look the same, with left and right exchanged.

    They are the mirror images in the vertical plane that faces the camera.
    """
    other = _relabelled(states)
    if signed:
        up = unit(states[..., None, state.UP])
        normal = unit([0, 0, 1] - up * up[..., 2:])
        pose = state.vectors(other, state.POSE)
        pose -= 2 * normal * (pose * normal).sum(-1, keepdims=True)
        # In a mirror, the axis that pointed to the body's left points to its right.
        state.vectors(other, state.AXES)[:] *= np.where(_COLUMNS == 0, -1, 1)
    return other


def _relabelled(states: np.ndarray) -> np.ndarray:
    other = states.copy()
    state.vectors(other, state.POINTS)[:] = state.vectors(states, state.POINTS)[..., BODY.mirror, :]
    state.vectors(other, state.AXES)[:] = state.vectors(states, state.AXES)[..., _OTHER_AXIS, :]
    other[..., state.CONTACTS] = states[..., state.CONTACTS][..., ::-1]
    return other
