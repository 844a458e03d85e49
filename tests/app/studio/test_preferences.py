import json

import pytest

from kinemix.app.studio.preferences import Preferences


def test_are_remembered(tmp_path):
    preferences = Preferences(theme="light", height=1.9, max_fps=15)
    for source in ("a.mp4", "测试 é.mp4", "a.mp4"):
        preferences.remember(source)
    preferences.save(tmp_path / "new" / "window.json")
    assert Preferences.load(tmp_path / "new" / "window.json") == preferences
    assert preferences.recent == ["a.mp4", "测试 é.mp4"]


NONSENSE = {"theme": "pink", "height": 90.0, "recent": [1], "mirror": "no", "save": 1, "cue": []}


@pytest.mark.parametrize("text", ["", "{", "[1]", json.dumps(NONSENSE)])
def test_nonsense_gives_the_defaults(tmp_path, text):
    (tmp_path / "window.json").write_text(text)
    assert Preferences.load(tmp_path / "window.json") == Preferences()


def test_no_address_that_could_hold_a_secret_is_kept(tmp_path):
    addresses = ["rtsp://camera/user=admin&password=x", "rtsp://me:a/b@camera", "http://camera:81/"]
    (tmp_path / "window.json").write_text(json.dumps({"recent": addresses}))
    preferences = Preferences.load(tmp_path / "window.json")
    for address in addresses:
        preferences.remember(address)
    assert preferences.recent == ["http://camera:81/"]
