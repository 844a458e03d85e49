"""What the window has to say, and what the user can do about it."""

from collections.abc import Callable
from dataclasses import dataclass

Action = tuple[str, Callable[[], None]]  # a button's text, and its effect


@dataclass(frozen=True)
class Notice:
    text: str
    problem: bool = False
    actions: tuple[Action, ...] = ()
