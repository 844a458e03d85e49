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
