import av
import cv2
import numpy as np
import pytest

from kinemix.core.video.recording import Recording

COUNT = 40


def room(seed, width=320):
    blocks = np.random.default_rng(seed).integers(20, 180, (9, width // 20, 3), np.uint8)
    return cv2.resize(blocks, (width, 180), interpolation=cv2.INTER_NEAREST)


def visited(picture, index):
    """With somebody who hurries through."""
    return cv2.rectangle(picture.copy(), (6 * index, 30), (6 * index + 50, 170), (40, 60, 220), -1)


def shots(path, pictures, sparse):
    if path.suffix:
        with av.open(str(path), "w") as container:
            # A fixed pattern of B-frames, so that a sparse scan passes over the cut.
            options = {"x264-params": "scenecut=0:b-adapt=0:bframes=2:b-pyramid=0"}
            stream = container.add_stream("libx264", 30, options, width=320, height=180)
            for picture in pictures:
                container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "bgr24")))
            container.mux(stream.encode())
    else:
        path.mkdir()
        for index, picture in enumerate(pictures):
            cv2.imwrite(str(path / f"{index}.png"), picture)
    return [latent.shot for latent in Recording(path).latents(sparse)]


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize("name", ["a.mp4", "frames"])
@pytest.mark.parametrize("first", [12, 13, 14])
def test_each_cut_is_found_at_its_frame(tmp_path, name, sparse, first):
    closer = cv2.resize(room(1)[40:140, 80:258], (320, 180))
    expected = np.digitize(np.arange(COUNT), [first, 29])
    pictures = [visited((room(0), room(1), closer)[s], i) for i, s in enumerate(expected)]
    assert shots(tmp_path / name, pictures, sparse) == expected.tolist()


def captioned(picture):
    return cv2.rectangle(picture, (0, 140), (320, 170), (255, 255, 255), -1)


CHANGES = {
    "light": lambda picture, i: picture if i < 20 else cv2.convertScaleAbs(picture, alpha=0.4),
    "jolt": lambda picture, i: np.roll(picture, 25 * (i >= 20), 1),
    "flash": lambda picture, i: np.full_like(picture, 255) if i == 21 else picture,
    "caption": lambda picture, i: picture if i < 20 else captioned(picture),
    "whip pan": lambda _, i: room(2, 2000)[:, 130 * np.clip(i - 15, 0, 10) :][:, :320].copy(),
}


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize("change", CHANGES)
def test_what_is_no_cut(tmp_path, change, sparse):
    pictures = [CHANGES[change](visited(room(0), i), i) for i in range(COUNT)]
    assert shots(tmp_path / "a.mp4", pictures, sparse) == [0] * COUNT


@pytest.mark.parametrize(("name", "first"), [("punch-in", 75), ("rolled", 118), ("two-men", 118)])
def test_real_cuts(data, name, first):
    found = [f.shot for f in Recording(data / "faults" / f"cut-{name}.mp4").latents(sparse=True)]
    assert found == [0] * first + [1] * (len(found) - first)
