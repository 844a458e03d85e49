"""The landmarks cue on real clips, altered into the situations that users meet."""

from itertools import islice

import cv2
import numpy as np
import pytest

import kinemix
from kinemix.core.body.skeleton import ANKLES, SHOULDERS, WRISTS
from kinemix.core.evaluation import LIMBS, Reference, pose_error
from tests.footage import write_video

FRAMES = 90
both_ways = pytest.mark.parametrize("causal", [False, True])


def halved(path, count):
    """A 60 fps clip at 30 fps and half its size."""
    frames = islice(kinemix.Recording(path), 0, 2 * count, 2)
    return [cv2.resize(f.image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA) for f in frames]


@pytest.fixture(scope="module")
def lab(data, networks):
    return data / "reference" / "opencap-lab"


@pytest.fixture(scope="module")
def squat(lab):
    reference = Reference.load(lab / "squat.npz")
    rows = slice(0, 2 * FRAMES, 2)
    return halved(lab / "squat.mp4", FRAMES), Reference(
        reference.joints[rows], reference.valid[rows], 30
    )


@pytest.fixture
def tracked(tmp_path):
    def run(images, everyone=False, **settings):
        write_video(tmp_path / "clip.mp4", images)
        track = kinemix.track_everyone if everyone else kinemix.track
        return track(tmp_path / "clip.mp4", kinemix.Settings(cue="landmarks", **settings))

    return run


@pytest.fixture(scope="module")
def crossed(lab, squat):
    """A larger person passes in front of the squatter, from frame 20 on."""
    walker = halved(lab / "walk-trunk-sway.mp4", 44)
    empty = cv2.resize(cv2.imread(str(lab / "walk-trunk-sway.background.jpg")), (360, 640))
    images = []
    for n, image in enumerate(squat[0]):
        image, source = (
            cv2.copyMakeBorder(image, 0, 0, 140, 140, cv2.BORDER_CONSTANT),
            walker[n // 3],
        )
        mask = (cv2.absdiff(source, empty).max(2) > 35).astype(np.uint8)
        mask = cv2.morphologyEx(mask, cv2.MORPH_CLOSE, np.ones((7, 7), np.uint8))
        _, labels, boxes, centres = cv2.connectedComponentsWithStats(mask)
        largest = 1 + boxes[1:, 4].argmax()
        shift = np.array([9 * (n - 20) - 40, 430]) - 1.6 * centres[largest]
        warp = np.column_stack([1.6 * np.eye(2), shift])
        mask = cv2.warpAffine((labels == largest).astype(np.uint8), warp, (640, 640)) > 0
        image[mask] = cv2.warpAffine(source, warp, (640, 640))[mask]
        images.append(image)
    return images


@both_ways
def test_the_chosen_person_stays_chosen_when_another_crosses(tracked, crossed, causal):
    track = tracked(crossed, causal=causal, person=1)
    hips = track.poses.pixels[track.tracked, 0, 0]
    assert np.abs(hips - hips[0]).max() < 45
    assert track.tracked.mean() > 0.75
    assert track.tracked[-10:].all()


@both_ways
def test_a_passer_by_is_not_taken_for_somebody_lost_in_a_somersault(data, networks, causal):
    track = kinemix.track(data / "clips" / "sports2d" / "demo.mp4", kinemix.Settings(causal=causal))
    assert track.poses.pixels[track.tracked, 0, 0].min() > 560
    assert track.tracked[205:220].all()


def test_each_person_gets_a_track_and_a_number(tracked, crossed):
    first, second, *others = tracked(crossed, everyone=True)
    assert not others
    assert np.ptp(first.poses.pixels[first.tracked, 0, 0]) < 60
    for walker in (second, tracked(crossed, person=2)):
        assert np.ptp(walker.poses.pixels[walker.tracked, 0, 0]) > 400


@both_ways
def test_at_a_desk_the_hips_stay_and_the_legs_rest(tracked, data, networks, causal):
    clip = kinemix.Recording(data / "clips" / "intel-sample-videos" / "book.mkv")
    track = tracked([frame.image for frame in clip], causal=causal)
    assert track.tracked.all()
    assert track.joints[:, 0].std(0).max() < 0.03
    assert track.joints[:, ANKLES].std(0).max() < 0.03
    assert track.joints[:, WRISTS, 1].std(0).min() > 0.1
    doubt = np.linalg.norm(track.poses.spread[:, 0].astype(float), axis=-1).mean(0)
    assert doubt[ANKLES].min() > 1.5 * doubt[SHOULDERS].max()


def test_legs_hidden_for_a_second_leave_the_arms_right(tracked, squat):
    images = [image.copy() for image in squat[0]]
    for image in images[30:60]:
        image[450:] = (60, 90, 130)
    track = tracked(images)
    assert track.tracked.all()
    assert pose_error(track.joints[30:60, LIMBS[6:]], squat[1].joints[30:60, 6:]) < 0.05


def test_a_rolled_and_shaking_camera(tracked, squat):
    images = []
    for n, image in enumerate(squat[0]):
        warp = cv2.getRotationMatrix2D((180, 320), 20 + 2 * np.sin(n / 7), 1)
        warp[:, 2] += 25 * np.sin(n / 12), 10 * np.sin(n / 5)
        images.append(cv2.warpAffine(image, warp, (360, 640), borderMode=cv2.BORDER_REFLECT))
    scores = kinemix.evaluate(tracked(images), squat[1])
    assert scores.pose < 45
    assert scores.tilt < 8
    assert scores.path < 60


@both_ways
def test_a_turn_has_no_heading_flip(data, networks, causal):
    video = data / "clips" / "gmdcsa24" / "subject3_adl_19.mp4"
    track = kinemix.track(video, kinemix.Settings(causal=causal))
    assert track.tracked[10:].mean() > 0.97
    ahead = track.poses.rotations[10:, 0, :, 0][track.tracked[10:]]
    heading = np.degrees(np.unwrap(np.arctan2(ahead[:, 0], ahead[:, 2])))
    assert np.ptp(heading) > 120
    assert np.abs(np.diff(heading)).max() < 60


@both_ways
def test_furniture_is_nobody(tracked, data, networks, causal):
    clip = kinemix.Recording(
        data / "clips" / "intel-sample-videos" / "one-by-one-person-detection.mp4"
    )
    with pytest.raises(kinemix.KinemixError, match="Nobody was seen"):
        tracked([frame.image for frame in islice(clip, 55)], causal=causal)


@both_ways
def test_a_poster_is_nobody_and_the_visitor_is_the_take(data, networks, causal):
    (track,) = kinemix.track_everyone(data / "faults/poster.mp4", kinemix.Settings(causal=causal))
    assert not track.tracked[:58].any()
    assert track.tracked[70:].all()
    assert track.poses.pixels[70:, 0, 0].min() > 250  # the poster hangs left of that


def test_a_caption_over_the_shins_loses_nobody(data, networks):
    (track,) = kinemix.track_everyone(data / "faults/caption.mp4")
    assert track.tracked.all()


@pytest.mark.parametrize(("name", "people"), [("cut-punch-in", 1), ("cut-two-men", 2)])
def test_every_frame_around_a_cut_goes_to_its_own_person(data, networks, name, people):
    tracks = kinemix.track_everyone(data / "faults" / f"{name}.mp4")
    shots = [np.unique(track.shot[track.tracked]).tolist() for track in tracks]
    assert shots == ([[0, 1]] if people == 1 else [[0], [1]])
    assert (sum(track.tracked for track in tracks) == 1).all()
