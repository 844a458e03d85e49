from types import SimpleNamespace

from kinemix.app.studio.take import Take
from tests.tracks import make_track


def test_late_previews_come_only_to_a_user_who_is_watching():
    take = Take("hour.mp4")
    take.video = SimpleNamespace(rate=30, expected_frames=108_000)
    assert take.wants_preview(400)  # nobody has been shown yet
    take.preview = SimpleNamespace(track=make_track(60))
    assert [take.wants_preview(seconds) for seconds in (100, 400)] == [True, False]
    take.playhead.position = 1.5
    assert [take.wants_preview(seconds) for seconds in (400, 3000)] == [True, False]
