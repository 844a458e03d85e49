"""The one exception that users are meant to read."""


class KinemixError(Exception):
    """A problem with the user's input or system, in one plain sentence that names its cause."""
