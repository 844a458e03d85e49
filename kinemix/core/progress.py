"""How slow work reports to whoever started it, and how it is stopped."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event

COMPILING = "Compiling for this computer. Only the first start takes this long."

# The plain callbacks of the public functions, which `Progress.of` wraps.
OnFrames = Callable[[int, int | None], None]  # frames done, and expected
OnNotice = Callable[[str, float | None], None]  # a sentence, and the share done if it is a task


class Progress:
    """The one interface for progress, notices and cancelling. This base class shows nothing."""

    def __init__(self, cancel: Event | None = None) -> None:
        self.cancel = cancel or Event()
        self.notices: list[str] = []  # each distinct one so far

    @property
    def cancelled(self) -> bool:
        """Whether to stop. Tracking then returns what it has."""
        return self.cancel.is_set()

    def advance(self, task: str, done: int = 0, total: int | None = None, unit: str = "") -> None:
        """`task` has done `done` of about `total` units. Without a unit it cannot be measured."""

    def notify(self, text: str) -> None:
        """Tell the user something that stays true after the work, such as a warning."""
        if text not in self.notices:
            self.notices.append(text)

    @staticmethod
    def of(
        progress: "Progress | OnFrames | None" = None,
        notify: OnNotice | None = None,
        cancel: Event | None = None,
    ) -> "Progress":
        """The keywords of a public function as one object."""
        if not isinstance(progress, Progress):
            return _Callbacks(progress, notify, cancel)
        if notify or cancel:
            raise TypeError("A Progress takes the place of `notify` and `cancel`.")
        return progress


class _Callbacks(Progress):
    def __init__(
        self, on_frames: OnFrames | None, on_notice: OnNotice | None, cancel: Event | None
    ) -> None:
        super().__init__(cancel)
        self._on_frames, self._on_notice = on_frames, on_notice

    def advance(self, task: str, done: int = 0, total: int | None = None, unit: str = "") -> None:
        if unit == "frames":
            if self._on_frames:
                self._on_frames(done, total)
        elif self._on_notice:
            self._on_notice(task, done / total if total else None)

    def notify(self, text: str) -> None:
        super().notify(text)
        if self._on_notice:
            self._on_notice(text, None)


@contextmanager
def announcing_compilation(progress: Progress) -> Iterator[None]:
    """Say so, once, if Numba has to compile inside the block instead of loading its cache."""
    from numba.core import event  # slow to import, and exports do not need it

    class Listener(event.Listener):
        told = False

        def on_start(self, _: event.Event) -> None:
            if not self.told:
                self.told = True
                progress.advance(COMPILING)

        def on_end(self, _: event.Event) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):
        yield
