from dataclasses import replace

import numpy as np
import pytest

from kinemix import KinemixError, Recording, export, load_track
from kinemix.core.formats.track_video import open_video
from tests.footage import write_video
from tests.tracks import make_track


def film(path, level):
    path.parent.mkdir(exist_ok=True)
    write_video(path, [np.full((48, 64, 3), level, np.uint8)] * 30)
    return path


def track_of(video):
    track = make_track(30, size=(64, 48))
    return replace(track, evidence=replace(track.evidence, source=Recording(video).source))


def test_a_video_that_was_replaced_by_its_like_is_refused(tmp_path):
    export(track_of(film(tmp_path / "a.mp4", 50)), tmp_path / "a.npz")
    assert open_video(load_track(tmp_path / "a.npz"), Recording).width == 64
    film(tmp_path / "a.mp4", 200)
    with pytest.raises(KinemixError, match="its content differs"):
        export(load_track(tmp_path / "a.npz"), tmp_path / "film.mp4")


def test_the_right_video_beside_the_track_beats_a_wrong_one_in_its_old_place(tmp_path):
    export(track_of(video := film(tmp_path / "card" / "a.mp4", 50)), tmp_path / "a.npz")
    video.rename(tmp_path / "a.mp4")
    film(video, 200)
    assert open_video(load_track(tmp_path / "a.npz"), Recording).path == tmp_path / "a.mp4"


def test_without_a_fingerprint_the_frames_times_must_agree(tmp_path):
    video = film(tmp_path / "a.mp4", 50)
    assert open_video(make_track(20, 30, source=video), Recording).path == video
    with pytest.raises(KinemixError, match="other times"):
        open_video(make_track(20, 25, source=video), Recording)
