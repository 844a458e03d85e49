"""Which video something was seen in."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Source:
    """All that is needed to get the same frames again. Empty for a take that kept no video."""

    path: str = ""
    fingerprint: str = ""  # of the file's content; empty if unknown
    rotate: int = 0  # degrees clockwise by which its pictures were turned, beyond their tag
    slowdown: float = 1.0  # seconds of playing per real second; times are real ones
