"""Scoring motion against reference joints. docs/benchmarks.md defines the measures."""

from dataclasses import astuple, dataclass, replace
from pathlib import Path

import numpy as np

from kinemix.core.archives import open_archive
from kinemix.core.body.limbs import CHAINS, chain_angle
from kinemix.core.body.resample import native_rate
from kinemix.core.body.rotations import nearest_rotation, unit
from kinemix.core.body.skeleton import BODY, HIPS, LIMBS
from kinemix.core.errors import KinemixError
from kinemix.core.scene.poses import Poses
from kinemix.core.scene.track import Track
from kinemix.core.solving.nearby import sample
from kinemix.models.rows import chunks

_KINDS = ("Hip", "Knee", "Ankle", "Shoulder", "Elbow", "Wrist")  # in the order of LIMBS
LIMB_NAMES = [side + kind for kind in _KINDS for side in ("Left", "Right")]
_HIPS, _ANKLES, _ENDS = [0, 1], [4, 5], [4, 5, 10, 11]
_CHAINS = (CHAINS[..., None] == LIMBS).argmax(-1)
_NOWHERE = 0.5  # lengths of leg and trunk; the ratio to a shorter travel is noise
_RATE = 30.0  # at which speeds and accelerations are taken
_MISMATCH = 0.1  # of the reference's length; a motion that differs by more is of another clip
_LAGS = np.arange(-100, 305, 5)  # the milliseconds that are tried
_PLANTED = 0.1  # m/s, below which a true ankle is still
_REGION, _DRAWS = 0.9, 40  # the mass that coverage tests, and the samples of a mode that find it
_MAX_BYTES = 1 << 30


@dataclass(frozen=True)
class Reference:
    """True joints [N, 12, 3] in the order of LIMB_NAMES: metres, Y up, one row per frame."""

    joints: np.ndarray
    valid: np.ndarray  # [N]
    fps: float

    @classmethod
    def load(cls, path: str | Path) -> "Reference":
        with open_archive(Path(path), "reference", _MAX_BYTES) as file:
            order = [list(file["names"]).index(name) for name in LIMB_NAMES]
            joints = file["joints"][:, order].astype(float).reshape(-1, 12, 3)
            reference = cls(joints, file["valid"].astype(bool), float(file["fps"]))
        if reference.valid.shape != joints.shape[:1] or not 0 < reference.fps < np.inf:
            raise KinemixError(f"{path} needs one valid flag per frame, and a positive fps.")
        if not np.isfinite(joints[reference.valid]).all():
            raise KinemixError(f"{path} has valid frames whose joints are not finite.")
        return reference


@dataclass(frozen=True)
class Scores:
    pose: float  # mm
    clip: float  # mm
    path: float  # mm
    tilt: float  # degrees
    jitter: float  # m/s^2
    slide: float  # cm/s
    agility: float
    lag: float  # ms
    coverage: float  # %; NaN without hypotheses
    tracked: float  # % of the reference's valid frames
    travel: float  # NaN where the reference goes nowhere
    limb: float  # degrees

    @classmethod
    def mean(cls, scores: "list[Scores]") -> "Scores":
        """The mean over clips of each measure that they have."""
        table = np.ma.masked_invalid([astuple(one) for one in scores])
        return cls(*table.mean(0).filled(np.nan).tolist())


def evaluate(motion: Track | str | Path, reference: Reference | str | Path) -> Scores:
    """Score a track, a track file or a BVH file in metres."""
    reference = reference if isinstance(reference, Reference) else Reference.load(reference)
    if isinstance(motion, Track):
        return score(motion.time, motion.joints[:, LIMBS], reference, motion)
    if Path(motion).suffix.lower() != ".bvh":
        from kinemix.core.formats.track_file import load_track

        return evaluate(load_track(motion), reference)
    from kinemix.core.formats.bvh_reader import read_bvh

    rig = read_bvh(Path(motion))
    names = [BODY.names[joint] for joint in LIMBS]
    if missing := [name for name in names if name not in rig.names]:
        raise KinemixError(f"{motion} has no joint named {', '.join(missing)}.")
    order = [rig.names.index(name) for name in names]
    return score(np.arange(len(rig.positions)) * rig.frame_time, rig.positions[:, order], reference)


