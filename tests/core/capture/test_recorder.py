from dataclasses import replace

import numpy as np
import pytest

from kinemix.core.capture.recorder import Recorder
from kinemix.core.scene.settings import Settings
from kinemix.core.scene.status import Status
from kinemix.core.tracking.live import Estimate
from kinemix.core.video.frame import Frame
from kinemix.core.video.recording import Recording
from tests.tracks import make_track

WHOLE = make_track(1).evidence


def record(recorder, times):
    for index, time in enumerate(times):
        evidence = replace(WHOLE, sightings=replace(WHOLE.sightings, time=np.array([time])))
        estimate = Estimate(time, Status.NOBODY, None, None, evidence.sightings, {})
        frame = Frame(time, np.full((47, 63, 3), 20 + 30 * index, np.uint8))
        recorder.add(frame, estimate, evidence)
    journal = recorder.stop()
    recorder.close()
    return journal


def test_nothing_is_kept_during_the_countdown(tmp_path):
    assert record(Recorder(60, Settings(), tmp_path, tmp_path), [1.0, 2.0]) is None
    assert not any(tmp_path.iterdir())


def test_kept_video_follows_the_clock_of_an_uneven_camera(tmp_path):
    times = 50 + np.array([0, 0.04, 0.11, 0.52, 0.55, 1.31])
    journal = record(Recorder(0, Settings(), tmp_path, tmp_path / "videos"), times)
    (evidence,) = journal.read()
    journal.discard()
    assert evidence.sightings.time == pytest.approx(times - 50)
    video = Recording(evidence.source.path)
    assert [frame.time for frame in video] == pytest.approx(times - 50, abs=1e-4)
    levels = [video.at(time).image.mean() for time in evidence.sightings.time]
    assert levels == pytest.approx(20 + 30 * np.arange(6), abs=6)
