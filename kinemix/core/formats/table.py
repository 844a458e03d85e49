"""Writing CSV: joint positions and angles with their uncertainty, empty where nobody was seen."""

from pathlib import Path

import numpy as np

from kinemix.core.body.heading import heading, yaw
from kinemix.core.body.skeleton import BODY, HIPS
from kinemix.core.formats.excerpt import Excerpt, Samples
from kinemix.core.formats.text import write_rows
from kinemix.core.scene.angles import ANGLES, joint_angle
from kinemix.core.scene.poses import Poses


def write(excerpt: Excerpt, path: Path) -> None:
    units = excerpt.options.units
    columns = {"frame": "%d", "time_s": "%.6f", "tracked": "%d", "probability": "%.3f"}
    for suffix, digits in ((units, "%.5f"), (f"sd_{units}", "%.4f")):
        columns |= {f"{name}_{axis}_{suffix}": digits for name in BODY.names for axis in "xyz"}
    columns |= {f"{name}_{suffix}": "%.2f" for name in ANGLES for suffix in ("deg", "sd_deg")}
    face_names = excerpt.track.face_names
    if face_names:
        columns |= {"face_seen": "%.0f"} | dict.fromkeys(face_names, "%.3f")
    with path.open("w", encoding="ascii", newline="\n") as file:
        file.write(",".join(columns) + "\n")
        for samples in excerpt:
            count = len(samples.rows)
            poses = excerpt.track.poses[samples.rows]  # a copy
            # A loop and facing forward turn the pose, and its uncertainty goes along.
            turn = yaw(heading(samples.motion.rotations[:, 0] @ poses.rotations[:, 0].mT))
            poses.hypotheses[:], poses.view[:] = (
                poses.hypotheses @ turn.mT[:, None],
                turn @ poses.view,
            )
            poses.joints[:] = joints = samples.motion.joints()[:, : len(BODY)]
            measures = np.column_stack(
                [
                    poses.weights[:, 0],
                    joints.reshape(count, -1) * excerpt.scale,
                    _deviations(poses).reshape(count, -1) * excerpt.scale,
                    *(part for name in ANGLES for part in joint_angle(poses, name)),
                    *_face(excerpt, samples),
                ]
            )
            measures[~samples.tracked] = np.nan
            labels = [samples.start + np.arange(count), samples.motion.time, samples.tracked]
            write_rows(file, np.column_stack([*labels, measures]), list(columns.values()), ",")


def _face(excerpt: Excerpt, samples: Samples) -> list[np.ndarray]:
    """Whether the face was seen [M] and, where it was, its weights [M, F]."""
    if samples.motion.face is None:
        return []
    seen = excerpt.track.evidence.sightings[samples.rows].face_seen
    return [seen, np.where(seen[:, None], samples.motion.face, np.nan)]


def _deviations(poses: Poses) -> np.ndarray:
    """The mixture's spread [N, J, 3] about the selected hip-centred pose, in world axes."""
    centred = poses.hypotheses - poses.hypotheses[:, :, HIPS].mean(2, keepdims=True)
    own = poses.spread.astype(float) ** 2 @ poses.view.swapaxes(1, 2)[:, None] ** 2
    errors = own + (centred - centred[:, :1]) ** 2
    return np.sqrt(np.einsum("nk,nkja->nja", poses.weights, errors))
