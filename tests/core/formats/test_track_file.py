import io
import re
import tracemalloc
import zipfile
from dataclasses import replace

import numpy as np
import pytest

from kinemix import Choose, Move, Plant, Rebuild, Smooth, Swap, solve
from kinemix.core.body import state
from kinemix.core.body.skeleton import BODY
from kinemix.core.errors import KinemixError
from kinemix.core.formats.bvh_reader import read_bvh
from kinemix.core.formats.export import ExportOptions, export
from kinemix.core.formats.track_file import MAX_BYTES, load_track
from kinemix.core.scene import storage
from kinemix.core.scene.evidence import ViewEvidence
from kinemix.core.scene.track import MAX_FRAMES
from tests.damage import damage_arrays, damage_bytes
from tests.tracks import make_track, with_face, with_hands

EDITS = (
    Move(2, "LeftHand", pixel=(412, 188.5)),
    Move(2, "Head", position=(0.1, 1.5, 0)),
    Choose(9, BODY.standing(), probability=0.25),
    Plant("LeftFoot", 1, 7, planted=False),
    Rebuild(3, 4, "RightArm"),
    Swap(10, 11, "legs"),
    Smooth(3),
)
TRACK = replace(make_track(12, untracked=slice(3, 5)), causal=True, edits=EDITS)


@pytest.fixture
def path(tmp_path):
    export(TRACK, tmp_path / "take.npz")
    return tmp_path / "take.npz"


def rewrite(path, save=np.savez, **changes):
    with np.load(path) as file:
        arrays = dict(file) | changes
    save(path, **{name: array for name, array in arrays.items() if array is not None})


def assert_same(loaded, track):
    parts = [(loaded.poses, track.poses), (loaded.evidence.sightings, track.evidence.sightings)]
    for got, expected in parts:
        np.testing.assert_equal(vars(got), vars(expected))
    assert np.array_equal(loaded.skeleton.offsets, track.skeleton.offsets)
    assert replace(loaded.evidence, sightings=None) == replace(track.evidence, sightings=None)
    assert (loaded.focal, loaded.causal, loaded.edits) == (track.focal, track.causal, track.edits)


def test_everything_comes_back_even_if_recompressed(path):
    assert_same(load_track(path), TRACK)
    rewrite(path, np.savez_compressed)
    assert_same(load_track(path), TRACK)


def test_a_long_track_is_opened_into_files(path, monkeypatch):
    track = make_track(6000)
    export(track, path)
    monkeypatch.setattr(storage, "_LARGE", 1 << 20)
    monkeypatch.setattr(storage, "user_cache_path", lambda *_, **__: path.parent)
    tracemalloc.start()  # it counts NumPy's memory, and no mapped file
    loaded = load_track(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < path.stat().st_size / 5
    assert_same(loaded, track)


def test_an_array_stored_by_columns_comes_back(path):
    rewrite(path, hypotheses=np.asfortranarray(TRACK.hypotheses))
    assert_same(load_track(path), TRACK)


def test_numpy_alone_opens_it(path):
    with np.load(path, allow_pickle=False) as file:
        arrays = dict(file)
    assert arrays["version"] == 2
    for name in ("time", "tracked", "joints", "hypotheses", "weights", "names"):
        assert np.array_equal(arrays[name], getattr(TRACK, name))


def test_a_span_keeps_its_clock_and_its_edits(path):
    export(TRACK, path, ExportOptions(span=(TRACK.time[6], TRACK.time[10])))
    loaded = load_track(path)
    assert np.array_equal(loaded.time, TRACK.time[6:11])
    assert loaded.edits == (
        EDITS[2].at(3, 3),
        Plant("LeftFoot", 0, 1, False),
        Swap(4, 4, "legs"),
        Smooth(3),
    )


def test_a_video_that_moved_with_its_track_is_found(path, tmp_path):
    rewrite(path, source="C:\\takes\\walk.mp4")
    (tmp_path / "walk.mp4").touch()
    assert load_track(path).evidence.source.path == str(tmp_path / "walk.mp4")


def test_a_stream_s_password_is_not_saved(path):
    export(make_track(2, source="rtsp://me:secret@camera.invalid/live"), path)
    assert load_track(path).evidence.source.path == ""


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"version": 3}, "format version 3"),
        ({"version": None}, "has no version"),
        ({"cue": np.array({}, object)}, "cue is not a plain array"),
        ({"weights": np.ones((11, 5))}, "weights has the wrong shape"),
        ({"time": np.zeros(12)}, "time does not increase"),
        ({"time": np.zeros(0)}, "has 0 frames"),
        ({"eye": np.full((12, 3), np.nan)}, "not finite"),
        ({"status": np.full(12, 99)}, "status is out of range"),
        ({"rotations": np.zeros((12, 22, 3, 3))}, "rotations holds a matrix that is no rotation"),
        ({"view": -TRACK.poses.view}, "view holds a matrix that is no rotation"),
        ({"means": np.full((12, 5, 110), 6e4)}, "means is out of range"),
        ({"means": np.float16([1, -200, 0, -1, 2] * 1320).reshape(12, 5, 110)}, "means is out of"),
        ({"means": np.float16([1, -np.nan, 0, -1, 2] * 1320).reshape(12, 5, 110)}, "not finite"),
        ({"window": np.zeros((12, 3))}, "window has no size"),
        ({"limb_gates": np.zeros((12, 3, 5, 5))}, "wrong number of limbs"),
        ({"shot": np.arange(12, dtype="u1")[::-1]}, "shots are out of order"),
        ({"edits": ['{"edit":"Move","frame":1,"joint":"Head","pixel":[1,1],"view":1}']}, "edit n"),
        ({"offsets": np.zeros((22, 3))}, "do not make a body"),
        ({"edits": ['{"edit": "Rebuild", "start": 1, "end": 12}']}, "edit number 1"),
        ({"edits": ['{"edit": "Smooth", "strength": 2}', "[" * 3000]}, "edit number 2"),
        ({"edits": ['{"edit": "Move", "frame": 1, "joint": "Head", "pixel": [NaN, 1]}']}, "edit n"),
    ],
)
def test_wrong_contents_are_refused_by_name_and_cause(path, changes, cause):
    rewrite(path, **changes)
    with pytest.raises(KinemixError, match=f"take.npz.*{cause}"):
        load_track(path)


