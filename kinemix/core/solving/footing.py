"""What live feet stand on. The model proposes a contact, and the feet's height can refute it."""

import numpy as np

from kinemix.core.body.skeleton import ANKLES
from kinemix.core.solving.points import PELVIS
from kinemix.core.solving.recursion import Support
from kinemix.core.solving.term import EYE
from kinemix.core.solving.travel import unexplained

_CLEAR = 0.06  # metres; feet that far above their level have left it
_STEP = 0.14  # metres; a lower level than this is taken for the floor
_AT_REST, _SETTLING = 0.4, 0.2  # m/s and seconds: slower for longer is not the top of a jump
_TAKE_OFF = 0.8  # m/s of the hips, up or down, from which a body off its feet is in flight
_AVERAGED = 1.5  # seconds over which the slip of planted feet is taken
_UNSURE = 0.5  # seconds of contact; the slip in fewer is believed only in part
_FIRM = 0.5  # of the model's contact, above which a foot may be on another level
_BELT = 0.4  # m/s; no treadmill is slower


class Footing:
    def __init__(self, seen: np.ndarray) -> None:
        self._seen, self._level, self._settled = seen, 0.0, 0.0
        self._firm, self._sums, self._weight = np.zeros(2), np.zeros((2, 3)), 0.0
        self.travel = np.zeros(3)  # the camera's speed

    def step(
        self, elapsed: float, seen: np.ndarray, soles: np.ndarray, claimed: np.ndarray, roving: bool
    ) -> Support:
        """From the joints `seen` [J + 1, 3], the `soles`' heights [2], and the model's contacts."""
        speeds = (seen - seen[EYE] - self._seen + self._seen[EYE]) / elapsed
        lowest, hips = soles.min(), PELVIS @ speeds
        off = abs(lowest - self._level) > _CLEAR and claimed.max() > _FIRM
        resting = off and abs(speeds[ANKLES[soles.argmin()], 1]) < _AT_REST
        self._settled = self._settled + elapsed if resting else 0.0
        settled = self._settled > _SETTLING
        if settled or lowest < self._level - _CLEAR:
            self._level = float(lowest) if lowest > _STEP else 0.0
        bearing = 1.0 if settled else 1 / (1 + (max(lowest - self._level, 0) / _CLEAR) ** 4)
        feet = claimed * bearing

        firm, kept = np.sqrt(feet * self._firm), np.exp(-elapsed / _AVERAGED)
        if not roving:  # a belt shows in steps; two planted feet that move are an error in depth
            firm = firm * (1 - firm[::-1])
        slip = firm @ speeds[ANKLES]
        self._sums = kept * self._sums + elapsed * np.array([slip, firm.sum() * hips - slip])
        self._weight = kept * self._weight + elapsed * firm.sum()
        slip = unexplained(*self._sums * [1, 0, 1] / max(self._weight, _UNSURE))
        self._seen, self._firm, self.travel = seen, feet, -slip * roving
        belt = slip * (not roving and slip @ slip > _BELT**2)
        flight = (1 - bearing) ** 2 * (abs(hips[1]) > _TAKE_OFF)
        return Support(feet, self._level, belt, flight)
