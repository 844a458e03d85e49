import shutil
import subprocess
from dataclasses import replace
from itertools import cycle

import numpy as np
import pytest

import kinemix
from kinemix.core.tracking import offline
from kinemix.core.tracking.log import EstimateLog
from kinemix.training.synthesis.demo import Demo
from tests.footage import walking_in, write_video


@pytest.fixture(scope="module")
def demo():
    return Demo()


@pytest.mark.parametrize("cue", ["silhouette", "hog"])
def test_successive_people_get_a_take_each(demo, tmp_path, cue):
    visit, pause = walking_in(demo), [demo.room] * 60
    # The second visitor has the first one's shape, in other colours.
    other = [np.where((i != demo.room).any(2)[..., None], i[..., [1, 2, 0]], i) for i in visit]
    write_video(tmp_path / "two.mp4", pause[:15] + visit + pause + other)
    settings = kinemix.Settings(cue)
    takes = kinemix.track_everyone(tmp_path / "two.mp4", settings)
    visits = [(take.tracked[:135].any(), take.tracked[135:].any()) for take in takes]
    assert visits == [(True, False), (False, True)]


def test_six_visitors_are_six_people(data, networks):
    tracks = kinemix.track_everyone(
        data / "clips/intel-sample-videos/one-by-one-person-detection.mp4"
    )
    visits = [(60, 198), (227, 450), (502, 700), (745, 870), (921, 1201), (1235, 1360)]
    # The visits are known to within a second.
    for track, (first, last) in zip(tracks, visits, strict=True):
        assert (
            track.tracked[first - 10 : last + 10].sum()
            == track.tracked.sum()
            > 0.9 * (last - first)
        )


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs ffmpeg")
@pytest.mark.parametrize("name", ["counted.mp4", "uncounted.h264"])
def test_too_long_a_video_is_refused_before_any_frame(demo, tmp_path, monkeypatch, name):
    write_video(tmp_path / "walk.mp4", walking_in(demo))
    subprocess.run(["ffmpeg", "-v", "error", "-i", "walk.mp4", name], cwd=tmp_path, check=True)
    monkeypatch.setattr(offline, "MAX_FRAMES", 89)
    with pytest.raises(kinemix.KinemixError, match="more than 89 frames"):
        kinemix.track(tmp_path / name, progress=pytest.fail)
    assert not kinemix.Recording(tmp_path / name).is_longer_than(90)


def test_a_long_log_keeps_every_row(demo):
    tracker = kinemix.Tracker(kinemix.Settings("hog", causal=True))
    log, estimates = EstimateLog(tracker), [tracker.step(demo.frame(n)) for n in (155, 156, 157)]
    times = np.linspace(estimates[0].time, estimates[-1].time, 2500)
    for time, estimate in zip(times, cycle(estimates)):
        for row in (estimate, *estimate.people.values()):
            row.sighting.time[0] = time
        log.add(replace(estimate, time=time))
    track = log.track()
    assert np.array_equal(track.time, times)
    roots = np.resize([e.poses.joints[0] for e in estimates], (2500, 3))
    assert track.joints[:, 0] == pytest.approx(roots, abs=1e-5)
