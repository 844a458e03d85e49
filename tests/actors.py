"""A cue that reads a script instead of pictures, for testing `core.people` without footage."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from kinemix.core.cues.appearance import PARTS
from kinemix.core.cues.base import Cue, Detection
from kinemix.core.cues.region import Region
from kinemix.core.people.identity import IdentityTracker
from kinemix.core.people.keyframes import KeyframeFollower
from kinemix.core.people.selection import real_people
from kinemix.core.video.frame import Frame, Latent

PICTURE, RATE = np.zeros((360, 640, 3), np.uint8), 30
# Left and right ear, shoulder, elbow, wrist, hip, knee and ankle, in sides of the region.
_BODY = np.column_stack(
    [
        np.repeat([0.03, 0.08, 0.1, 0.1, 0.05, 0.05, 0.05], 2) * np.tile([1, -1], 7),
        np.repeat([-0.3, -0.22, -0.1, 0, 0, 0.18, 0.36], 2),
    ]
)
WRIST = 6


def clothes(seed):
    return np.random.default_rng(seed).uniform(0, 70, (len(PARTS), 3)).astype(np.float32)


@dataclass(eq=False)
class Actor:
    """Each function takes the time. Of two in one place, the one listed first is in front."""

    x: Callable[[float], float]
    colours: np.ndarray
    present: Callable[[float], bool] = lambda _: True
    side: float = 200.0
    roll: Callable[[float], float] = lambda _: 0.0
    wave: Callable[[float], float] = lambda _: 0.0  # of the left wrist, in sides

    def region(self, time):
        return Region.of(np.array([self.x(time), 180.0]), self.side, self.roll(time))

    def keypoints(self, time):
        body, matrix = _BODY + 0.5, self.region(time).matrix()
        body[WRIST, 1] -= self.wave(time)
        return np.column_stack([body @ matrix[:, :2].T + matrix[:, 2], np.ones(len(body))])


class ScriptedCue(Cue):
    """Like the network, it sees whoever is in front, and is misled by a region that is askew."""

    sparse = True

    def __init__(self, *actors):
        self.actors, self.looks = actors, []

    def picture(self, time):
        """A grey block for each actor, so that the search sees them move."""
        image = PICTURE.copy()
        for actor in self.actors:
            if actor.present(time):
                left = round(actor.x(time)) - 20
                image[120:240, left : left + 40] = 200
        return image

    def frames(self, seconds, cuts=()):
        for time in np.arange(round(seconds * RATE)) / RATE:
            yield Frame(time, self.picture(time), int(np.searchsorted(cuts, time, "right")))

    def propose(self, frame, window):
        return [actor.region(frame.time) for actor in self.actors if actor.present(frame.time)]

    def detect(self, frame, region):
        return self.measure(frame, region, None)

    def measure(self, frame, region, near):
        time = frame.time
        self.looks.append(time)
        present = [actor for actor in self.actors if actor.present(time)]
        actor = next((a for a in present if abs(a.x(time) - region.centre[0]) < 0.2 * a.side), None)
        if actor is None:
            return None
        true, keypoints = actor.region(time), actor.keypoints(time)
        askew = abs(region.turn_to(true)) > math.radians(30)
        if askew:
            true = Region.of(true.centre, true.side, region.roll)
            keypoints[:, :2] += 0.1 * actor.side
        quality = 0.4 if askew else 0.85
        return Detection(
            time=time,
            region=true,
            keypoints=keypoints,
            colours=actor.colours,
            quality=quality,
            sure=not askew,
        )


def record(cue, seconds, cuts=()):
    """The people that a recording of the cue's script shows."""
    follower = KeyframeFollower(cue)
    for frame in cue.frames(seconds, cuts):
        follower.add(Latent(frame.time, frame.image.copy, frame.shot))
    follower.finish()
    return real_people(IdentityTracker(follower.tracklets).people, seconds, len(PICTURE))


def keys_of(person):
    return [key for tracklet in person.tracklets for key in tracklet.keys]


def strolling(x, reach=40.0):
    return lambda time: x + reach * math.sin(1.5 * time)
