"""BVH text for one known motion, on rigs with other names, units, axes and rest poses."""

import numpy as np
from scipy.spatial.transform import Rotation

from kinemix.core.body.skeleton import BODY

SIDES = {"Left": "L", "Right": "R"}
LIMBS = ["Shoulder", "Arm", "ForeArm", "Hand", "UpLeg", "Leg", "Foot", "ToeBase"]


def named(trunk, limbs):
    """Names in our order, from comma-separated ones in which {side} or {s} is the side."""
    names = dict(zip(BODY.names, trunk.split(","), strict=False))
    for side, initial in SIDES.items():
        for ours, theirs in zip(LIMBS, limbs.split(","), strict=True):
            names[side + ours] = theirs.format(side=side, s=initial)
    return [names[name] for name in BODY.names]


def bvh_text(
    motion, names=BODY.names, *, scale=100.0, order="ZXY", world=None, axes=None, six=False
):
    """`world` [3, 3] turns the scene. `axes` [J, 3, 3] turns the joints' own, and so the rest."""
    world = np.eye(3) if world is None else world
    axes = np.tile(world.T, (len(BODY.names), 1, 1)) if axes is None else axes
    offsets = scale * np.einsum("jba,jb->ja", axes[BODY.parents], motion.skeleton.offsets)
    local = BODY.to_local(world @ motion.rotations @ axes)
    lines, columns = ["HIERARCHY"], []

    def describe(joint):
        moves = six or not joint
        channels = [f"{a}position" for a in "XYZ" if moves] + [f"{a}rotation" for a in order]
        lines.extend([f"{'JOINT' if joint else 'ROOT'} {names[joint]}", "{"])
        lines.append("OFFSET {:.6f} {:.6f} {:.6f}".format(*offsets[joint]))
        lines.append(f"CHANNELS {len(channels)} {' '.join(channels)}")
        if moves:
            columns.append(offsets[joint] + (joint == 0) * scale * motion.root @ world.T)
        columns.append(Rotation.from_matrix(local[:, joint]).as_euler(order, degrees=True))
        for child in (children := np.flatnonzero(joint == BODY.parents)):
            describe(child)
        lines.extend(["}"] if len(children) else ["End Site", "{", "OFFSET 0 0 1", "}", "}"])

    describe(0)
    lines += ["MOTION", f"Frames: {len(local)}", f"Frame Time: {motion.time[1]:.7f}"]
    lines += [" ".join(f"{value:.6f}" for value in row) for row in np.hstack(columns)]
    return "\n".join(lines) + "\n"
