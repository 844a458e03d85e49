import shutil
import subprocess

import cv2
import numpy as np
import pytest

from kinemix.core.body.mannequin import LEFT, PALETTE
from kinemix.core.body.skeleton import WRISTS
from kinemix.core.errors import KinemixError
from kinemix.core.formats.export import ExportOptions, export
from kinemix.core.video.recording import Recording
from tests.tracks import make_track


@pytest.fixture
def video(tmp_path):
    """Twenty grey frames at 10 fps, each ten levels brighter than the last."""
    path = tmp_path / "video.avi"
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), 10, (320, 240))
    for index in range(20):
        writer.write(np.full((240, 320, 3), 10 * index, np.uint8))
    writer.release()
    return path


def film(track, folder, **options):
    export(track, folder / "take.mp4", ExportOptions(**options))
    return list(Recording(folder / "take.mp4"))


def orange(image):
    return image[..., 2].astype(int) - image[..., 0] > np.ptp(PALETTE[LEFT]) / 4


def test_each_frame_shows_its_own_picture_and_pose(video, tmp_path):
    track = make_track(20, 10, source=video, size=(320, 240), untracked=slice(9, 10))
    frames = film(track, tmp_path, span=(0.5, 1.2))
    assert [frame.time for frame in frames] == pytest.approx(np.arange(8) / 10)
    for row, frame in enumerate(frames, 5):
        assert frame.image.shape == (480, 640 + 480, 3)
        assert frame.image[:20, :20].mean() == pytest.approx(10 * row, abs=4.5)
        x, y = (2 * track.poses.pixels[row, WRISTS[0]]).astype(int)
        assert orange(frame.image[y - 4 : y + 5, x - 4 : x + 5]).any() == track.tracked[row]
        assert (orange(frame.image[:, 640:]).sum() > 1000) == track.tracked[row]


def test_a_take_without_a_video_has_the_3d_view_alone(tmp_path):
    assert [frame.image.shape for frame in film(make_track(2), tmp_path)] == [(480, 480, 3)] * 2


def test_a_missing_or_different_video_is_named(video, tmp_path):
    for track, cause in [
        (make_track(2, source=tmp_path / "gone.avi"), "no longer at .*gone.avi"),
        (make_track(2, source=video, size=(240, 320)), "video.avi .* shape differs"),
        (make_track(5, 1, source=video), "video.avi .* ends too soon"),
    ]:
        with pytest.raises(KinemixError, match=cause):
            film(track, tmp_path)
    assert list(tmp_path.iterdir()) == [video]


@pytest.mark.parametrize("span", [None, (1.5, 2.5)])
def test_the_sound_stays_with_its_picture(tmp_path, span):
    if not shutil.which("ffmpeg"):
        pytest.skip("needs ffmpeg")
    beep = "aevalsrc=sin(3000*t)*between(t\\,2\\,2.2):s=44100:d=3"
    inputs = f"-f lavfi -i color=s=320x240:r=10:d=3 -f lavfi -i {beep}".split()
    subprocess.run(["ffmpeg", "-v", "error", *inputs, tmp_path / "beep.mp4"], check=True)
    film(make_track(30, 10, source=tmp_path / "beep.mp4", size=(320, 240)), tmp_path, span=span)
    sound = np.hstack(list(Recording(tmp_path / "take.mp4").sound(0, 8000)))[0]
    start, seconds = (1.5, 1.1) if span else (0, 3)
    assert np.argmax(abs(sound) > 0.3) / 8000 == pytest.approx(2 - start, abs=0.005)
    assert len(sound) / 8000 == pytest.approx(seconds, abs=0.03)


def test_together_draws_everybody(video, tmp_path):
    tracks = [make_track(2, 10, source=video, size=(320, 240)) for _ in range(2)]
    tracks[1].poses.pixels[..., 0] += 130
    tracks[1].poses.hypotheses[..., 0] += 2
    alone = orange(film(tracks[0], tmp_path)[0].image[:, :640]).sum()
    both = orange(film(tracks, tmp_path, together=True)[0].image[:, :640]).sum()
    assert both == pytest.approx(2 * alone, rel=0.2)
    with pytest.raises(KinemixError, match="together only into"):
        export(tracks, tmp_path / "a.bvh", ExportOptions(together=True))
    with pytest.raises(KinemixError, match="not the tracks of one take"):
        export([tracks[0], make_track(3)], tmp_path / "a.mp4", ExportOptions(together=True))


def test_somebody_on_a_roof_is_in_the_3d_view(tmp_path):
    track = make_track(2)
    below = orange(film(track, tmp_path)[0].image).sum()
    track.poses.hypotheses[..., 1] += 3
    assert orange(film(track, tmp_path)[0].image).sum() == pytest.approx(below, rel=0.1)
