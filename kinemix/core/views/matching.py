"""Deciding when, and as whom, a further video shows the first one's performance."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from kinemix.core.body.skeleton import HIPS
from kinemix.core.errors import AmbiguousOffsetError, KinemixError
from kinemix.core.scene.track import Track
from kinemix.core.scene.views import Shot, View
from kinemix.core.solving.nearby import sample
from kinemix.core.views.bundle import shared_times
from kinemix.core.views.calibration import calibrate
from kinemix.core.views.clocks import PERFECT, match_motion

# Seconds by which an offset may be wrong. Sound takes 3 ms a metre, and phones' sound and picture
# are a little apart.
MOTION_ERROR, SOUND_ERROR = 0.1, 0.015
_TYPED_ERROR = 0.3  # seconds by which the user's offset may be wrong
_TRIALS = 4  # offsets and people for which the cameras are fitted
_ROUGHLY = 0.02  # the tolerance of those fits, which need only tell how far the rays miss
_WEAK = 0.6  # of the best correlation; a weaker match is not tried
_UNRELATED = 0.45  # the correlation below which two motions are not one, unless the sound says so
# Metres by which rays may miss, at the joints' mean speeds in m/s. In calm motion those of one
# performance miss by under 14 mm, and those of two by over 18. Fast motion is tracked less exactly.
_SPEEDS, _MISSES = (0.6, 1.6), (0.016, 0.03)
_LEAST_MISS = 0.005  # metres; the landmarks are no better, so a smaller miss is chance
_DECISIVE = 1.15  # the factor by which the next offset must fit worse
_SAME_PLACE = 0.5  # metres across a ray, within which two views show one person
_DEPTH_ERROR = 0.2  # of the distance, by which one view may misplace a person along its ray


@dataclass(frozen=True)
class Alignment:
    person: int  # the index of the further video's track that shows the main person
    offset: float  # seconds on the first video's clock at which the further one starts
    error: float  # seconds by which that may be wrong
    strength: float = 1.0  # of the motions' match there, as in `Match`
    correlation: float = 1.0

    def merits(self, miss: float) -> np.ndarray:
        """With and without regard to the overlap's length, if the rays `miss` by these metres."""
        closeness = np.arctanh(min(self.correlation, PERFECT))
        return np.array([self.strength, closeness]) / np.sqrt(max(miss, _LEAST_MISS))

    def beats(self, miss: float, other: "Alignment", other_miss: float) -> bool:
        """A longer overlap is not enough, since a wrong repeat may have it."""
        return bool((self.merits(miss) > _DECISIVE * other.merits(other_miss)).all())


def align(
    main: Track, others: Sequence[Track], given: float | None, heard: float | None
) -> Alignment:
    """Find the `main` person among the `others` of a further video.

    The user may have `given` the offset, and it may have been `heard` in the sound. Either must
    still fit the motion: two takes of a dance have the same music.
    """
    name, first = (Path(t.evidence.source.path).name for t in (others[0], main))
    matches = [
        Alignment(person, match.offset, MOTION_ERROR, match.strength, match.correlation)
        for person, track in enumerate(others)
        for match in match_motion(main, track)
    ]
    matches.sort(key=lambda match: -match.strength)
    people = sorted(range(len(others)), key=lambda n: -others[n].tracked.sum())[:_TRIALS]
    if given is not None:
        attempts = [[_near(given, person, matches) for person in people]]
    else:
        sounded = [] if heard is None else [Alignment(n, heard, SOUND_ERROR) for n in people]
        least = max([_UNRELATED, *(_WEAK * match.correlation for match in matches)])
        attempts = [sounded, [m for m in matches if m.correlation >= least][:_TRIALS]]
    for trials in attempts:
        if not (best := _best_fitting(main, others, trials)):
            continue
        offsets = sorted(trial.offset for trial in best)
        if given is None and np.ptp(offsets) > _TYPED_ERROR:
            choices = " or ".join(f"{offset:.2f}" for offset in offsets)
            raise AmbiguousOffsetError(
                f"The motion repeats, so {name} could start {choices} s into {first}. "
                "Say which with --view-offset.",
                tuple(offsets),
            )
        return best[0]
    when = "" if given is None else f" at an offset of {given:g} s"
    raise KinemixError(
        f"{name} does not show the same performance as {first}{when}, "
        "or there is too little movement to tell."
    )


def pair_people(
    first: Sequence[Track], others: Sequence[Track], view: View, held: tuple[int, int]
) -> dict[int, int]:
    """Which of a further `view`'s tracks shows each of the `first`, by where its rays pass.

    The pair `held` is known.
    """
    if len(first) == 1 or len(others) == 1:
        return dict([held])
    from scipy.optimize import linear_sum_assignment  # slow to import

    (shot,), costs = view.shots, np.full((len(first), len(others)), _SAME_PLACE)
    for row, track in enumerate(first):
        for column, other in enumerate(others):
            if len(time := shared_times(track, other, view.offset)):
                costs[row, column] = min(_gap(track, other, time, shot, view.offset), _SAME_PLACE)
    costs[held] = -costs.sum() - _SAME_PLACE  # so that no assignment does without it
    pairs = zip(*linear_sum_assignment(costs), strict=True)
    return {int(row): int(column) for row, column in pairs if costs[row, column] < _SAME_PLACE}


def _gap(track: Track, other: Track, time: np.ndarray, shot: Shot, offset: float) -> float:
    """Metres between two tracks' hips, counting for little what lies along either's ray."""
    own = other.views[0].shots[0]
    here = sample(track.time, track.joints[:, HIPS].mean(1), time)
    there = sample(other.time, other.joints[:, HIPS].mean(1), time - offset) - own.position
    there = there @ own.rotation * [1, 1, shot.camera.focal / own.camera.focal] @ shot.rotation.T
    rays = np.stack([here - track.views[0].shots[0].position, -there], -1)
    covariance = np.eye(3) * _SAME_PLACE**2 + _DEPTH_ERROR**2 * rays @ rays.swapaxes(1, 2)
    apart = here - there - shot.position
    squares = np.vecdot(apart, np.linalg.solve(covariance, apart[..., None])[..., 0])
    return float(_SAME_PLACE * np.sqrt(np.median(squares)))


def _near(given: float, person: int, matches: Sequence[Alignment]) -> Alignment:
    """The user's offset, or that of the person's strongest match beside it."""
    near = (m for m in matches if m.person == person and abs(m.offset - given) < _TYPED_ERROR)
    return Alignment(person, next((match.offset for match in near), given), MOTION_ERROR)


def _best_fitting(
    main: Track, others: Sequence[Track], trials: Sequence[Alignment]
) -> list[Alignment]:
    """The best of the trials under which the rays meet, and then those nearly as good."""
    misses: dict[Alignment, float] = {}
    for trial in trials:
        other = others[trial.person]
        beaten = any(fit.beats(miss, trial, _LEAST_MISS) for fit, miss in misses.items())
        if not beaten and len(shared_times(main, other, trial.offset)):
            found = calibrate([main, other], [0, trial.offset], [0, trial.error], False, _ROUGHLY)
            if found.miss.mean() < np.interp(found.speed, _SPEEDS, _MISSES):
                misses[trial] = found.miss.mean()
    ranked = sorted(misses, key=lambda trial: -trial.merits(misses[trial])[0])
    return [each for each in ranked if not ranked[0].beats(misses[ranked[0]], each, misses[each])]
