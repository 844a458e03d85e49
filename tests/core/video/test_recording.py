import os
import shutil
import struct
import subprocess
from concurrent.futures import ThreadPoolExecutor

import av
import cv2
import numpy as np
import pytest

from kinemix.core.errors import KinemixError
from kinemix.core.video.recording import Recording

COUNT = 60


def picture(index):
    """A scene with no symmetry, whose white bar tells which frame it is."""
    image = np.full((120, 160, 3), (90, 120, 70), np.uint8)
    image[:40, :60] = (70, 90, 190)
    image[80:, 10 + 2 * index : 26 + 2 * index] = 230
    return image


def index_of(image):
    bar = np.flatnonzero(image[100].min(1) > 160)
    return round((bar.mean() - 17.5) / 2)


def ffmpeg(*arguments):
    subprocess.run(["ffmpeg", "-v", "error", "-y", *map(str, arguments)], check=True)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("测试 é")
    for index in range(COUNT):
        cv2.imencode(".png", picture(index))[1].tofile(folder / f"take {index}.png")
    return folder


@pytest.fixture
def encode(folder, tmp_path):
    if not shutil.which("ffmpeg"):
        pytest.skip("needs ffmpeg")

    def encode(name, options="", rate=30):
        source = ["-framerate", rate, "-i", folder / "take %d.png"]
        ffmpeg(*source, "-pix_fmt", "yuv420p", "-g", 15, *options.split(), tmp_path / name)
        return tmp_path / name

    return encode


def assert_clean(recording, tolerance=6):
    frames = list(recording)
    assert (recording.width, recording.height, recording.warning) == (160, 120, "")
    assert [index_of(frame.image) for frame in frames] == list(range(COUNT))
    np.testing.assert_allclose([f.time for f in frames], np.arange(COUNT) / 30, atol=0.006)
    assert np.abs(frames[20].image - picture(20).astype(int)).mean() < tolerance


def hdr(transfer):
    return (
        f"-vf zscale=tin=bt709:pin=bt709:t={transfer}:p=bt2020:m=bt2020nc:r=tv:npl=203 "
        "-pix_fmt yuv420p10le -c:v libx265 -preset ultrafast -x265-params log-level=none "
        f"-color_trc {transfer} -color_primaries bt2020 -colorspace bt2020nc"
    )


