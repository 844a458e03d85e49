"""What a job writes, keeps and skips. Tracking is faked: a video's text gives its people."""

import os
import shutil
from dataclasses import dataclass, fields, replace
from pathlib import Path

import numpy as np
import pytest

import kinemix
from kinemix import ExportOptions, KinemixError, Progress, Settings, convert, load_track, plan
from kinemix.core.batch import job as module
from kinemix.core.batch.provenance import recipe
from kinemix.core.files import fingerprint
from kinemix.core.scene.scene import Scene
from kinemix.core.scene.source import Source
from tests.tracks import make_track


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "a/10.mp4 a/2.MOV a/._2.MOV a/notes.txt b/2.mp4 frames.v1/1.png".split():  # noqa: SIM905
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(name)
    monkeypatch.setattr(module, "Recording", lambda path, _: path)
    monkeypatch.setattr(module, "track_scene", fake_tracking)


def fake_tracking(video, *_, **__):
    """A frame for each letter of the video, and a person more for each +."""
    text = video.read_text()
    track = make_track(len(text))
    cue = "hog" if os.environ.get("OFFLINE") else "landmarks"
    evidence = replace(track.evidence, cue=cue, source=Source("", fingerprint(video)))
    return Scene((replace(track, evidence=evidence),) * (1 + text.count("+")))


def planned(sources, outputs, settings=None, options=None, **more):
    given = settings or Settings(), options or ExportOptions()
    return plan(sources.split(), outputs.split(), *given, **more)


def run(sources, outputs, cancelled=False, **more):
    (job,), progress = planned(sources, outputs, **more), Progress()
    if cancelled:
        progress.cancel.set()
    return job.run(progress)


def is_done(sources, outputs, **more):
    return all(job.is_done() for job in planned(sources, outputs, **more))


def listing(folder="m"):
    return sorted(path.name for path in Path(folder).glob("[!.]*"))


def test_a_folder_stands_for_its_videos_or_is_one():
    jobs = planned("a frames.v1 a/10.mp4", "out/")
    assert [job.outputs[0].path.name for job in jobs] == ["2.bvh", "10.bvh", "frames.v1.bvh"]
    assert planned("b", "out/")[0].batch and not planned("frames.v1", "x.bvh")[0].batch


@pytest.mark.parametrize(
    ("sources", "outputs", "message"),
    [
        ("a b", "out/", "written twice"),
        ("a", "one.bvh", "written twice"),
        ("a/2.MOV b/2.mp4", "b/{name}.mp4", "overwrite the source"),
    ],
)
def test_clashes_are_refused_before_any_work(sources, outputs, message):
    with pytest.raises(KinemixError, match=message):
        planned(sources, outputs, force=True)


@pytest.mark.parametrize("output", ["b/2.mp4", "b/{name}.mp4"])
def test_only_force_replaces_footage(output):
    with pytest.raises(KinemixError, match=r"not an export.*--force"):
        run("a/2.MOV", output)
    assert Path("b/2.mp4").read_text() == "b/2.mp4"
    run("a/2.MOV", output, force=True)
    assert run("a/2.MOV", output).written == [Path("b/2.mp4")]  # now it is ours


def test_a_rerun_passes_over_its_own_films():
    run("b", "b/{name}-3d.mp4")
    assert is_done("b", "b/{name}-3d.mp4") and is_done("b/2.mp4 b/2-3d.mp4", "b/{name}-3d.mp4")


def test_done_goes_by_content_and_not_by_dates_or_places():
    outputs = "m/{name}.bvh m/{name}.npz"
    run("b", "m/{name}.bvh")
    assert not is_done("b", outputs)
    run("b", outputs)
    os.utime("m/2.bvh", (0, 0))
    shutil.copytree("b", "copy")
    assert is_done("b", outputs) and is_done("copy", outputs)
    assert not is_done("b", outputs, settings=Settings(height=1.9))
    assert not is_done("b", outputs, options=ExportOptions(units="cm"))
    assert not is_done("b", outputs, everyone=True)
    Path("m/2.npz").unlink()
    assert not is_done("b", outputs)


@pytest.mark.parametrize("options", [Settings(), ExportOptions()])
def test_every_option_is_part_of_the_recipe(options):
    for field in fields(options):
        changed = replace(options)
        vars(changed)[field.name] = "other"
        assert recipe(changed) != recipe(options), field.name


def test_a_named_file_counts_by_its_content():
    @dataclass
    class Options:
        units: str
        views: tuple[Path, ...]

    before = recipe(Options("a", ("b/2.mp4",)))
    assert recipe(Options("a", (Path("b/2.mp4").absolute(),))) == before
    Path("a/new.png").touch()  # a plain text is no file, even if a folder has its name
    assert recipe(Options("a", ("b/2.mp4",))) == before
    Path("b/2.mp4").write_text("retrained")
    assert recipe(Options("a", ("b/2.mp4",))) != before


