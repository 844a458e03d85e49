"""The real command, on the silhouette cue, which needs no download."""

import errno
import os
import re
import shlex
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import nullcontext

import cv2
import numpy as np
import pytest
from pythonosc.osc_packet import OscPacket

import kinemix
from kinemix.app.cli import main
from kinemix.app.commands import console, live
from kinemix.core.evaluation import LIMB_NAMES, LIMBS
from kinemix.core.formats.bvh_reader import read_bvh
from kinemix.training.synthesis.demo import Demo
from tests.footage import WALKING_IN, walking_in, write_video
from tests.streams import MjpegServer
from tests.tracks import make_track

CUE = ["--cue", "silhouette"]


@pytest.fixture(scope="module")
def demo():
    return Demo()


@pytest.fixture(scope="module")
def images(demo):
    return walking_in(demo)


@pytest.fixture(scope="module")
def video(images, tmp_path_factory):
    path = tmp_path_factory.mktemp("footage") / "walk.mp4"
    write_video(path, images)
    return path


@pytest.fixture
def here(video, tmp_path, monkeypatch):
    """The current folder, which holds walk.mp4."""
    folder = tmp_path / "测试 é"
    folder.mkdir()
    shutil.copy(video, folder)
    monkeypatch.chdir(folder)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))  # for journals
    return folder


@pytest.fixture
def run(capfd):
    """Run a command line, and return its exit code and all that it printed."""

    def run(line, *more):
        code = main([*line.split(), *more])
        return code, "".join(capfd.readouterr())

    return run


def start(*arguments):
    command = [sys.executable, "-m", "kinemix", *arguments]
    environment = {name: value for name, value in os.environ.items() if name != "DISPLAY"}
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment)


def test_track_writes_each_output(here, run):
    code, text = run("track walk.mp4 -o a.bvh -o a.npz --units cm --fps 60 --height 1.9", *CUE)
    assert code == 0 and "Wrote a.bvh" in text
    assert re.match(r"Tracked \d+% of 90 frames .* Saw 1 person", text.splitlines()[-1])
    rig, take = read_bvh(here / "a.bvh"), kinemix.load_track("a.npz")
    assert (len(take), len(rig.positions), take.evidence.cue) == (90, 180, "silhouette")
    assert np.ptp(rig.rest[:, 1]) == pytest.approx(190, abs=6)
    np.testing.assert_allclose(rig.positions[::2, 0], 100 * take.joints[:, 0], atol=0.1)


def test_export_converts_a_saved_track(here, run):
    kinemix.export(take := make_track(), "take.npz")
    assert run("export take.npz -o out/ -o {name}.csv --in-place")[0] == 0
    hips = read_bvh(here / "out" / "take.bvh").positions[:, 0]
    np.testing.assert_allclose(hips, take.joints[:, 0] * [0, 1, 0], atol=1e-3)
    assert (here / "take.csv").exists()