FORMS = {
    "影片 é%d.mp4": "",
    "av1.mkv": "-c:v libaom-av1 -usage realtime -cpu-used 8",
    "uncounted.webm": "-c:v libvpx -live 1",
    "interlaced.mp4": "-vf setfield=tff -flags +ilme+ildct",
    "interlaced.ts": "-vf setfield=tff -flags +ilme+ildct -c:v mpeg2video -bf 2",
    "narrow pixels.mov": "-vf scale=80:120,setsar=2",
    "reordered.avi": "-c:v libx264",
    "bare.h264": "",
    "hlg.mp4": hdr("arib-std-b67"),
    "pq.mp4": hdr("smpte2084"),
    "animation.gif": "-vf split[a][b];[a]palettegen[p];[b][p]paletteuse -pix_fmt pal8",
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_clean_clip(encode, name, capfd):
    recording = Recording(encode(name, FORMS[name]))
    assert_clean(recording)
    for index in (40, 41, 7, 59, 0, 29):
        assert index_of(recording.at((index + 0.5) / 30).image) == index
    assert index_of(recording.at(99).image) == COUNT - 1
    times, calls, _ = zip(*recording.latents(sparse=True), strict=True)
    np.testing.assert_allclose(times, np.arange(COUNT) / 30, atol=0.006)
    assert all(develop is None or index_of(develop()) == i for i, develop in enumerate(calls))
    spread = list(recording.spread(6))
    assert [index_of(f.image) for f in spread] == [round(f.time * 30) for f in spread]
    assert len(spread) >= 5 and spread[0].time < 0.1 and spread[-1].time > 1.4
    assert capfd.readouterr() == ("", "")


def test_the_dither_of_a_gif_is_smoothed_away(encode):
    plain = Recording(encode("dithered.gif", "-pix_fmt bgr8")).at(0).image[50:70, 80:150]
    assert plain.std((0, 1)).max() < 8  # as it is stored, over 30


def test_a_folder_whose_last_picture_is_unfinished_says_so(folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "copy")
    os.truncate(copy / f"take {COUNT - 1}.png", 100)
    recording = Recording(copy)
    assert len(list(recording)) == COUNT - 1
    assert recording.warning.endswith(f"cut short at take {COUNT - 1}.png.")


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_refused_without_waiting_for_it(tmp_path):
    os.mkfifo(tmp_path / "pipe.mp4")
    with pytest.raises(KinemixError, match="is a pipe"):
        Recording(tmp_path / "pipe.mp4")


def test_a_folder_plays_in_counting_order(folder):
    assert_clean(Recording(folder))
    assert Recording(folder, folder_fps=60).at(0.5).time == 0.5
    assert [index_of(frame.image) for frame in Recording(folder).spread(2)] == [0, COUNT - 1]


@pytest.mark.parametrize(
    ("angle", "stored"), [(90, "transpose=1"), (180, "hflip,vflip"), (270, "transpose=2")]
)
def test_rotation_tags_turn_the_picture_upright(encode, tmp_path, angle, stored):
    with (
        av.open(str(encode("stored.mp4", f"-vf scale=80:120,setsar=2,{stored}"))) as source,
        av.open(str(tmp_path / "tagged.mp4"), "w") as tagged,
    ):
        stream = tagged.add_stream_from_template(source.streams.video[0])
        stream.set_display_rotation(angle)
        for packet in source.demux():
            if packet.size:
                packet.stream = stream
                tagged.mux(packet)
    assert_clean(Recording(tmp_path / "tagged.mp4"))


def test_grey_and_odd_sizes(encode):
    recording = Recording(encode("grey.mkv", "-vf pad=161:121 -pix_fmt gray -c:v ffv1"))
    assert {frame.image.shape for frame in recording} == {(121, 161, 3)}
    assert index_of(recording.at(1).image) == 30


@pytest.mark.parametrize("pixels", ["yuv420p", "yuv422p10le"])
def test_large_pictures_come_at_full_hd(encode, tmp_path, pixels):
    video = encode("4k.mp4", f"-vf scale=3840:2880 -frames 2 -preset ultrafast -pix_fmt {pixels}")
    ffmpeg("-i", video, tmp_path / "%d.jpg")
    for recording in Recording(video), Recording(tmp_path):
        image = recording.at(0).image
        assert (recording.scale, recording.width, image.shape) == (0.5, 1920, (1440, 1920, 3))
        assert np.abs(image[6::12, 6::12] - picture(0).astype(int)).mean() < 6


def test_variable_rate_keeps_true_times(encode):
    path = encode("variable.mp4", r"-vf select=lt(n\,30)+not(mod(n\,2)) -vsync vfr")
    frames = list(Recording(path))
    assert len(frames) == 45
    np.testing.assert_allclose([f.time * 30 for f in frames], [index_of(f.image) for f in frames])


def test_joined_files_keep_one_clock(encode):
    path = encode("joined.ts", "-c:v libx264")
    path.write_bytes(path.read_bytes() * 2)
    np.testing.assert_allclose(np.diff([frame.time for frame in Recording(path)]), 1 / 30)


def test_longer_sound_is_not_truncation(encode, tmp_path):
    sound = ["-f", "lavfi", "-i", "sine=d=4", "-c:v", "copy", "-c:a", "flac"]
    ffmpeg("-i", encode("silent.mp4"), *sound, tmp_path / "sound.mkv")
    assert_clean(Recording(tmp_path / "sound.mkv"))


@pytest.mark.parametrize(("name", "options"), [("a.mp4", "-movflags faststart"), ("a.mkv", "")])
def test_a_truncated_file_says_where_it_stops(encode, name, options):
    path = encode(name, options)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    recording = Recording(path)
    frames = list(recording)
    assert 5 < len(frames) < 50
    assert f"cut short at {frames[-1].time + 1 / 30:.1f} s of 2.0 s" in recording.warning


def test_reading_carries_on_past_damage(encode):
    path = encode("damaged.mp4")
    content = bytearray(path.read_bytes())
    content[1800:2000] = bytes(200)
    path.write_bytes(content)
    recording = Recording(path)
    last = list(recording)[-1]
    assert index_of(last.image) == round(last.time * 30) == COUNT - 1
    assert "is damaged at" in recording.warning


def test_pictures_can_be_developed_later_and_from_any_thread(encode):
    calls = [develop for _, develop, _ in Recording(encode("a.mp4")).latents()]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda call: index_of(call()), calls * 2)) == [*range(COUNT)] * 2


