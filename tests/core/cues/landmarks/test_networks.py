import hashlib
import zipfile

import pytest

from kinemix.core.cues.landmarks import networks
from kinemix.core.errors import KinemixError
from kinemix.core.notices import silent
from kinemix.core.scene.settings import Settings
from kinemix.core.tracking.choice import choose_cue

CONTENTS = {networks.DETECTOR: b"one", networks.LANDMARKER: b"two"}


@pytest.fixture
def index(tmp_path, monkeypatch):
    """An empty cache, and a folder that is all the index that pip knows."""
    folder = tmp_path / "index"
    folder.mkdir()
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(folder))
    monkeypatch.setattr(networks, "user_cache_path", lambda *_, **__: tmp_path / "cache")
    sums = {name: hashlib.sha256(content).hexdigest() for name, content in CONTENTS.items()}
    monkeypatch.setattr(networks, "CHECKSUMS", sums)
    return folder


def publish(index, contents):
    path = index / "mediapipe-0.10.21-py3-none-any.whl"
    with zipfile.ZipFile(path, "w") as wheel:
        about = "mediapipe-0.10.21.dist-info"
        wheel.writestr(
            f"{about}/METADATA", "Metadata-Version: 2.1\nName: mediapipe\nVersion: 0.10.21\n"
        )
        wheel.writestr(f"{about}/WHEEL", "Wheel-Version: 1.0\n")
        for name, content in contents.items():
            wheel.writestr(f"mediapipe/modules/{name}", content)
    return path


def test_the_networks_are_fetched_once(index):
    wheel = publish(index, CONTENTS)
    folder = networks.find_networks(None, silent)
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == CONTENTS
    wheel.unlink()
    assert networks.find_networks(None, silent) == folder


def test_a_broken_download_is_never_kept(index, tmp_path):
    publish(index, dict.fromkeys(CONTENTS, b"garbled"))
    with pytest.raises(KinemixError, match="wrong checksum"):
        networks.find_networks(None, silent)
    assert not list((tmp_path / "cache" / "networks").iterdir())


def test_without_a_network_auto_says_so_and_uses_a_shipped_cue(index):
    notices = []
    assert choose_cue(Settings(), lambda text, _: notices.append(text)).model.cue == "silhouette"
    assert "could not be downloaded" in notices[-1]
    assert "Using the silhouette cue" in notices[-1]


def test_a_wrong_folder_is_an_error_even_for_auto(index):
    with pytest.raises(KinemixError, match=r"pose_detection\.tflite is missing"):
        choose_cue(Settings(networks=index), silent)
