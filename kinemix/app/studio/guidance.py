"""When to give advice to the person in front of the camera."""

from kinemix import Status

DELAY = 0.6  # seconds that a problem must last before it is worth a word
DURATION = 6.0
QUIET = 120.0  # before the same advice is given again


class Guidance:
    """Says each thing once and briefly, and nothing at all to someone who is tracked.

    Whoever stays seated, or otherwise ignores advice, has chosen to, and is left in peace.
    """

    def __init__(self) -> None:
        self._status, self._since = Status.TRACKED, 0.0
        self._given: dict[Status, float] = {}

    def advise(self, time: float, status: Status) -> str:
        if status != self._status:
            self._status, self._since = status, time
        # The background is being learned right now, so that advice cannot wait.
        if time - self._since < (0 if status == Status.LEARNING else DELAY):
            return ""
        given = self._given.get(status)
        if given is None or self._since - given > QUIET:
            given = self._given[status] = time
        return status.advice if time - given < DURATION else ""