def score(
    time: np.ndarray, joints: np.ndarray, reference: Reference, track: Track | None = None
) -> Scores:
    """Score `joints` [N, 12, 3], or [N, J, 3] of the whole skeleton, at `time` [N]."""
    joints = joints if joints.shape[1] == len(LIMBS) else joints[:, LIMBS]
    clock = np.arange(len(reference.joints)) / reference.fps
    if len(time) == len(clock):  # the same frames, whatever rate the video's header claims
        clock = time
    elif abs(time[-1] - clock[-1]) > _MISMATCH * clock[-1] + 2 / native_rate(time):
        raise KinemixError(
            f"The motion lasts {time[-1]:.1f} s and the reference {clock[-1]:.1f} s."
        )
    valid = reference.valid & (clock <= time[-1] + 1e-6)
    if valid.sum() < 3:
        raise KinemixError("The reference has too few valid frames.")
    ours, theirs = sample(time, joints, clock), reference.joints
    target = _centred(theirs[valid]).reshape(-1, 3)
    scale, turn = similarity(_centred(ours[valid]).reshape(-1, 3), target)

    def clip_error(joints: np.ndarray) -> float:
        source = _centred(joints[valid]).reshape(-1, 3)
        scale, turn = similarity(source, target)
        return _distance(scale * source @ turn, target)

    lag = _LAGS[np.argmin([clip_error(sample(time, joints, clock + ms / 1000)) for ms in _LAGS])]
    rows = np.searchsorted(time, clock[valid] - 1e-6)
    coverage = np.nan
    if track:
        truth = _centred(theirs[valid]) @ turn.T / scale
        coverage = 100 * _covered(track.poses[rows], truth).mean()
    return Scores(
        **errors(ours, replace(reference, valid=valid)),
        lag=float(lag),
        coverage=float(coverage),
        tracked=100 * float(track.tracked[rows].mean()) if track else np.nan,
        travel=travel(ours[valid], theirs[valid]),
        limb=float(limb_errors(ours[valid], theirs[valid]).mean()),
    )


def errors(joints: np.ndarray, reference: Reference) -> dict[str, float]:
    """The first seven of `Scores`, for `joints` [N, 12, 3] at the reference's own frames."""
    valid, truth = reference.valid, reference.joints[reference.valid]
    scale, turn = similarity(*(_centred(j).reshape(-1, 3) for j in (joints[valid], truth)))
    aligned = scale * joints @ turn
    paths = [j[:, _HIPS].mean(1) for j in (aligned[valid], truth)]
    return {
        "pose": 1000 * pose_error(joints[valid], truth),
        "clip": 1000 * _distance(_centred(aligned[valid]), _centred(truth)),
        "path": 1000 * _distance(*(path - path.mean(0) for path in paths)),
        "tilt": float(np.degrees(np.arccos(np.clip(turn[1, 1], -1, 1)))),
        **_motion_scores(aligned, reference),
    }


def travel(joints: np.ndarray, truth: np.ndarray) -> float:
    """The hips' distance from first to last frame over the true one, each in its body's size."""
    ours, theirs = (_distance(*j[[0, -1]][:, _HIPS].mean(1)) / _size(j) for j in (joints, truth))
    return ours / theirs if theirs > _NOWHERE else np.nan


