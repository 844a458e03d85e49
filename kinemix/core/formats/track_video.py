"""Opening the video of a track."""

from typing import TypeVar

import numpy as np

from kinemix.core.body.resample import CLOCK_ERROR, native_rate
from kinemix.core.errors import KinemixError
from kinemix.core.formats.video_paths import has_content, is_recording
from kinemix.core.scene.track import Track
from kinemix.core.video.recording import Recording

AnyRecording = TypeVar("AnyRecording", bound=Recording)
_SHORTFALL = 1.0  # seconds by which a video may end before its track
_TIMES_COMPARED = 5  # each costs a seek


def open_video(track: Track, kind: type[AnyRecording]) -> AnyRecording:
    """The frames that the track was made from. Refuses other footage that has taken their name."""
    source = track.evidence.source
    if not is_recording(source.path):
        raise KinemixError(
            f"The track's video is no longer at {source.path}; "
            "put it back, or in the track's folder."
        )
    recording = kind.of(source, native_rate(track.time))
    if source.fingerprint:
        difference = "" if has_content(source.path, source.fingerprint) else "its content differs"
    else:
        difference = _difference(recording, track)
    if difference:
        raise KinemixError(f"{source.path} is not this track's video: {difference}.")
    return recording


def _difference(recording: Recording, track: Track) -> str:
    """What gives another video away to a track of version 1, which has no fingerprint."""
    camera, times = track.evidence.camera, track.time
    if not np.isclose(recording.width / recording.height, camera.width / camera.height, rtol=0.02):
        return "its shape differs"
    wanted = times[np.linspace(0, len(times) - 1, _TIMES_COMPARED).astype(int)]
    misses = wanted - [recording.at(time + CLOCK_ERROR).time for time in wanted]
    if misses[-1] > _SHORTFALL:
        return "it ends too soon"
    # The video of a live take may lack some pictures, so most decide.
    return "its frames come at other times" if np.median(np.abs(misses)) > CLOCK_ERROR else ""
