import os
import threading
from pathlib import Path

import pytest

from kinemix.core.batch import job as module
from kinemix.core.batch.job import plan
from kinemix.core.batch.outputs import write_all
from kinemix.core.errors import KinemixError
from kinemix.core.formats.export import ExportOptions
from kinemix.core.formats.track_file import load_track
from kinemix.core.progress import Progress
from kinemix.core.scene.settings import Settings
from tests.tracks import make_track


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "a/10.mp4 a/2.MOV a/._2.MOV a/notes.txt b/2.mp4 frames.v1/1.png".split():  # noqa: SIM905
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).touch()


def planned(sources, outputs, everyone=False):
    return plan(sources.split(), outputs.split(), Settings(), ExportOptions(), everyone)


def test_a_folder_stands_for_its_videos_or_is_one():
    jobs = planned("a frames.v1 a/10.mp4", "out/")
    assert [job.outputs[0].name for job in jobs] == ["2.bvh", "10.bvh", "frames.v1.bvh"]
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
        planned(sources, outputs)


def test_a_job_is_done_once_all_outputs_are_newer_than_its_source():
    (job,) = planned("b", "{name}.bvh {name}.npz")
    Path("2.bvh").touch()
    assert not job.is_done()
    Path("2.npz").touch()
    assert job.is_done()
    os.utime("2.bvh", (0, 0))
    assert not job.is_done()


@pytest.mark.parametrize("interrupted", [False, True])
def test_everyone_gets_a_file_and_a_part_does_not_pass_for_done(monkeypatch, interrupted):
    monkeypatch.setattr(module, "Recording", lambda *_: None)
    monkeypatch.setattr(module, "each_track", lambda *_: [make_track(5), make_track(7)])
    (job,), cancel = planned("b", "{name}.npz", everyone=True), threading.Event()
    if interrupted:
        cancel.set()
    written = job.run(Progress(cancel))
    mark = ".partial" * interrupted
    assert [path.name for path in written] == [f"2-person{n}{mark}.npz" for n in (1, 2)]
    assert [len(load_track(path)) for path in written] == [5, 7]
    assert job.is_done() != interrupted


def test_a_job_that_fails_between_two_people_is_not_done(monkeypatch):
    def each_track(*_):
        yield make_track(5)
        raise MemoryError

    monkeypatch.setattr(module, "Recording", lambda *_: None)
    monkeypatch.setattr(module, "each_track", each_track)
    (job,) = planned("b", "{name}.npz", everyone=True)
    with pytest.raises(MemoryError):
        job.run(Progress())
    assert len(load_track("2-person1.npz")) == 5
    assert not job.is_done()


def test_one_failing_output_does_not_cost_the_others():
    with pytest.raises(KinemixError, match="no folder gone"):
        write_all(make_track(5), [Path("gone/a.bvh"), Path("a.npz")], ExportOptions(), Progress())
    assert len(load_track("a.npz")) == 5