def limb_errors(joints: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Degrees [N, 4] by which each limb's bones point wrong, after the fit per frame."""
    joints, truth = (points - points.mean(1, keepdims=True) for points in (joints, truth))
    return chain_angle((joints @ similarity(joints, truth)[1])[:, _CHAINS], truth[:, _CHAINS])


def hip_rise(joints: np.ndarray) -> float:
    """Metres from the first height of the hips of `joints` [N, 12, 3] to their greatest."""
    heights = joints[:, _HIPS, 1].mean(1)
    return float(heights.max() - heights[0])


def extensions(joints: np.ndarray) -> np.ndarray:
    """The angles [N, 4] inside elbows and knees, in degrees; 180 is straight."""
    upper, lower = np.moveaxis(unit(np.diff(joints[:, _CHAINS], axis=2)), 2, 0)
    return np.degrees(np.arccos(np.clip(-(upper * lower).sum(-1), -1, 1)))


def similarity(source: np.ndarray, target: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The scale [...] and rotation [..., 3, 3] that fit `scale * source @ rotation` to `target`."""
    products = source.swapaxes(-1, -2) @ target
    rotation = nearest_rotation(products)
    return (rotation * products).sum((-1, -2)) / (source**2).sum((-1, -2)), rotation


def pose_error(joints: np.ndarray, truth: np.ndarray) -> float:
    """The mean distance of joints [N, L, 3] after a similarity fit per frame."""
    joints, truth = (points - points.mean(1, keepdims=True) for points in (joints, truth))
    scale, turn = similarity(joints, truth)
    return _distance(scale[:, None, None] * joints @ turn, truth)


def _motion_scores(aligned: np.ndarray, reference: Reference) -> dict[str, float]:
    valid = reference.valid
    step = max(round(reference.fps / _RATE), 1)
    rate, both = reference.fps / step, np.array([aligned, reference.joints])
    both = np.where(valid[:, None, None], both, np.nan)[:, valid.argmax() :: step]
    speeds = np.diff(_centred(both), axis=1) * rate
    jitter = float(
        np.nanmean(np.linalg.norm(np.diff(speeds[0] - speeds[1], axis=0), axis=-1)) * rate
    )
    ours, theirs = np.sqrt(np.nanmean((speeds[:, :, _ENDS] ** 2).sum(-1), (1, 2)))
    feet = np.linalg.norm(np.diff(both[:, :, _ANKLES, ::2], axis=1), axis=-1) * rate
    planted = feet[1] < _PLANTED
    slide = 100 * feet[0][planted].mean() if planted.any() else np.nan
    return {"jitter": jitter, "slide": float(slide), "agility": float(ours / theirs)}


def _covered(poses: Poses, truth: np.ndarray) -> np.ndarray:
    """Whether [N, 12] the hip-centred `truth` is where the mixture's density is in its top 90%."""
    noise = np.random.default_rng(0).standard_normal((1, _DRAWS, 1, 3))
    inside = []
    for rows in chunks(len(truth), 100):
        part = poses[rows]
        centres = part.hypotheses[:, :, LIMBS] - part.hypotheses[:, :, HIPS].mean(2, keepdims=True)
        means, spread = centres @ part.view[:, None], part.spread[:, :, LIMBS].astype(float)
        samples = (means[:, :, None] + spread[:, :, None] * noise).reshape(len(means), -1, 12, 3)
        points = np.concatenate([(truth[rows] @ part.view)[:, None], samples], 1)
        squares = (((points[:, :, None] - means[:, None]) / spread[:, None]) ** 2).sum(-1)
        peaks = part.weights[..., None] / spread.prod(-1)
        density = (np.exp(-squares / 2) * peaks[:, None]).sum(2)
        mass = part.weights.repeat(noise.shape[1], 1)[..., None] / noise.shape[1]
        inside.append((mass * (density[:, 1:] > density[:, :1])).sum(1) < _REGION)
    return np.concatenate(inside)


def _size(joints: np.ndarray) -> float:
    """The length of a leg and the trunk."""
    leg = np.linalg.norm(np.diff(joints[:, _CHAINS[2:]], axis=2), axis=-1).sum(-1)
    trunk = np.linalg.norm(_centred(joints)[:, _CHAINS[:2, 0]].mean(1), axis=-1)
    return float(np.median(leg) + np.median(trunk))


def _centred(joints: np.ndarray) -> np.ndarray:
    return joints - joints[..., _HIPS, :].mean(-2, keepdims=True)


def _distance(a: np.ndarray, b: np.ndarray) -> float:
    return float(np.linalg.norm(a - b, axis=-1).mean())
