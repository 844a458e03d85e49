import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

import kinemix
from kinemix.core.cues.landmarks import heavy
from kinemix.core.progress import Progress

CONTENT = bytes(range(256)) * 3000


@pytest.fixture
def served(tmp_path, monkeypatch):
    """The file that a server on loopback offers in place of the network."""
    (tmp_path / "site").mkdir()
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(heavy, "URL", f"http://127.0.0.1:{server.server_port}/network")
        monkeypatch.setattr(heavy, "CHECKSUM", hashlib.sha256(CONTENT).hexdigest())
        yield tmp_path / "site" / "network"
        server.shutdown()


def test_it_is_downloaded_once(served, tmp_path):
    served.write_bytes(CONTENT)
    heavy.fetch_heavy(tmp_path, Progress(), download=True)
    assert (tmp_path / heavy.HEAVY).read_bytes() == CONTENT
    served.unlink()
    heavy.fetch_heavy(tmp_path, Progress(), download=True)


@pytest.mark.parametrize(
    ("content", "cause"), [(None, "not found"), (CONTENT[:-1], "checksum")], ids=["gone", "cut"]
)
def test_a_failed_download_names_its_cause_and_leaves_nothing(served, tmp_path, content, cause):
    if content:
        served.write_bytes(content)
    with pytest.raises(kinemix.KinemixError, match=cause):
        heavy.fetch_heavy(tmp_path, Progress(), download=True)
    assert not (tmp_path / heavy.HEAVY).exists()


def test_without_it_the_best_quality_stops(served, networks):
    with pytest.raises(kinemix.KinemixError, match="needs the heavy landmark network"):
        kinemix.Tracker(kinemix.Settings(quality="best"))


def test_the_best_quality_is_refused_for_other_cues():
    with pytest.raises(kinemix.KinemixError, match="need the landmarks cue"):
        kinemix.Tracker(kinemix.Settings("hog", quality="best"))


def test_the_best_quality_tracks_a_cartwheel(data, networks):
    if not heavy.has_heavy(networks):
        pytest.skip("needs the heavy network: run .ci/fetch-heavy-network")
    video = data / "faults" / "cartwheel.mp4"
    scores = kinemix.evaluate(
        kinemix.track(video, kinemix.Settings(quality="best")), video.with_suffix(".npz")
    )
    assert scores.tracked == 100
    assert scores.pose < 65  # measured: 57
