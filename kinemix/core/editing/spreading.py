"""How far a correction at one frame holds in the frames around it.

A tracker's error comes from how the body looks, so it lasts while the body stays as it is and the
tracker stays as unsure. Where the right pose is another mode, it lasts as long as that mode does.
"""

import numpy as np

REACH = 20.0  # seconds beyond which no correction holds
# The correlation between errors falls by a factor e in these seconds, or over this change of the
# bones' directions, in radians. Both were fitted on renders.
_MEMORY, _CHANGE = 2.6, 1.0
_WANDER = 1.3  # m/s at which a limb strays from a pose that is known
_FAINT = 0.25  # the correlation below which the frames are left alone
_NEAR_MODE = 0.6  # of the way from the wanted pose to the tracked one, within which a mode fits it
_MERGED = 1 / 3  # of their first distance, at which a mode has joined the tracked pose
_TRUSTED, _RULED_OUT = 1.0, 0.02  # seconds for which a mode is followed even below this weight
_BLEND = 0.1  # seconds over which a mode is let go


def correlation(
    time: np.ndarray, directions: np.ndarray, deviations: np.ndarray, at: int
) -> np.ndarray:
    """[N] the share of the error at row `at` that each row is expected to have too.

    `directions` [N, B, 3] are those of the part's bones, and `deviations` [N] its stated error.
    """
    change = ((directions - directions[at]) ** 2).sum(-1).mean(-1)
    shares = np.exp(-(((time - time[at]) / _MEMORY) ** 2) - change / _CHANGE**2)
    shares *= np.minimum(deviations / deviations[at], 1) ** 2
    return _falling(shares, at)


def persistence(time: np.ndarray, errors: np.ndarray, at: int) -> np.ndarray:
    """[N] the weight of the pose at row `at`, simply held, against a path with these `errors` [N].

    Where a tracker is lost its limb flails, and then even a pose that is out of date is better.
    """
    return _falling(errors**2 / (errors**2 + (_WANDER * (time - time[at])) ** 2 + 1e-12), at)


def follow_mode(
    time: np.ndarray,
    modes: np.ndarray,
    weights: np.ndarray,
    tracked: np.ndarray,
    wanted: np.ndarray,
    at: int,
) -> tuple[np.ndarray, np.ndarray]:
    """The mode [N] that continues `wanted` [D] from row `at`, and how firmly [N] it holds.

    `modes` are [N, K, D] with `weights` [N, K], and `tracked` [N, D] is the pose so far. Nothing
    holds if no mode is near `wanted`.
    """
    chosen, held = np.zeros(len(time), int), np.zeros(len(time))
    gaps = np.linalg.norm(modes[at] - wanted, axis=-1)
    if gaps.min() >= _NEAR_MODE * np.linalg.norm(tracked[at] - wanted):
        return chosen, held
    apart = np.linalg.norm(modes - tracked[:, None], axis=-1)
    first, away = gaps.argmin(), np.abs(time - time[at])
    alive = (apart > _MERGED * apart[at, first]) & (away < REACH)[:, None]
    alive &= (weights >= _RULED_OUT) | (away < _TRUSTED)[:, None]
    for way in (1, -1):
        row, mode = at, first
        while 0 <= row < len(time) and alive[row, mode]:
            chosen[row], held[row], row = mode, 1, row + way
            if 0 <= row < len(time):
                mode = ((modes[row] - modes[row - way, mode]) ** 2).sum(-1).argmin()
    if not held.all():
        rows = np.flatnonzero(held)
        ends = [row for row in (rows[0] - 1, rows[-1] + 1) if 0 <= row < len(time)]
        gone = np.abs(time[:, None] - time[ends]).min(1)
        held *= np.minimum(gone / min(_BLEND, gone[at]), 1)
    return chosen, held


def short_of(time: np.ndarray, at: int, others: list[int]) -> np.ndarray:
    """[N] from 1 at row `at` down to 0 at the nearest of the `others` on either side."""
    before = max((row for row in others if row < at), default=None)
    after = min((row for row in others if row > at), default=None)
    ends = sorted(row for row in (before, at, after) if row is not None)
    return np.interp(time, time[ends], np.equal(ends, at))


def _falling(shares: np.ndarray, at: int) -> np.ndarray:
    """`shares` [N] that never rise away from row `at`, and end where they are faint.

    A pose that comes round again later may well be right then.
    """
    shares[at:] = np.minimum.accumulate(shares[at:])
    shares[at::-1] = np.minimum.accumulate(shares[at::-1])
    return np.maximum(shares - _FAINT, 0) / (1 - _FAINT)