def test_export_trims_and_loops(here, run):
    kinemix.export(make_track(120), "take.npz")
    assert run("export take.npz -o end.bvh --span 3:")[0] == 0
    assert run("export take.npz -o loop.bvh -o loop.csv --loop --face-forward")[0] == 0
    assert [len(read_bvh(here / f"{name}.bvh").positions) for name in ("end", "loop")] == [30, 31]
    code, text = run("export take.npz -o none.bvh --loop --span :0.5")
    assert code == 1 and "Nothing repeats" in text


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("track absent.mp4 -o old.bvh", "absent.mp4 does not exist"),
        ("track old.bvh -o new.bvh", "old.bvh is not a video"),
        ("track 97 -o old.bvh", "no camera 97"),
        ("track walk.mp4", "Name a file to write"),
        ("track walk.mp4 -o new.dae", "must end in .bvh"),
        ("track walk.mp4 -o absent/new.bvh", "no folder absent"),
        ("track walk.mp4 -o ./walk.mp4", "overwrite the source"),
        ("track walk.mp4 -o new.bvh -o NEW.bvh", "written twice"),
        ("track walk.mp4 absent.mp4 -o new.bvh", "{name}"),
        ("track walk.mp4 -o old.bvh --height 180", "in metres"),
        ("track walk.mp4 -o old.bvh --height nan", "in metres"),
        ("track walk.mp4 -o old.bvh --fps 0", "frame rate"),
        ("track walk.mp4 -o old.bvh --cue eyes", "no cue 'eyes'"),
        ("track walk.mp4 -o new.bvh --model old.bvh", "not a kinemix model"),
        ("track walk.mp4 -o new.bvh --cue silhouette --background old.bvh", "not a picture"),
        ("track walk.mp4 -o old.bvh --mirror", "go with --vmc"),
        ("track 0 1 -o {name}.bvh", "one source"),
        ("export walk.mp4 -o old.bvh", "walk.mp4"),
        ("evaluate walk.mp4", "walk.npz"),
        ("evaluate .", "no videos with a reference"),
        ("train absent -o model.npz", "no folder absent"),
        ("train . -o model.npz", "old.bvh: it does not start with HIERARCHY"),
        ("track walk.mp4 -o old.bvh --together", "--person all"),
        ("export absent.take -o old.bvh", "does not exist"),
        ("train . -o old.bvh", "must end in .npz"),
    ],
)
def test_a_problem_is_one_line_and_touches_nothing(here, run, line, message):
    (here / "old.bvh").write_text("precious")
    before = {path: path.read_bytes() for path in here.iterdir()}
    code, text = run(line)
    assert code == 1 and "Traceback" not in text
    assert text.splitlines()[-1].startswith("kinemix: ") and message in text.splitlines()[-1]
    assert {path: path.read_bytes() for path in here.iterdir()} == before


def test_an_empty_room_writes_nothing(demo, here, run):
    write_video("empty.mp4", [demo.room] * 20)
    code, text = run("track empty.mp4 -o empty.bvh", *CUE)
    assert code == 1 and "nobody" in text.lower() and not (here / "empty.bvh").exists()


def test_names_cannot_steer_the_terminal(here, run):
    assert "\x1b" not in run("track \x1b[2J.mp4 -o a.bvh")[1]


@pytest.mark.parametrize("existing", [False, True])
def test_ctrl_c_keeps_what_was_tracked(here, run, monkeypatch, existing):
    def interrupting(self, task, done=0, total=None, unit=""):
        if task == "Tracking" and done >= 40 and not self.cancelled:
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr("kinemix.app.commands.console.Console.advance", interrupting)
    if existing:
        (here / "a.npz").write_text("a whole take")
    assert run("track walk.mp4 -o a.npz", *CUE)[0] == 130
    assert 40 <= len(kinemix.load_track("a.partial.npz" if existing else "a.npz")) < 90
    assert not existing or (here / "a.npz").read_text() == "a whole take"


def test_only_a_later_second_signal_abandons_the_take(monkeypatch):
    monkeypatch.setattr(console, "monotonic", lambda: 0.0)
    with console.stop_on_interrupt() as cancel:
        signal.raise_signal(signal.SIGTERM)
        signal.raise_signal(signal.SIGTERM)
        assert cancel.is_set()
        monkeypatch.setattr(console, "monotonic", lambda: 1.0)
        with pytest.raises(KeyboardInterrupt):
            signal.raise_signal(signal.SIGINT)


