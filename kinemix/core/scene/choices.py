"""Between a track's poses and the `Choose` edits that name them."""

import numpy as np

from kinemix.core.body import state
from kinemix.core.body.limbs import CHAINS, LIMB_NAMES, limb_of
from kinemix.core.body.skeleton import BODY, HIPS
from kinemix.core.errors import KinemixError
from kinemix.core.scene.edits import Choose, check_frame
from kinemix.core.scene.evidence import Sightings
from kinemix.core.scene.track import Track

# [4, J] whether each limb carries each joint.
CARRIED = np.array([[limb_of(joint) == limb for joint in range(len(BODY))] for limb in range(4)])
_SAME = 0.005  # metres


def check_seen(track: Track, frame: int) -> None:
    check_frame(frame, len(track))
    if not track.tracked[frame]:
        raise KinemixError(f"Nobody was seen in frame {frame}, so it has no pose to change.")


def choice_of(
    track: Track, frame: int, joints: np.ndarray, limb: str | None = None, probability: float = 1.0
) -> Choose:
    """The edit that gives a limb, or the whole body, the world `joints` [J, 3]."""
    pose = (joints - joints[HIPS].mean(0)) @ track.poses.view[frame] / track.skeleton.scale
    return Choose(frame, pose, limb, probability)


def hypothesis_choices(track: Track, frame: int, hypothesis: int) -> list[Choose]:
    """The edits that take a hypothesis: one for each limb that differs, if nothing else does."""
    joints = track.hypotheses[frame, hypothesis]
    differs = np.linalg.norm(joints - track.joints[frame], axis=1) > _SAME
    limbs = [name for name, own in zip(LIMB_NAMES, CARRIED, strict=True) if differs[own].any()]
    if not limbs or differs[~CARRIED.any(0)].any():
        return [choice_of(track, frame, joints)]
    return [choice_of(track, frame, joints, limb) for limb in limbs]


def chosen_joints(track: Track, choice: Choose, joints: np.ndarray) -> np.ndarray:
    """The world `joints` [J, 3], with the chosen limb or body in place of their own."""
    pose = np.array(choice.pose) * track.skeleton.scale @ track.poses.view[choice.frame].T
    if choice.limb is None:
        return pose + joints[HIPS].mean(0)
    limb = LIMB_NAMES.index(choice.limb)
    base = CHAINS[limb, 0]
    return np.where(CARRIED[limb, :, None], pose - pose[base] + joints[base], joints)


def mode_choice(sightings: Sightings, frame: int, mode: int) -> Choose:
    """The edit that takes one mode of a frame's sighting."""
    return Choose(frame, _modes(sightings, frame)[mode])


def nearest_mode(sightings: Sightings, choice: Choose) -> int:
    return int(((_modes(sightings, choice.frame) - choice.pose) ** 2).sum((1, 2)).argmin())


def _modes(sightings: Sightings, frame: int) -> np.ndarray:
    return state.centred_joints(sightings.means[frame].astype(np.float32))
