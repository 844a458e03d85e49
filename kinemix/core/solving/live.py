"""Standing each live pose in the world, from the past alone."""

import numpy as np

from kinemix.core.body import legs, state
from kinemix.core.body.inverse import pose_rotations
from kinemix.core.body.parts import PARTS
from kinemix.core.body.planting import plant
from kinemix.core.body.rotations import from_vector
from kinemix.core.body.skeleton import ANKLES, BODY, HEIGHT, SHOULDERS
from kinemix.core.camera import Camera
from kinemix.core.scene.poses import Poses
from kinemix.core.solving.contacts import firmness, legibility
from kinemix.core.solving.floor import SIZES, level
from kinemix.core.solving.footing import Footing
from kinemix.core.solving.hypotheses import combine
from kinemix.core.solving.physics import WANDER
from kinemix.core.solving.picture import point_deviations
from kinemix.core.solving.recursion import Recursion
from kinemix.core.solving.term import EYE
from kinemix.core.solving.weights import learned
from kinemix.models.factored import FactoredMixture
from kinemix.models.mixture import LONGEST_GAP, Mixture, consensus

_VERTICAL, _FLOOR = 5.0, 1.0  # seconds over which each follows the evidence
_RELEASE = 0.15  # seconds in which a lifted foot eases back to where it is seen
_SLIP = 0.08  # metres that a planted foot may be held from there
_FITTING = 3.0  # seconds at the start, in which the bones are measured
_ROVING = 0.5  # seconds after its last turn for which a camera counts as carried
_LOW = 0.5  # metres; from lower down, a camera hardly shows size by the place of the feet


class LiveWorld:
    """The camera's place and the floor, which everybody in one live picture shares.

    The person who has been in view longest is its guide: their feet set the camera's height and
    travel. The others take the size at which they stand on the same floor.
    """

    def __init__(self, camera: Camera) -> None:
        self.camera = camera
        self.cut()

    def cut(self) -> None:
        """The next frame begins another shot."""
        self.eye: np.ndarray | None = None  # in the world
        self._up, self._watched = np.zeros(3), 0.0
        self._turn, self._turned, self._steady = np.zeros(3), -np.inf, np.eye(3)
        self._guide: tuple[object, float] = None, -np.inf

    def orient(self, time: float, turn: np.ndarray, up: np.ndarray, elapsed: float) -> np.ndarray:
        """The rotation from the camera frame to the world, given one more pose's vertical in it."""
        if (turn != self._turn).any():
            self._turn, self._turned, self._steady = turn, time, from_vector(turn)
        steady, self._watched = self._steady, self._watched + elapsed
        self._up += (steady @ up - self._up) * min(elapsed / min(self._watched, _VERTICAL), 1)
        return level(self._up) @ steady

    def roving(self, time: float) -> bool:
        return time - self._turned < _ROVING

    def guided_by(self, person: object, time: float) -> bool:
        if self._guide[0] is person or time - self._guide[1] > LONGEST_GAP:
            self._guide = person, time
        return self._guide[0] is person


class LiveGrounding:
    """One person in a `LiveWorld`."""

    def __init__(self, world: LiveWorld, height: float) -> None:
        self._world, self._scale, self._weights = world, height / HEIGHT, learned()
        self.skeleton = BODY.with_stature(height)
        self._bones = self._fitted = BODY.with_stature(HEIGHT).offsets
        self._samples: list[np.ndarray] = []
        self._time, self._age, self._stood = -np.inf, 0.0, 0.0
        self._hold = np.zeros((2, 3))

    def step(self, time: float, posterior: Mixture, turn: np.ndarray) -> Poses:
        """The poses for the filter's `posterior` over placed states, under the camera's `turn`."""
        modes = FactoredMixture.of(posterior, PARTS)
        whole = modes.collapsed()
        shares = consensus(whole, whole.means[0])
        pose, stated = shares @ whole.means, np.sqrt(shares @ whole.variances)[None]
        world, resumed = self._world, time - self._time > LONGEST_GAP
        elapsed = 0.03 if resumed else time - self._time
        self._time, self._age = time, self._age + elapsed
        self._measure(pose, elapsed)

        ray, scale = state.view(pose), self._scale
        camera = world.orient(time, turn, ray @ pose[state.UP], elapsed)
        view, anchor = camera @ ray, scale * camera @ state.anchor_position(pose)
        rotations = view @ pose_rotations(pose)
        seen = np.zeros((EYE + 1, 3))
        seen[:EYE] = self.skeleton.joints(np.zeros(3), rotations)
        seen[:EYE] += anchor - seen[SHOULDERS].mean(0)
        lowest = legs.sole_heights(seen, scale).min()
        if world.eye is None:
            world.eye = -np.array([seen[0, 0], lowest, seen[0, 2]])
        lowest += world.eye[1]
        seen += world.eye
        if resumed:
            self._recursion, self._footing = Recursion(time, seen, self._weights), Footing(seen)

        claimed = firmness(pose[state.CONTACTS])
        soles = legs.sole_heights(self._recursion.expected(seen), scale)
        support = self._footing.step(elapsed, seen, soles, claimed, world.roving(time))
        distance = np.sqrt([anchor @ anchor])
        deviations = point_deviations(pose[None], stated, distance, scale, self._weights)[0]
        if world.roving(time):
            deviations[0] = np.hypot(deviations[0], WANDER)
        solved = self._recursion.step(time, seen, view, deviations, support, scale)
        feet = support.feet * (not support.belt.any())
        ankles = self._pin(solved[ANKLES], feet, elapsed, resumed)
        joints = plant(rotations, solved[0], ankles, self.skeleton)
        pixels = world.camera.project((seen[:EYE] - seen[EYE]) @ camera)

        standing = elapsed * support.feet.max() * (support.level == 0)
        self._stood += standing
        miss = lowest * standing / min(self._stood + elapsed, _FLOOR)
        if world.guided_by(self, time):
            world.eye = world.eye + self._footing.travel * elapsed - [0, miss, 0]
        elif world.eye[1] > _LOW:
            grown = scale * (1 + miss * legibility(stated).max() / world.eye[1])
            self._scale = float(np.clip(grown, *SIZES))
        combined = combine(joints[None], modes[None], view[None], scale)
        hypotheses, weights, spread = (array[0] for array in combined)
        return Poses(hypotheses, weights, spread, view, seen[EYE], rotations, pixels, support.feet)

    def _measure(self, pose: np.ndarray, elapsed: float) -> None:
        """Fit the bones in the first seconds, and ease into them."""
        if self._age < _FITTING and self._age > 0.1 * len(self._samples):
            self._samples.append(pose)
            self._fitted = state.fit_skeleton(np.array(self._samples)).offsets
        self._bones = self._bones + (self._fitted - self._bones) * elapsed / min(self._age, 0.6)
        self.skeleton = BODY.with_offsets(self._bones * self._scale)

    def _pin(
        self, ankles: np.ndarray, firm: np.ndarray, elapsed: float, resumed: bool
    ) -> np.ndarray:
        """Places [2, 3] for the ankles. A planted one stays, though its estimate still improves."""
        if resumed:
            self._held = ankles
        offset = firm[:, None] * (self._held - ankles) + (1 - firm[:, None]) * self._hold
        offset *= np.exp(-elapsed / _RELEASE * (1.02 - firm[:, None])) * [1, 0, 1]
        self._hold = offset * np.minimum(
            _SLIP / (np.linalg.norm(offset, axis=1)[:, None] + 1e-9), 1
        )
        self._held = ankles + self._hold
        return self._held
