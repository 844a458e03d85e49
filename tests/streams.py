"""Stand-ins for cameras: an MJPEG server on loopback, and a fake capture device."""

import itertools
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import cv2

from kinemix.core.video import live


class MjpegServer:
    """Serves `images` in a loop at `fps`. Setting `stalled` keeps the line open but silent."""

    def __init__(self, images, fps=30):
        pictures = [cv2.imencode(".jpg", image)[1].tobytes() for image in images]
        self.stalled, self._closed = False, threading.Event()
        owner = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                self.send_response(200)
                self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
                self.end_headers()
                start = time.perf_counter()
                with suppress(OSError):
                    for count, picture in enumerate(itertools.cycle(pictures)):
                        if owner._closed.wait(start + count / fps - time.perf_counter()):
                            return
                        if not owner.stalled:
                            head = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d"
                            self.wfile.write(head % len(picture) + b"\r\n\r\n" + picture + b"\r\n")

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.daemon_threads = False
        self.url = f"http://127.0.0.1:{self._server.server_port}/video"
        self._thread = threading.Thread(target=self._server.serve_forever, args=(0.02,))

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._closed.set()
        self._server.shutdown()
        self._server.server_close()
        self._thread.join()


class FakeCamera:
    """Camera 0, showing `images` in a loop at `fps` while it is `plugged` and not `busy`."""

    def __init__(self, monkeypatch, device, images, fps=30):
        self.images, self.fps, self.device = images, fps, device
        self.plugged, self.busy, self.open = True, False, False
        self.count, self.requests, self.opened_on = 0, {}, None
        device.touch()
        entry = SimpleNamespace(index=0, name="Desk <b>Cam</b>", path=str(device))
        monkeypatch.setattr(live, "enumerate_cameras", lambda _: [entry] * self.plugged)
        real = cv2.VideoCapture
        monkeypatch.setattr(
            cv2,
            "VideoCapture",
            lambda what, *rest: self._open() if what == 0 else real(what, *rest),
        )

    def _open(self):
        self.open, self.opened_on = True, threading.current_thread()
        return self

    def set(self, key, value):
        self.requests.pop(key, None)  # so that they stay in order
        self.requests[key] = value

    def get(self, _):
        return -1

    def grab(self):
        time.sleep(1 / self.fps)
        self.count += 1
        return self.plugged and not self.busy

    def retrieve(self):
        return True, self.images[(self.count - 1) % len(self.images)].copy()

    def read(self):
        return self.retrieve() if self.grab() else (False, None)

    def release(self):
        self.open = False
