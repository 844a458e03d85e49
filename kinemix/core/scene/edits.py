"""A user's corrections to a track, as plain values.

Frames count from 0, and a stretch includes both its `start` and its `end`.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from numbers import Integral, Real
from typing import Any, Self

import numpy as np

from kinemix.core.body.limbs import LIMB_NAMES, limb_of
from kinemix.core.body.skeleton import BODY
from kinemix.core.errors import KinemixError

FEET = ("LeftFoot", "RightFoot")
PAIRS = ("all", "arms", "legs")
STRENGTHS = (0.1, 10.0)  # of smoothing, as a factor on the usual
_FARTHEST = 1e6  # pixels or metres


@dataclass(frozen=True)
class FrameEdit:
    frame: int

    @property
    def start(self) -> int:
        return self.frame

    @property
    def end(self) -> int:
        return self.frame

    def at(self, start: int, end: int) -> Self:
        return replace(self, frame=start)


class StretchEdit:
    start: int
    end: int

    def at(self: Any, start: int, end: int) -> Any:
        return replace(self, start=start, end=end)


@dataclass(frozen=True)
class Move(FrameEdit):
    """Put a joint on a `pixel` of the picture, or at a `position` in the world, in metres."""

    joint: str
    pixel: tuple[float, float] | None = None
    position: tuple[float, float, float] | None = None
    view: int = 0  # the camera whose picture `pixel` is in

    def __post_init__(self) -> None:
        _check_counts(self, "frame", "view")
        check_name(self.joint, BODY.names, "joint")
        if (self.pixel is None) == (self.position is None):
            raise KinemixError("A move needs either a pixel or a position.")
        name, size = ("position", 3) if self.pixel is None else ("pixel", 2)
        object.__setattr__(self, name, tuple(_numbers(getattr(self, name), (size,), name)))

    @property
    def limb(self) -> str | None:
        """The limb that carries the joint, if any does."""
        limb = limb_of(BODY.index[self.joint])
        return None if limb is None else LIMB_NAMES[limb]


@dataclass(frozen=True)
class Choose(FrameEdit):
    """Take another pose for one `limb`, or for the whole body."""

    # [J, 3] metres about the hip centre, for a body of 1.70 m, along the axes of `Poses.view`:
    # in these terms it means the same after a change of height or cue.
    pose: tuple[tuple[float, float, float], ...] = field(repr=False)
    limb: str | None = None
    probability: float = 1.0  # among the alternatives that it was offered with

    def __post_init__(self) -> None:
        _check_counts(self, "frame")
        check_name(self.limb, (*LIMB_NAMES, None), "limb")
        pose = np.round(_numbers(self.pose, (len(BODY), 3), "pose"), 4).tolist()
        object.__setattr__(self, "pose", tuple(map(tuple, pose)))
        object.__setattr__(self, "probability", _numbers(self.probability, (), "probability"))


@dataclass(frozen=True)
class Plant(StretchEdit):
    """Hold a foot still on what it stands on, or with `planted=False` free it."""

    foot: str
    start: int
    end: int
    planted: bool = True

    def __post_init__(self) -> None:
        _check_stretch(self)
        check_name(self.foot, FEET, "foot")
        object.__setattr__(self, "planted", bool(self.planted))


@dataclass(frozen=True)
class Rebuild(StretchEdit):
    """Ignore the picture of one `limb` or of the whole body, and join the motion on either side."""

    start: int
    end: int
    limb: str | None = None

    def __post_init__(self) -> None:
        _check_stretch(self)
        check_name(self.limb, (*LIMB_NAMES, None), "limb")


@dataclass(frozen=True)
class Swap(StretchEdit):
    """Left and right were mistaken for each other: in the "arms", the "legs" or "all"."""

    start: int
    end: int
    limbs: str = "all"

    def __post_init__(self) -> None:
        _check_stretch(self)
        check_name(self.limbs, PAIRS, "pair of limbs")


@dataclass(frozen=True)
class Smooth:
    """Smooth the whole take `strength` times as strongly as usual."""

    strength: float

    def __post_init__(self) -> None:
        low, high = STRENGTHS
        if not (isinstance(self.strength, Real) and low <= self.strength <= high):
            raise KinemixError(f"Smoothing is from {low:g} to {high:g}, not {self.strength!r}.")
        object.__setattr__(self, "strength", float(self.strength))


LocalEdit = Move | Choose | Plant | Rebuild | Swap
Edit = LocalEdit | Smooth


def combined(edits: Iterable[Edit]) -> tuple[Edit, ...]:
    """`edits` in order, without those that a later one replaces."""
    kept: list[Edit] = []
    for edit in edits:
        kept = [*(old for old in kept if not _replaces(edit, old)), edit]
    return tuple(edit for edit in kept if edit != Smooth(1))


def smoothing(edits: Iterable[Edit]) -> float:
    """The strength that `edits` ask for."""
    return [1.0, *(edit.strength for edit in edits if isinstance(edit, Smooth))][-1]


def retimed(edits: Iterable[Edit], old: np.ndarray, new: np.ndarray) -> tuple[Edit, ...]:
    """`edits` of frames at times `old` [N], for frames at times `new` [M]. Those outside go."""
    middles, slack = (new[1:] + new[:-1]) / 2, 1e-6
    kept: list[Edit] = []
    for edit in edits:
        if isinstance(edit, Smooth):
            kept.append(edit)
        elif old[edit.end] >= new[0] - slack and old[edit.start] <= new[-1] + slack:
            kept.append(edit.at(*np.searchsorted(middles, old[[edit.start, edit.end]]).tolist()))
    return tuple(kept)


def check_frame(frame: int, count: int) -> None:
    if not (isinstance(frame, Integral) and 0 <= frame < count):
        raise KinemixError(f"There is no frame {frame!r}: the take has frames 0 to {count - 1}.")


def check_name(name: str | None, known: Collection[str | None], what: str) -> None:
    if name not in known:
        choices = ", ".join(filter(None, known))
        raise KinemixError(f"There is no {what} {name!r}. Choose from {choices}.")


def _replaces(new: Edit, old: Edit) -> bool:
    match new, old:
        case Smooth(), Smooth():
            return True
        case Move(), Move() if (new.frame, new.joint) == (old.frame, old.joint):
            return new.view == old.view or None in (new.pixel, old.pixel)
        case Choose(), Move() | Choose() if new.frame == old.frame:
            return new.limb in (None, old.limb)
        case Plant(), Plant() if new.foot == old.foot:
            return new.start <= old.start and old.end <= new.end
        case Rebuild(), Rebuild():
            return new == old
    return False


def _check_counts(edit: Any, *names: str) -> None:
    for name in names:
        value = getattr(edit, name)
        if not isinstance(value, Integral) or value < 0:
            what = name if name == "view" else "frame"
            raise KinemixError(f"There is no {what} {value!r}: they are whole numbers from 0.")
        object.__setattr__(edit, name, int(value))


def _check_stretch(edit: StretchEdit) -> None:
    _check_counts(edit, "start", "end")
    if edit.end < edit.start:
        raise KinemixError(f"The stretch from frame {edit.start} to {edit.end} runs backwards.")


def _numbers(value: Any, shape: tuple[int, ...], what: str) -> Any:
    """`value` as nested lists of floats."""
    try:
        array = np.asarray(value, float)
    except (TypeError, ValueError):
        array = np.array(np.nan)
    if array.shape != shape or not (np.abs(array) <= _FARTHEST).all():
        raise KinemixError(f"A {what} is {int(np.prod(shape))} numbers, each within a million.")
    return array.tolist()