def test_sparse_reading_skips_frames_but_never_for_long(encode):
    def decoded(rate):
        path = encode("a.mp4", "-bf 2 -b_strategy 0 -b-pyramid none -g 60", rate)
        return sum(call is not None for _, call, _ in Recording(path).latents(sparse=True))

    assert decoded(30) < 24
    assert decoded(10) > 45


def test_sparse_reading_keeps_the_last_frames_of_a_trimmed_file(encode, tmp_path):
    content = bytearray(encode("a.mp4", "-bf 2 -b_strategy 0 -b-pyramid none").read_bytes())
    for milliseconds in (1833, 1866, 1900):  # as a phone trims: by shortening the edit list
        struct.pack_into(">I", content, content.index(b"elst") + 12, milliseconds)
        (tmp_path / "trimmed.mp4").write_bytes(content)
        recording = Recording(tmp_path / "trimmed.mp4")
        times = [time for time, _, _ in recording.latents(sparse=True)]
        assert times == [frame.time for frame in recording] and len(times) < COUNT


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("empty.mp4", b""),
        ("notes.txt", b"Not a video.\n" * 2000),
        ("noise.mp4", np.random.default_rng(0).bytes(20_000)),
        ("photo.png", cv2.imencode(".png", picture(0))[1].tobytes()),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_files_are_refused(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(KinemixError, match="is not a video"):
        Recording(tmp_path / name)


def test_missing_and_oversized_inputs_are_refused(encode, tmp_path):
    with pytest.raises(KinemixError, match="does not exist"):
        Recording(tmp_path / "absent.mp4")
    with pytest.raises(KinemixError, match="no numbered pictures"):
        Recording(tmp_path)
    with pytest.raises(KinemixError, match="limit is 8192"):
        Recording(encode("wide.mkv", "-vf scale=9000:16,setsar=1 -frames 2 -c:v ffv1"))


@pytest.mark.parametrize("size", ["160x120", "2560x1440"])
@pytest.mark.parametrize("matrix", ["bt709", "bt470bg"])
@pytest.mark.parametrize("levels", ["tv", "pc"])
def test_colours_follow_the_tags(size, matrix, levels, tmp_path):
    if not shutil.which("ffmpeg"):
        pytest.skip("needs ffmpeg")
    source = f"color=0x20c040:s={size}:r=10:d=0.3,format=rgb24"
    encode = f"-vf scale=out_color_matrix={matrix.replace('bt470bg', 'bt601')}:out_range={levels}"
    encode += f" -pix_fmt yuv420p -colorspace {matrix} -color_range {levels} -preset ultrafast"
    command = ["ffmpeg", "-v", "error", "-f", "lavfi", "-i", source, *encode.split()]
    subprocess.run([*command, tmp_path / "a.mp4"], check=True)
    for frame in Recording(tmp_path / "a.mp4"):
        assert frame.image[50, 50].tolist() == pytest.approx([0x40, 0xC0, 0x20], abs=5)


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_rotate_turns_clockwise_and_a_source_gives_the_same_frames(encode, degrees):
    recording = Recording(encode("a.mp4"), rotate=degrees, capture_fps=60)
    expected = np.rot90(picture(30), -degrees // 90)
    for each in (recording, Recording.of(recording.source)):
        assert (each.height, each.width) == expected.shape[:2]
        assert np.abs(each.at(0.5).image.astype(int) - expected).mean() < 4


@pytest.mark.parametrize(
    ("noted", "rate", "given", "true"),
    [(240, 30, None, 240), (240, 240, None, 240), (30, 25, None, 25), (240, 30, 120, 120)],
)
def test_slow_motion_has_real_times(encode, noted, rate, given, true):
    tag = f"-movflags use_metadata_tags -metadata com.android.capture.fps={noted}.000000"
    recording = Recording(encode("a.mp4", tag, rate), capture_fps=given)
    assert [frame.time for frame in recording] == pytest.approx(np.arange(COUNT) / true, abs=1e-4)
    assert index_of(recording.at(40 / true).image) == 40