def test_a_part_and_a_fallback_are_not_done(monkeypatch):
    assert run("b/2.mp4", "m/", cancelled=True).written == [Path("m/2.bvh")]
    assert not is_done("b", "m/")
    with monkeypatch.context() as patch:
        patch.setenv("OFFLINE", "1")
        assert "hog cue" in run("b", "m/").summary
    assert not is_done("b", "m/")
    run("b", "m/")
    assert run("b", "m/", cancelled=True).written == [Path("m/2.partial.bvh")]
    assert is_done("b", "m/")


def test_another_day_with_the_same_names_is_neither_skipped_nor_written_over():
    run("b", "m/")
    first = Path("m/2.bvh").read_bytes()
    Path("a/2.MOV").write_text("the second day")
    assert not is_done("a/2.MOV", "m/")
    with pytest.raises(KinemixError, match=r"another source, \.\./b/2\.mp4"):
        run("a/2.MOV", "m/")
    assert Path("m/2.bvh").read_bytes() == first
    assert "came from ../b/2.mp4" in run("a/2.MOV", "m/2.bvh").notes[0]  # a name spelled out


def test_a_retake_with_an_older_date_is_tracked_and_the_first_take_kept():
    run("b", "m/{name}.npz")
    Path("b/2.mp4").write_text("the retake")
    os.utime("b/2.mp4", (0, 0))
    assert not is_done("b", "m/{name}.npz")
    run("b", "m/{name}.npz")
    assert [len(load_track(f"m/{name}.npz")) for name in ("2", "2.earlier")] == [10, 7]


def test_later_work_on_an_output_is_kept():
    run("b", "m/{name}.npz m/")
    with Path("m/2.bvh").open("a") as file:
        file.write("\n")
    kinemix.export(make_track(3), "saved.npz")
    kinemix.export(make_track(3), "m/2.csv")
    convert([Path("m/2.npz")], ["m/{name}.trc"], ExportOptions(), Progress())
    for output in ("m/2.bvh", "saved.npz", "m/{name}.csv", "m/{name}.trc"):
        with pytest.raises(KinemixError, match="--force"):
            run("b/2.mp4", output)
    run("b/2.mp4", "m/2.csv m/2.trc")


def test_a_rerun_leaves_no_stale_person():
    Path("b/2.mp4").write_text("three++")
    assert "3 people" in run("b", "m/", everyone=True).summary
    assert is_done("b", "m/", everyone=True)
    Path("m/2-person2.bvh").unlink()
    assert not is_done("b", "m/", everyone=True)
    Path("b/2.mp4").write_text("only one")
    run("b/2.mp4", "m/2.bvh", everyone=True)
    assert listing() == ["2-person1.bvh"]


def test_a_rerun_leaves_no_stale_clip_and_spares_the_whole_take():
    run("b", "m/")
    Path("b/2.mp4").write_text("x" * 40)
    (clip,) = run("b", "m/", options=ExportOptions(clips=True)).written
    assert is_done("b", "m/", options=ExportOptions(clips=True))
    record = Path("m/.kinemix/2.bvh.clips.json")  # as if it had been labelled otherwise
    record.write_text(record.read_text().replace(clip.name, clip.rename("m/2-lie-9.bvh").name))
    run("b", "m/", options=ExportOptions(clips=True, fps=60))
    assert listing() == sorted(["2.bvh", clip.name])


def test_together_shares_the_files_that_can_be_shared():
    Path("b/2.mp4").write_text("two+")
    run("b", "m/ m/{name}.mp4", everyone=True, options=ExportOptions(together=True))
    assert listing() == ["2-person1.bvh", "2-person2.bvh", "2.mp4"]


def test_a_failure_between_two_people_costs_no_other_output_and_is_not_done():
    Path("b/2.mp4").write_text("two+")
    Path("m/2-person2.bvh").mkdir(parents=True)
    with pytest.raises(KinemixError, match="not an ordinary file"):
        run("b", "m/ m/{name}.npz", everyone=True)
    assert is_done("b", "m/{name}.npz", everyone=True) and not is_done("b", "m/", everyone=True)


@pytest.mark.parametrize("text", ["", "[]", '{"files": 1}', '{"files": {"../b/2.mp4": ""}}'])
def test_a_damaged_record_counts_as_none(text):
    run("b", "m/")
    Path("m/.kinemix/2.bvh.json").write_text(text)
    assert not is_done("b", "m/")
    run("b", "m/", force=True)
    assert is_done("b", "m/") and Path("b/2.mp4").exists()


def test_the_summary_says_how_much_was_tracked_and_of_whom():
    time = np.arange(300) / 30
    early, late = (make_track(time=time, untracked=s) for s in (slice(100, 300), slice(0, 60)))
    assert module.summarise(Scene((early, late), 1), 1) == (
        "Tracked 80% of 300 frames (10.0 s). Saw 2 people and followed person 2, first seen at "
        "2.0 s (--person chooses). The longest gap is from 0.0 to 2.0 s. Used the silhouette cue."
    )
    assert "3 people and followed person 2" in module.summarise(Scene((late,), 0, (1, 3)), 0)
    assert "2 people, in 33%, 80% of 300" in module.summarise(Scene((early, late)), None)
