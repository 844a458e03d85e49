import hashlib
import os
import socket
import zipfile

import pytest

from kinemix.core.cues.landmarks import networks
from kinemix.core.errors import KinemixError
from kinemix.core.progress import Progress
from kinemix.core.scene.settings import Settings
from kinemix.core.tracking.choice import choose_cue

CONTENTS = {networks.DETECTOR: b"one", networks.LANDMARKER: b"two", networks.HAND: b"three"}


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
    folder = networks.find_networks(None, Progress())
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == CONTENTS
    wheel.unlink()
    assert networks.find_networks(None, Progress()) == folder


def test_a_folder_with_the_body_networks_alone_serves_until_more_are_wanted(index, tmp_path):
    cache = tmp_path / "cache" / "networks"
    cache.mkdir(parents=True)
    for name in networks.BODY_NETWORKS:
        (cache / name).write_bytes(CONTENTS[name])
    assert networks.find_networks(None, Progress()) == cache  # the index is empty
    assert networks.find_networks(cache, Progress()) == cache
    with pytest.raises(KinemixError, match=r"hand_landmark_lite\.tflite is missing"):
        networks.find_networks(cache, Progress(), [networks.HAND])
    publish(index, CONTENTS)
    networks.find_networks(None, Progress(), [networks.HAND])
    assert (cache / networks.HAND).read_bytes() == b"three"


def test_a_broken_download_is_never_kept(index, tmp_path):
    publish(index, dict.fromkeys(CONTENTS, b"garbled"))
    with pytest.raises(KinemixError, match="wrong checksum"):
        networks.find_networks(None, Progress())
    assert not list((tmp_path / "cache" / "networks").iterdir())


def test_without_a_network_auto_says_so_and_uses_a_shipped_cue(index):
    progress = Progress()
    assert choose_cue(Settings(), progress).model.cue == "silhouette"
    assert "could not be downloaded" in progress.notices[-1]
    assert "Using the silhouette cue" in progress.notices[-1]


def test_a_wrong_folder_is_an_error_even_for_auto(index):
    with pytest.raises(KinemixError, match=r"pose_detection\.tflite is missing"):
        choose_cue(Settings(networks=index), Progress())


@pytest.mark.parametrize("fault", ["no such package", "an unknown option", "no connection"])
def test_a_failed_download_names_its_cause(index, monkeypatch, fault):
    cause = "No matching distribution"
    with socket.socket() as deaf:
        if fault == "an unknown option":  # as `raw` is to pip 24.0
            monkeypatch.setattr(networks, "_OPTIONS", "--progress-bar=newer")
            cause = "invalid choice: 'newer'"
        if fault == "no connection":
            deaf.bind(("127.0.0.1", 0))
            monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
            for name in ("PIP_NO_INDEX", "PIP_EXTRA_INDEX_URL"):
                monkeypatch.delenv(name, raising=False)
            monkeypatch.setenv("no_proxy", "127.0.0.1")
            monkeypatch.setenv("PIP_INDEX_URL", f"http://127.0.0.1:{deaf.getsockname()[1]}/secret")
            cause = "cannot be reached.*refused"
        with pytest.raises(KinemixError, match=cause) as caught:
            networks.find_networks(None, Progress())
    assert "secret" not in str(caught.value)


def test_cancelling_the_download_does_not_fall_back_on_another_cue(index):
    progress = Progress()
    progress.cancel.set()
    with pytest.raises(KinemixError, match="Stopped while downloading"):
        choose_cue(Settings(), progress)
