import gc
import os
import sys
import threading
from contextlib import ExitStack

import cv2
import pytest

from kinemix.core.scene.settings import Settings
from kinemix.training.synthesis.demo import Demo
from tests.app.window.display import start_xvfb
from tests.streams import FakeCamera


@pytest.fixture(scope="session")
def qapp():
    if not start_xvfb() and sys.platform == "linux" and not os.environ.get("DISPLAY"):
        pytest.skip("needs a display, or Xvfb to make one")
    pytest.importorskip("PyQt5.QtWidgets", exc_type=ImportError)
    from kinemix.app.window import application

    interval = sys.getswitchinterval()
    yield application.create_application()
    sys.setswitchinterval(interval)


@pytest.fixture(autouse=True)
def no_leaked_thread():
    before = set(threading.enumerate())
    yield
    assert set(threading.enumerate()) <= before


@pytest.fixture(scope="session")
def demo():
    return Demo()


@pytest.fixture(scope="session")
def images(demo):
    """Two seconds of the demo, with the whole figure in view."""
    return [demo.frame(index).image for index in range(150, 210)]


@pytest.fixture(scope="session")
def background(demo, tmp_path_factory):
    path = tmp_path_factory.mktemp("room") / "room.png"
    cv2.imwrite(str(path), demo.room)
    return path


@pytest.fixture(scope="session")
def video(demo, images, tmp_path_factory):
    """Half a second of the empty room, then `images`."""
    path = tmp_path_factory.mktemp("video") / "R&D <i>wave.avi"
    draft = path.with_name("draft.avi")
    writer = cv2.VideoWriter(str(draft), cv2.VideoWriter.fourcc(*"MJPG"), 30, (640, 480))
    for image in [demo.room] * 15 + images:
        writer.write(image)
    writer.release()
    return draft.rename(path if sys.platform != "win32" else path.with_name("R&D.avi"))


@pytest.fixture
def camera(monkeypatch, tmp_path, images):
    return FakeCamera(monkeypatch, tmp_path / "video0", images + images[::-1])


@pytest.fixture
def launch(qapp, qtbot, tmp_path, background, no_leaked_thread):
    """Starts windows that share their folders, as the runs of one user do."""
    from tests.app.window.user import User

    gc.collect()  # earlier windows must be destroyed on this thread
    with ExitStack() as stack:

        def launch():
            user = User(qtbot, tmp_path, Settings("silhouette", background=background))
            stack.callback(user.leave)
            return user

        yield launch


@pytest.fixture
def user(launch):
    return launch()
