"""The one exception that users are meant to read."""


class KinemixError(Exception):
    """A problem with the user's input or system, in one plain sentence that names its cause."""


class AmbiguousOffsetError(KinemixError):
    """The motion of a further view fits the first's at several `offsets`, in seconds."""

    def __init__(self, message: str, offsets: tuple[float, ...] = ()) -> None:
        super().__init__(message)
        self.offsets = offsets