def test_a_batch_carries_on_and_skips_what_is_done(here, run):
    (here / "bad.mov").write_text("not a video")
    code, text = run("track . -o motion/ --jobs 2", *CUE)
    assert code == 1 and "bad.mov is not a video" in text and "1 tracked, 1 failed." in text
    assert len(read_bvh(here / "motion" / "walk.bvh").positions) == 90
    (here / "bad.mov").unlink()
    code, text = run("track . -o motion/", *CUE)
    assert code == 0 and "0 tracked, 0 failed, 1 already done" in text


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGHUP")
def test_a_stream_is_sent_on_and_recorded_until_the_terminal_closes(demo, images, here):
    with (
        socket.socket(type=socket.SOCK_DGRAM) as receiver,
        MjpegServer([demo.room] * 45 + images) as server,
    ):
        receiver.bind(("127.0.0.1", 0))
        receiver.settimeout(120)
        vmc = f"127.0.0.1:{receiver.getsockname()[1]}"
        with start("track", server.url, "-o", "take.npz", "--vmc", vmc, *CUE) as process:
            try:
                places = set()
                while len(places) < 60:  # long enough in view to count as a person
                    message = OscPacket(receiver.recv(2048)).messages[0].message
                    if message.address == "/VMC/Ext/Root/Pos":
                        places.add(message.params[1])
            finally:
                process.stderr.close()
                process.send_signal(signal.SIGHUP)
    take = kinemix.load_track("take.npz")
    assert take.time[0] == 0 and take.tracked.any()


@pytest.fixture
def camera(demo, images, monkeypatch):
    """Camera 0 shows a short walk as fast as it is tracked, and then ends."""

    class Camera(list):
        warning = ""

    frames = [kinemix.Frame(n / 30, image) for n, image in enumerate(images[40:60])]
    monkeypatch.setattr(live, "LiveSource", lambda _: nullcontext(Camera(frames)))
    cv2.imwrite("room.png", demo.room)
    return "--background", "room.png"


def test_live_takes_never_replace_each_other(here, camera, run):
    for _ in range(2):
        assert run("track 0 -o m/ -o take.csv", *camera)[0] == 0
    assert len(list(here.glob("m/live-20*.bvh"))) == len(list(here.glob("take*.csv"))) == 2
    assert not any(kinemix.Journal.usual_folder().iterdir())


def test_a_live_take_that_cannot_be_written_is_recovered(here, camera, run, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr("kinemix.core.formats.bvh.write", full)
        code, text = run("track 0 -o take.bvh", *camera)
    assert code == 1 and "No space left" in text
    assert main(shlex.split(re.search("with: kinemix (.*)", text)[1])) == 0
    assert kinemix.load_track("take.npz").tracked.sum() > 10


def test_evaluate_scores_a_folder_and_a_file_alike(demo, here, run):
    joints, valid = demo.joints[WALKING_IN][:, LIMBS], demo.in_view[WALKING_IN]
    np.savez("walk.npz", names=LIMB_NAMES, joints=joints, valid=valid, fps=30.0)
    run("track walk.mp4 -o walk.bvh", *CUE)
    errors = []
    for line in ("evaluate . --cue silhouette", "evaluate walk.bvh walk.npz"):
        code, text = run(line)
        assert code == 0
        errors.append(float(next(r for r in text.splitlines() if r.startswith("walk")).split()[1]))
    assert errors[0] == pytest.approx(errors[1], abs=1) and 5 < errors[0] < 120


def test_tracking_imports_nothing_slow(here):
    script = (
        "import sys; from kinemix.app.cli import main;"
        "assert 'numpy' not in sys.modules;"
        "assert main('track walk.mp4 -o a.bvh --cue silhouette'.split()) == 0;"
        "print(*{'PyQt5', 'jax', 'sklearn', 'distributed'} & set(sys.modules), end='')"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == ""


def test_an_opencv_without_the_detector_is_named_with_its_remedy(here):
    script = (
        "import cv2; del cv2.HOGDescriptor; from kinemix.app.cli import main;"
        "main('track walk.mp4 -o a.bvh --cue hog'.split())"
    )
    text = subprocess.check_output([sys.executable, "-c", script], stderr=subprocess.STDOUT)
    assert text.startswith(b"kinemix: OpenCV") and b"pip install" in text
