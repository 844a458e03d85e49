"""How far the solver trusts each term. `training/solver` learns them on rendered footage."""

import json
from dataclasses import asdict, dataclass, replace
from functools import cache
from pathlib import Path

from kinemix.core.files import ASSETS
from kinemix.core.scene.evidence import PointKind

PATH = ASSETS / "solver.json"
_LOOSER = {PointKind.OUTLINE: 8, PointKind.NONE: 25}  # set on the rendered demo


@dataclass(frozen=True)
class Weights:
    """Deviations, for a body of 1.70 m and one observation per `mixture.MEMORY` seconds."""

    # The smoother's density of acceleration: at rest, and per squared speed. See `Dynamics`.
    curve_calm: float
    curve_agility: float
    # Factors on the deviations that the model states, and the seconds for which its errors last.
    pose_across: float
    pose_along: float
    pose_memory: float
    anchor_across: float
    anchor_along: float
    anchor_memory: float
    vertical: float
    # Landmarks, in metres at the body, and the share of their lasting miss that is their own bias.
    trunk_mark: float
    limb_mark: float
    limb_bias: float
    bone: float  # m
    # Accelerations in m/s^2: of a limb at rest, and more per unit of what is seen nearby.
    calm: float
    agility: float
    sway: float  # m/s^2, of the centre of mass along the floor
    flight: float  # m/s^2, of the centre of mass from free fall
    planted: float  # m/s, of an ankle that stays put
    rolling: float  # m/s, of any other part that bears weight
    level: float  # m, of its height
    footprint: float  # m, of the error in that height which lasts as long as the contact
    stride: float  # of the log of the strides that the model gives along the ray
    shortfall: float  # the mean by which that log is too small
    # The stated spread: a factor on the model's deviations, and metres that it cannot know of.
    spread: float
    unmodelled: float
    # Logistic regressions on `contacts.foot_features`.
    touching: list[float]
    still: list[float]

    def smoother(self, factor: float) -> "Weights":
        """With the accelerations that are tolerated divided by `factor`."""
        names = "calm", "agility", "sway"
        return replace(self, **{name: getattr(self, name) / factor for name in names})

    def suited_to(self, kind: PointKind) -> "Weights":
        """They are learned on landmarks. Other cues see steps worse, and distance no worse."""
        if kind is PointKind.JOINTS:
            return self
        return replace(
            self, planted=self.planted * _LOOSER[kind], anchor_along=self.anchor_along / 2
        )

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self), indent=1) + "\n")


@cache
def learned() -> Weights:
    return Weights(**json.loads(PATH.read_text()))
