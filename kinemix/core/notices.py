"""Telling the user what a slow start is doing."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from numba.core import event

# A sentence, and how far that work has got from 0 to 1, or None for a notice.
Notify = Callable[[str, float | None], None]
COMPILING = "Compiling for this computer. Only the first start takes this long."


def silent(text: str, fraction: float | None) -> None:
    """A `Notify` for callers who do not listen."""


@contextmanager
def announcing_compilation(notify: Notify) -> Iterator[None]:
    """Say so, once, if Numba has to compile inside the block instead of loading its cache."""

    class Listener(event.Listener):
        told = False

        def on_start(self, _: event.Event) -> None:
            if not self.told:
                self.told = True
                notify(COMPILING, None)

        def on_end(self, _: event.Event) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):
        yield
