from dataclasses import replace

from kinemix import Settings
from kinemix.app.studio.details import attainable
from kinemix.app.studio.preferences import Folders
from kinemix.app.studio.studio import Studio
from kinemix.core.progress import Progress


def test_hands_and_face_are_on_wherever_the_cue_allows(tmp_path):
    studio = Studio(Folders(tmp_path / "window.json", tmp_path, tmp_path), lambda: None)

    def after(**changes):
        studio.change_settings(**changes)
        return studio.settings.hands, studio.settings.face

    try:
        assert after() == (True, True)
        assert after(face=False) == (True, False)
        assert after(cue="hog") == (False, False)
        assert after(cue="landmarks") == (True, False)
    finally:
        studio.close()


def test_without_their_networks_the_body_is_tracked_all_the_same(tmp_path):
    settings, progress = Settings(networks=tmp_path, hands=True), Progress()
    assert attainable(settings, progress) == replace(settings, hands=False)
    assert progress.notices[0].startswith("Hands and face are off.")
