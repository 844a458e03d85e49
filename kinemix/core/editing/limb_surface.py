"""The solver's cost at one frame, as a function of one limb alone."""

from collections.abc import Mapping

import numpy as np

from kinemix.core.body import state
from kinemix.core.body.limb_prior import limb_prior, trunk_axes
from kinemix.core.body.limbs import CHAINS, chain_angle
from kinemix.core.body.parts import PARTS
from kinemix.core.body.reaching import Goal, follow
from kinemix.core.body.rotations import unit
from kinemix.core.body.skeleton import BODY, LIMBS
from kinemix.core.editing.posing import ray_through
from kinemix.core.editing.states import limb_bones, with_limb
from kinemix.core.scene.evidence import PointKind
from kinemix.core.scene.track import Track
from kinemix.core.solving.again import reopen
from kinemix.core.solving.knots import MARKS
from kinemix.core.solving.nearby import spans
from kinemix.models.factored import FactoredMixture
from kinemix.models.mixture import MEMORY, softmax
from kinemix.models.surfaces import Differenced

# The solver follows one mode with one twist, so these terms would rule out all the others. The
# limb's whole mixture and `limb_prior` stand in for them. The rest are the same for any limb.
_REPLACED = {"mixture", "limits", "bones", "camera", "floor", "raised"}
# The powers on the four `parts` of the cost. While searching, both priors are weak, or they would
# fill in the minima that the tracker has overlooked. Those for weighing were fitted to the
# uncertain limbs of renders, where the tracker's own evidence is often what misled it.
_SEARCHING, _WEIGHING = np.array([0.5, 0.3, 1, 1]), np.array([0.2, 0.15, 0.05, 0.14])
_FAR = 56.0  # degrees from the solved pose per nat, since the frames around it support that pose
_FREEDOM = 4.0  # of the Student's t that each mode is widened to
_OUTLIER = 2.0  # deviations, as in `picture.reprojection`
# The solved pose's pixels are a peak of the picture too: its width in metres, and its odds.
_SAME, _SAME_ODDS = 0.01, 30.0
_OTHER_SIDE = 0.05  # the odds that a joint is where the network put its counterpart
_AIM = 0.015  # metres by which a dragged joint may miss, since the limb's base is not exact either
_SLOTS = np.zeros(len(BODY), int)  # each joint's place in `LIMBS`
_SLOTS[LIMBS] = range(len(LIMBS))
_GAUGE = 50.0  # the curvature that keeps a direction's vector at length 1


