"""Standing each live pose on the floor, from the past alone."""

import numpy as np

from kinemix.core.body import legs, state
from kinemix.core.body.inverse import pose_rotations
from kinemix.core.body.rotations import from_vector, unit
from kinemix.core.body.skeleton import ANKLES, BODY, HEIGHT, SHOULDERS
from kinemix.core.camera import Camera
from kinemix.core.scene.poses import Poses, alternatives
from kinemix.core.solving.contacts import firmness
from kinemix.core.solving.floor import level
from kinemix.models.mixture import LONGEST_GAP, Mixture, consensus

# Seconds over which each estimate follows the evidence.
_VERTICAL, _FLOOR, _ACROSS, _ALONG, _RELEASE = 5.0, 0.25, 0.5, 1.5, 0.15
_SLIP = 0.08  # metres that a planted foot may be held from where it is seen
_FITTING = 3.0  # seconds at the start, in which the bones are measured


def belt(slip: np.ndarray) -> np.ndarray:
    """A treadmill's share of `slip` [..., 3]: the speed that feet claim and the picture denies."""
    level = slip * [1, 0, 1]
    return level * np.clip((np.linalg.norm(level, axis=-1, keepdims=True) - 0.3) / 0.2, 0, 1)


class LiveWorld:
    """The camera's place and the floor, which everybody in one live picture shares."""

    def __init__(self, camera: Camera) -> None:
        self.camera = camera
        self.eye: np.ndarray | None = None  # in the world

    def cut(self) -> None:
        """The next frame begins another shot."""
        self.eye = None


class LiveGrounding:
    """One person in a `LiveWorld`."""

    def __init__(self, world: LiveWorld, height: float) -> None:
        self._world, self._camera, self._scale = world, world.camera, height / HEIGHT
        self.skeleton = BODY.with_stature(height)
        self._bones = self.skeleton.offsets  # where the skeleton is heading
        self._samples: list[np.ndarray] = []
        self._time, self._age = -np.inf, 0.0
        self._up = np.zeros(3)
        self._root, self._ankles, self._hold = np.zeros(3), np.zeros((2, 3)), np.zeros((2, 3))
        self._seen, self._slip = np.zeros((2, 3))  # `_slip` is the feet's speed less the picture's
        self._held, self._turn = np.zeros((2, 3)), np.zeros(3)

    def reset(self) -> None:
        """Measure the next person anew, in the same room."""
        self._time, self._age, self._samples = -np.inf, 0.0, []

    def step(self, time: float, posterior: Mixture, turn: np.ndarray) -> Poses:
        """The poses for the filter's `posterior` over placed states, under the camera's `turn`."""
        pose = consensus(posterior, posterior.means[0]) @ posterior.means
        resumed = time - self._time > LONGEST_GAP
        elapsed = 0.03 if resumed else time - self._time
        self._time, self._age = time, self._age + elapsed
        self._measure(pose, elapsed)

        own, ray = pose_rotations(pose), state.view(pose)
        body = self.skeleton.joints(np.zeros(3), own) @ ray.T
        seen = self._scale * state.anchor_position(pose) - body[SHOULDERS].mean(0)
        steady = from_vector(turn)
        up = steady @ ray @ pose[state.UP]
        self._up += (up - self._up) * elapsed / min(self._age, _VERTICAL)
        world = level(self._up) @ steady
        view, joints = world @ ray, body @ world.T
        rotations = view @ own
        roving, self._turn = not np.array_equal(turn, self._turn), turn
        firm = firmness(pose[state.CONTACTS])
        joints += self._walk(world @ seen, joints, firm, elapsed, resumed, roving)
        joints = legs.plant(
            rotations, joints[0], self._pin(joints, firm, elapsed, resumed), self.skeleton
        )
        hypotheses, spread = alternatives(
            joints, posterior.means, posterior.variances, view, self._scale
        )
        assert self._world.eye is not None
        pixels = self._camera.project(body + seen)
        return Poses(
            hypotheses,
            posterior.weights,
            spread,
            view,
            self._world.eye.copy(),
            rotations,
            pixels,
            firm,
        )

    def _measure(self, pose: np.ndarray, elapsed: float) -> None:
        """Fit the bones in the first seconds, and ease into them."""
        if self._age < _FITTING and self._age > 0.1 * len(self._samples):
            self._samples.append(pose)
            self._bones = state.fit_skeleton(np.array(self._samples)).offsets * self._scale
        offsets, share = self.skeleton.offsets, elapsed / min(self._age, 0.5)
        self.skeleton = BODY.with_offsets(offsets + (self._bones - offsets) * share)

    def _walk(
        self,
        seen: np.ndarray,
        body: np.ndarray,
        firm: np.ndarray,
        elapsed: float,
        resumed: bool,
        roving: bool,
    ) -> np.ndarray:
        """The root, carried by the planted feet of `body` and drawn to where it is `seen`."""
        lowest = legs.sole_heights(body, self._scale).min()
        if self._world.eye is None:
            self._world.eye = np.array([0, -lowest, 0]) - seen
        target, support = self._world.eye + seen, firm.max()
        if resumed:
            self._root = target
        else:
            stride = firm @ (self._ankles - body[ANKLES]) / (firm.sum() + 1e-9)
            slip = support * (stride - (seen - self._seen)) * (not roving)
            self._slip += (slip - self._slip * elapsed) / _ALONG
            self._root = self._root + support * (stride - belt(self._slip) * elapsed)
            miss, ray = target - self._root, unit(seen)
            along = (miss @ ray) * ray
            loose = 1 - support
            pull = (miss - along) * (elapsed / _ACROSS + loose) + along * (
                elapsed / _ALONG + loose / 2
            )
            if roving:  # what the feet do not account for is the camera's own travel
                self._world.eye -= support * miss
                pull *= loose
            self._root = self._root + pull / (1 + elapsed / _ACROSS)
        sink = (self._root[1] + lowest) * support * min(elapsed / _FLOOR, 1)
        self._root[1] -= sink
        self._world.eye[1] -= sink
        self._ankles, self._seen = body[ANKLES], seen
        return self._root

    def _pin(
        self, joints: np.ndarray, firm: np.ndarray, elapsed: float, resumed: bool
    ) -> np.ndarray:
        """Places [2, 3] for the ankles: planted ones stay, and free ones ease back."""
        ankles, firm = joints[ANKLES], firm * (not belt(self._slip).any())
        if resumed:
            self._held = ankles
        offset = firm[:, None] * (self._held - ankles) + (1 - firm[:, None]) * self._hold
        offset *= np.exp(-elapsed / _RELEASE * (1.02 - firm[:, None])) * [1, 0, 1]
        self._hold = offset * np.minimum(
            _SLIP / (np.linalg.norm(offset, axis=1)[:, None] + 1e-9), 1
        )
        self._held = ankles + self._hold
        return self._held
