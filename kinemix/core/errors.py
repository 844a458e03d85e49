"""The one exception that users are meant to read."""

from collections.abc import Iterator
from contextlib import contextmanager


class KinemixError(Exception):
    """A problem with the user's input or system, in one plain sentence that names its cause."""


class AmbiguousOffsetError(KinemixError):
    """The motion of a further view fits the first's at several `offsets`, in seconds."""

    def __init__(self, message: str, offsets: tuple[float, ...] = ()) -> None:
        super().__init__(message)
        self.offsets = offsets


class Refusal(Exception):
    """Why a file cannot be used, as a clause for `explained` to put after the file's name."""


@contextmanager
def explained(problem: str, *others: type[Exception]) -> Iterator[None]:
    """Tell an `OSError`, a `Refusal` or one of the `others` as the `problem` and its cause."""
    kinds: tuple[type[Exception], ...] = OSError, Refusal, *others
    try:
        yield
    except kinds as error:
        raise KinemixError(f"{problem}: {getattr(error, 'strerror', None) or error}.") from error
