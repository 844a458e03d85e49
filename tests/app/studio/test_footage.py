import cv2
import numpy as np
import pytest

from kinemix.app.studio.footage import Footage


def test_reading_through_leaves_sketches_of_the_right_frames(tmp_path):
    writer = cv2.VideoWriter(str(tmp_path / "a.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 20, (64, 48))
    for index in range(60):
        writer.write(np.full((48, 64, 3), 4 * index, np.uint8))
    writer.release()
    video = Footage(tmp_path / "a.avi")
    assert video.sketch_near(1.4, np.inf) is None
    assert len(list(video.latents())) == 60
    assert video.sketched
    sketch = video.sketch_near(1.4, 0.3)
    assert sketch.image.mean() == pytest.approx(80 * sketch.time, abs=3)
    assert video.sketch_near(9, 1) is None
