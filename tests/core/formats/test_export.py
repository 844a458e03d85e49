import pytest

from kinemix.core.errors import KinemixError
from kinemix.core.formats.export import FORMATS, ExportOptions, check_output, export
from tests.tracks import make_track


@pytest.mark.parametrize("extension", sorted(FORMATS.keys() - {".vrm"}))
def test_a_single_frame_goes_to_every_format_under_any_name(tmp_path, extension):
    folder = tmp_path / "测试 é %d"
    folder.mkdir()
    path = folder / f"take{extension.upper()}"
    export(make_track(1), path)
    assert list(folder.iterdir()) == [path]
    assert path.stat().st_size > 1000


@pytest.mark.parametrize("extension", sorted(FORMATS.keys() - {".vrm"}))
def test_a_cancelled_export_leaves_the_old_file_and_nothing_else(tmp_path, extension):
    def cancel(done, total):
        if done:
            raise KeyboardInterrupt

    path = tmp_path / f"take{extension}"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt):
        export(make_track(5), path, progress=cancel, force=True)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("take.dae", "must end in .bvh"),
        ("missing/take.bvh", "no folder"),
        ("folder.bvh", "not an ordinary file"),
        ("x" * 300 + ".bvh", "Cannot write"),
        ("folder.bvh/../video.mp4", "overwrite the source"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_outputs_are_refused_by_cause(tmp_path, name, cause):
    (tmp_path / "folder.bvh").mkdir()
    (tmp_path / "video.mp4").touch()
    with pytest.raises(KinemixError, match=cause):
        check_output(tmp_path / name, ["0", tmp_path / "video.mp4"])


def test_a_track_never_overwrites_its_own_video(tmp_path):
    video = tmp_path / "video.mp4"
    video.write_text("footage")
    with pytest.raises(KinemixError, match="overwrite the source"):
        export(make_track(2, source=video), video)
    assert video.read_text() == "footage"


@pytest.mark.parametrize(
    "options", [{"fps": 0}, {"fps": float("nan")}, {"fps": 1e6}, {"units": "ft"}, {"span": (2, 1)}]
)
def test_bad_options_are_refused(options):
    with pytest.raises(KinemixError):
        ExportOptions(**options)


def test_an_empty_span_and_an_endless_take_are_refused(tmp_path):
    with pytest.raises(KinemixError, match="no frames between"):
        export(make_track(5), tmp_path / "take.bvh", ExportOptions(span=(3, 4)))
    with pytest.raises(KinemixError, match="the limit is"):
        export(make_track(time=[0, 0.03, 0.06, 1e8]), tmp_path / "take.bvh")
