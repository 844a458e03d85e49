from types import SimpleNamespace

import numpy as np
import pytest

from kinemix import Settings
from kinemix.app.studio import views
from kinemix.core.views.combining import combine
from tests.core.views.cameras import scene_from


def test_only_a_new_video_is_tracked_and_only_once(monkeypatch):
    alone, tracked = {"at0.mp4": scene_from(0), "at80.mp4": scene_from(80, 7.2, 5.0)}, []

    def track_scene(video, _):
        tracked.append(video.path)
        return alone[video.path]

    def ask(known, path):
        return known.scene_of(SimpleNamespace(path=path), Settings())

    monkeypatch.setattr(views, "track_scene", track_scene)
    known = views.Views(alone["at0.mp4"])
    for path in [*alone, *alone]:
        assert ask(known, path) is alone[path]
    joined = views.Views(combine(alone["at0.mp4"], [alone["at80.mp4"]], [1.2], [None], None))
    for path, scene in alone.items():
        (again,), (track,) = ask(joined, path).tracks, scene.tracks
        assert again.evidence is track.evidence
        about_hips = [each.joints - each.joints[:, :1] for each in (again, track)]
        assert np.abs(np.subtract(*about_hips)).mean() == pytest.approx(0, abs=0.01)
    assert tracked == ["at80.mp4"]