class LimbSurface:
    """Its points [6] are the directions of the limb's two bones in the world; its costs, nats."""

    stride = 0.3  # radians

    def __init__(
        self, track: Track, frame: int, limb: int, joints: np.ndarray, goals: Mapping[int, Goal]
    ) -> None:
        """The rest of the body has `joints` [J, 3]. `goals` overrule their joints' landmarks."""
        (piece,) = reopen(track, frame, frame + 1, [frame])
        poses, scale, chain = track.poses[frame], track.skeleton.scale, CHAINS[limb]
        self._joints, self._limb, self._chain = np.vstack([joints, poses.eye]), limb, chain
        self._lengths = np.linalg.norm(track.skeleton.offsets[chain[1:]], axis=1)[:, None]
        self._prior, self._trunk = limb_prior(limb), trunk_axes(joints, limb)
        self.view = poses.view.astype(float)
        self.own = unit(limb_bones(joints, limb)).ravel()

        experts = track.evidence.sightings[frame : frame + 1].experts()
        modes = FactoredMixture.of(experts, PARTS).limb(limb)[0]
        bones = unit(limb_bones(state.centred_joints(modes.means), limb))
        self.modes = (bones @ self.view.T).reshape(-1, 6)
        self._means = (bones * self._lengths).cumsum(1)
        self._deviations = scale * np.sqrt(
            state.vectors(modes.variances, state.POINTS)[:, chain[1:]]
        )
        self._log_peaks = np.log(modes.weights + 1e-9) - np.log(self._deviations).sum((1, 2))

        problem, landmarks = piece.problem(), track.evidence.point_kind is PointKind.JOINTS
        dropped = _REPLACED | ({"image"} if landmarks or goals else set())
        problem.terms = {name: t for name, t in problem.terms.items() if name not in dropped}
        self._problem, self._nats = problem, MEMORY / spans(problem.time)[0] / 2

        self.goals = [goals.get(joint) for joint in chain[1:]]
        self.peaks: list[list[tuple[Goal, float]]] = [[], []]  # each joint's rays and their odds
        self._solved = [
            Goal(poses.eye, unit(place - poses.eye)) for place in poses.joints[chain[1:]]
        ]
        self._deviation = scale * piece.setting.weights.limb_mark
        marks = piece.stretch.place(piece.setting)[1][piece.stretch.inner.start]
        self._trust = marks.trust[_SLOTS[chain[1:]]]
        for peaks, joint in zip(self.peaks, chain[1:] if landmarks else (), strict=False):
            for place, odds in ((joint, 1.0), (BODY.mirror[joint], _OTHER_SIDE)):
                ray = unit(marks.joints[_SLOTS[place]] - poses.eye)
                peaks.append((Goal(poses.eye, ray), odds * (marks.trust[_SLOTS[place]] + 1e-6)))
            peaks += _second_peak(track, frame, joint)

    def chains(self, points: np.ndarray) -> np.ndarray:
        """The limb's three joints [B, 3, 3] at `points` [B, 6]."""
        bones = unit(points.reshape(-1, 2, 3)) * self._lengths
        return self._joints[self._chain[0]] + np.hstack([0 * bones[:, :1], bones]).cumsum(1)

    def joints(self, point: np.ndarray) -> np.ndarray:
        """The whole body [J, 3] at one point. A foot turns with its shin."""
        old, joints, end = self._joints[:-1], self._joints[:-1].copy(), self._chain[2]
        joints[self._chain] = self.chains(point)[0]
        shin = follow(np.eye(3), old, joints)[end - 1]
        beyond = end == BODY.parents
        joints[beyond] = joints[end] + (old[beyond] - old[end]) @ shin.T
        return joints

    def quadratic(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return Differenced(self.costs, self.stride).quadratic(points)

    def costs(self, points: np.ndarray) -> np.ndarray:
        stretch = np.linalg.norm(points.reshape(-1, 2, 3), axis=-1) - 1
        return self.parts(points) @ _SEARCHING + _GAUGE / 2 * (stretch**2).sum(1)

    def chances(self, points: np.ndarray) -> np.ndarray:
        """For each of these distinct poses [B], the probability that it is nearest the truth."""
        away = chain_angle(self.chains(points), self.chains(self.own))
        return softmax(-away / _FAR - self.parts(points) @ _WEIGHING)

    def parts(self, points: np.ndarray) -> np.ndarray:
        """[B, 4] the costs of `limb_prior`, the mixture, the picture, and the other terms."""
        chains, directions = self.chains(points), unit(points.reshape(-1, 2, 3))
        prior = -self._prior.log_density((directions @ self._trunk).reshape(-1, 6))
        reaches = (chains[:, 1:] - chains[:, :1]) @ self.view
        squares = (((reaches[:, None] - self._means) / self._deviations) ** 2).sum((2, 3))
        fits = self._log_peaks - (_FREEDOM + 6) / 2 * np.log1p(squares / _FREEDOM)
        picture = self._picture(0, chains[:, 1]) + self._picture(1, chains[:, 2])
        bodies = np.repeat(self._joints[None], len(points), 0)
        bodies[:, :-1] = with_limb(self._joints[:-1], self._limb, np.diff(chains, axis=1))
        rest = self._nats * self._problem.frames(np.zeros(len(points), int)).costs(bodies)
        return np.column_stack([prior, -np.logaddexp.reduce(fits, axis=1), picture, rest])

    def _picture(self, bone: int, places: np.ndarray) -> np.ndarray:
        """The cost [B] of a bone's end at `places` [B, 3]."""
        if goal := self.goals[bone]:
            return _OUTLIER * np.sqrt(_OUTLIER**2 + goal.squares(places) / _AIM**2)
        fit = np.full(len(places), 1e-12)
        for ray, odds in self.peaks[bone]:
            squares = ray.squares(places) / (_OUTLIER * self._deviation) ** 2
            fit += odds / (1 + squares) ** (_OUTLIER**2 / 2)
        same = _SAME_ODDS * np.exp(-self._solved[bone].squares(places) / _SAME**2 / 2)
        return -np.log(same + fit ** self._trust[bone])


def _second_peak(track: Track, frame: int, joint: int) -> list[tuple[Goal, float]]:
    """The ray of the network's second guess for a joint and its odds, if it had one."""
    sightings, mark = track.evidence.sightings, MARKS[_SLOTS[joint]]
    if not sightings.second_peaks[frame].size:
        return []
    *shift, odds = sightings.second_peaks[frame, sorted(MARKS).index(mark)].tolist()
    pixel = sightings.points[frame, mark, :2] + shift
    return [(ray_through(track, frame, pixel), odds)] if odds else []