@pytest.mark.parametrize("frames", [10**12, 400_000])
def test_a_header_cannot_claim_memory(path, frames):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        header, {"descr": "<f8", "fortran_order": False, "shape": (frames,)}
    )
    rewrite(path, time=None)
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("time.npy", header.getvalue())
    with pytest.raises(KinemixError, match="not as long as it says"):
        load_track(path)


def test_an_array_that_ends_before_its_stated_size_is_refused(path):
    whole = io.BytesIO()
    np.save(whole, TRACK.poses.eye)
    rewrite(path, eye=None)
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("eye.npy", whole.getvalue()[:-4])
        archive.getinfo("eye.npy").file_size += 4
    with pytest.raises(KinemixError, match="eye is cut short"):
        load_track(path)


def test_a_zip_bomb_is_not_unpacked(path):
    rewrite(path, np.savez_compressed, means=np.zeros(70 << 20, np.uint8))
    with pytest.raises(KinemixError, match="would unpack to 70 MB"):
        load_track(path)


def test_what_is_no_track_is_refused(tmp_path):
    (tmp_path / "text.npz").write_text("hello")
    for name, cause in [
        ("text.npz", "not a kinemix track"),
        ("gone.npz", "not exist"),
        ("", "file"),
    ]:
        with pytest.raises(KinemixError, match=cause):
            load_track(tmp_path / name)


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_damage_is_either_refused_or_harmless(path, save):
    rewrite(path, save)
    sound, rng, refused = path.read_bytes(), np.random.default_rng(0), 0
    for _ in range(150):
        path.write_bytes(damage_bytes(sound, rng))
        try:
            assert_same(load_track(path), TRACK)
        except KinemixError:
            refused += 1
    assert refused > 75


@pytest.mark.parametrize("seed", range(4))
def test_changed_arrays_are_refused_or_can_be_exported(path, seed):
    track = with_face(with_hands(TRACK))
    view = ViewEvidence(TRACK.evidence, 0.0, 500.0, np.eye(3), np.zeros(3))
    export(replace(track, evidence=replace(track.evidence, views=(view,) * (seed % 2 * 2))), path)
    arrays, rng, opened = dict(np.load(path)), np.random.default_rng(seed), 0
    for _ in range(25):
        damaged, change = damage_arrays(arrays, rng)
        np.savez(path, **damaged)
        try:
            loaded = load_track(path)
        except KinemixError:
            continue
        opened += 1
        export(loaded, bvh := path.with_suffix(".bvh"))
        assert np.isfinite(read_bvh(bvh).positions).all(), change
    assert 0 < opened < 25


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("value", [-20, 0, 20])
def test_evidence_that_fits_no_motion_is_refused_or_solved_to_finite_poses(path, value):
    rewrite(path, means=np.full((12, 5, 110), value, np.float16))
    try:
        export(solve(load_track(path).evidence), bvh := path.with_suffix(".bvh"))
    except KinemixError as error:
        assert re.search("fits no motion|poses are not finite", str(error))
    else:
        assert np.isfinite(read_bvh(bvh).positions).all()


def test_a_track_that_would_not_open_does_not_replace_one_that_does(path):
    poses = replace(TRACK.poses, eye=TRACK.poses.eye * np.nan)
    with pytest.raises(KinemixError, match="eye holds numbers that are not finite"):
        export(replace(TRACK, poses=poses), path)
    assert_same(load_track(path), TRACK)


def test_the_longest_track_with_every_option_is_not_too_large_to_open(path):
    track = with_face(with_hands(make_track(200)))
    view = ViewEvidence(track.evidence, 0.0, 500.0, np.eye(3), np.zeros(3))
    export(replace(track, evidence=replace(track.evidence, views=(view,) * 4)), path)
    assert path.stat().st_size / 200 * MAX_FRAMES < MAX_BYTES


def test_a_version_1_pin_is_a_chosen_mode_and_is_saved_as_a_pin_again(path):
    means = TRACK.evidence.sightings.means.copy()
    means[7, 3, :66] *= -1
    pins = np.where(np.arange(12) == 7, 3, -1)
    rewrite(path, version=1, edits=None, pins=pins, means=means)
    loaded = load_track(path)
    (choice,) = loaded.edits
    assert (choice.frame, choice.limb) == (7, None)
    assert choice.pose == pytest.approx(state.centred_joints(means[7, 3].astype(float)), abs=1e-4)
    export(loaded, path)
    with np.load(path) as file:
        assert np.array_equal(file["pins"], pins)
