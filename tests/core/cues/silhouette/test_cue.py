import cv2
import numpy as np
import pytest

from kinemix import track_everyone
from kinemix.core import evaluation
from kinemix.core.cues.silhouette.alignment import is_still
from kinemix.core.cues.silhouette.cue import SilhouetteCue
from kinemix.core.errors import KinemixError
from kinemix.core.scene.settings import Settings
from kinemix.core.scene.status import Status
from kinemix.core.tracking.live import Tracker
from kinemix.core.video.frame import Frame
from tests.scenes import (
    EMPTY,
    RATE,
    SQUAT,
    STAND,
    WALK_IN,
    WALK_OUT,
    WAVE,
    Film,
    demo,
    iou,
    picture,
    room,
    truth,
    watch,
)

GOOD = 0.8  # overlap with the true mask; clean scenes score about 0.9
ARRIVAL = [picture(moment) for moment in EMPTY + WALK_IN]


def overlaps(masks, moments):
    """Of the last masks."""
    return [iou(mask, truth(m)) for mask, m in zip(masks[-len(moments) :], moments, strict=True)]


def moved(image, x, y, angle=0.0):
    matrix = cv2.getRotationMatrix2D((160, 120), angle, 1) + np.array([[0, 0, x], [0, 0, y]])
    return cv2.warpAffine(image, matrix, (320, 240), borderMode=cv2.BORDER_REFLECT)


def test_a_visit_is_tracked_and_the_empty_room_is_not():
    statuses, masks = watch(ARRIVAL + [picture(m) for m in WALK_OUT + EMPTY * 3])
    assert statuses[0] == Status.LEARNING
    assert Status.TRACKED not in statuses[: len(EMPTY)]
    assert min(overlaps(masks[: len(ARRIVAL)], WALK_IN[9:])) > GOOD
    assert set(statuses[-len(EMPTY * 3) :]) == {Status.NOBODY}


def test_shadows_stay_out_of_the_mask():
    shaded = (picture(STAND).astype(int).sum(2) < 0.88 * room().astype(int).sum(2)) & ~truth(STAND)
    assert shaded.sum() > 300
    # And a hard one on the wall, which darkens it by a third.
    wall = np.roll(truth(STAND), 22, axis=1) & ~truth(STAND)
    dim = np.where(wall[..., None], 0.67 * picture(STAND), picture(STAND))
    mask = watch(ARRIVAL + [dim] * 3)[1][-1]
    assert iou(mask, truth(STAND)) > GOOD
    assert mask[shaded | wall].mean() < 0.1


def test_somebody_who_stands_still_for_a_minute_stays_foreground():
    masks = watch(ARRIVAL + [picture(STAND)] * (62 * RATE) + [picture(m) for m in SQUAT])[1]
    assert min(overlaps(masks, [STAND] * (62 * RATE) + SQUAT)) > GOOD


@pytest.mark.parametrize("gains", [0.55, 1.45, (1.2, 1.0, 0.8)])
def test_exposure_and_white_balance_may_change_at_once(gains):
    masks = watch(ARRIVAL + [picture(m) * np.array(gains) for m in WAVE])[1]
    assert min(overlaps(masks, WAVE[1:])) > GOOD


def test_a_lamp_that_relights_the_room_unevenly_costs_under_a_second():
    light = np.linspace((0.3, 0.4, 0.6), (1.2, 1.1, 0.9), 320)
    masks = watch(ARRIVAL + [picture(m) * light for m in WAVE])[1]
    assert min(overlaps(masks, WAVE[RATE - 1 :])) > 0.7


@pytest.mark.parametrize("bump", [(1.5, 1), (-12, 7, 2.0)])
def test_a_bumped_camera_is_followed(bump):
    masks = watch(ARRIVAL + [moved(picture(m), *bump) for m in WAVE])[1]
    for mask, moment in zip(masks[len(ARRIVAL) + 2 :], WAVE[2:], strict=True):
        assert iou(mask, moved(truth(moment).astype(np.uint8), *bump) > 0) > 0.75


def test_a_camera_that_is_swung_round_is_reported_and_then_relearned():
    swinging = [np.roll(room()[::-1], 57 * n, axis=1) for n in range(6)]
    statuses, masks = watch(ARRIVAL + swinging + ARRIVAL)
    assert set(statuses[len(ARRIVAL) :][: len(swinging)]) == {Status.CAMERA_MOVED}
    assert min(overlaps(masks, WALK_IN[12:])) > GOOD


def with_chair(x):
    scenery = room().copy()
    for left, top, width, height in [(0, 140, 5, 62), (0, 170, 30, 6), (25, 170, 5, 32)]:
        scenery[top : top + height, x + left : x + left + width] = (30, 50, 90)
    return scenery


def test_a_moved_chair_joins_the_background_and_is_never_tracked():
    before, after = with_chair(250), with_chair(200)
    moments = WAVE + WALK_OUT + EMPTY * 4
    pictures = [picture(m, scenery=before) for m in EMPTY + WALK_IN]
    statuses, masks = watch(pictures + [picture(m, scenery=after) for m in moments])
    assert min(overlaps(masks[: len(pictures + WAVE)], WAVE[-8:])) > GOOD
    assert set(statuses[-15:]) == {Status.NOBODY}


def test_a_sliding_box_is_not_a_person():
    pictures = [room().copy() for _ in range(30)]
    for n, image in enumerate(pictures[3:]):
        image[100:200, max(5 * n - 40, 0) : 5 * n] = (30, 50, 140)
    statuses = watch(pictures)[0]
    assert Status.TRACKED not in statuses
    assert statuses[-1] == Status.NOT_A_PERSON


def test_an_arm_alone_is_not_a_person():
    # The rest of the body is hidden, as behind a door.
    left = np.arange(320)[:, None] < np.flatnonzero(truth(STAND).any(0))[0] + 3
    statuses = watch([room()] * 3 + [np.where(left, picture(m), room()) for m in WAVE[4:-4]])[0]
    assert Status.TRACKED not in statuses
    assert statuses[-1] == Status.NOT_A_PERSON


def test_every_real_visit_is_tracked_and_no_empty_stretch(data):
    # Two of the visitors have long hair and long tops, and look nearly like pillars.
    video = data / "clips/intel-sample-videos/one-by-one-person-detection.mp4"
    tracked = np.any([each.tracked for each in track_everyone(video, Settings("silhouette"))], 0)
    for first, last in [(60, 198), (227, 450), (502, 700), (745, 870), (921, 1201), (1235, 1360)]:
        assert tracked[first:last].mean() > 0.85  # the rest is a head coming over the edge
        tracked[first : last + 1] = False
    assert not tracked.any()


def test_a_distant_person_is_too_small():
    pictures = [room().copy() for _ in range(30)]
    small = cv2.resize(
        truth(STAND).astype(np.uint8), None, fx=0.22, fy=0.22, interpolation=cv2.INTER_NEAREST
    )
    for n, image in enumerate(pictures[3:]):
        image[130:183, 2 * n : 2 * n + 70][cv2.dilate(small, np.ones((2, 2))) > 0] = (200, 30, 30)
    assert watch(pictures)[0][-1] == Status.TOO_SMALL


CROSSING = [*range(45, 130, 3), *range(130, 160, 6), *range(690, 760, 3)]  # of the other person


@pytest.fixture(scope="module")
def two_people():
    """One stands in the middle while the other comes in and passes behind."""
    return ARRIVAL + [picture(STAND, other) for other in CROSSING]


def test_the_first_person_is_kept_while_a_second_passes(two_people):
    scores = overlaps(watch(two_people)[1], [STAND] * len(CROSSING))
    assert min(scores) > 0.65
    assert min(scores[-5:]) > GOOD


def test_the_second_person_is_chosen_by_number_or_by_a_click(two_people):
    by_number = watch(two_people, person=2)
    assert Status.TRACKED not in by_number[0][: len(ARRIVAL)]
    rows, columns = np.nonzero(truth(CROSSING[12], True))
    by_click = watch(two_people, clicks={len(ARRIVAL) + 12: (columns.mean(), rows.mean())})
    assert by_click[0].count(Status.SOMEBODY_ELSE) == 1
    for _, masks in (by_number, by_click):
        for index in (13, -1):
            assert iou(masks[len(ARRIVAL) :][index], truth(CROSSING[index], True)) > 0.7


@pytest.mark.parametrize("moments", [SQUAT, WAVE], ids=["squat", "wave"])
def test_a_preview_cuts_out_somebody_who_never_leaves_the_spot(moments):
    statuses, masks = watch(map(picture, moments), preview=True)
    assert set(statuses) == {Status.TRACKED}
    assert min(overlaps(masks, moments)) > 0.7


@pytest.mark.parametrize("change", ["brighter", "bumped"])
def test_a_preview_survives_a_change_in_the_middle_of_a_short_clip(change):
    moments = WALK_OUT[6:22]
    pictures, truths = [picture(m) for m in moments], [truth(m) for m in moments]
    for n in range(8, len(moments)):
        if change == "brighter":
            pictures[n] = pictures[n] + 70.0
        else:
            pictures[n], truths[n] = (moved(a, -10, 3) for a in (pictures[n], truths[n].view("u1")))
    masks = watch(pictures, preview=True)[1]
    assert min(iou(mask, true > 0) for mask, true in zip(masks, truths, strict=True)) > 0.7


@pytest.mark.parametrize("moments", [SQUAT * 2, WALK_OUT[:25]], ids=["squat", "walk"])
def test_live_tracking_finds_somebody_who_was_there_from_the_start(moments):
    masks = watch(map(picture, moments))[1]
    assert np.median(overlaps(masks, moments[len(moments) // 2 :])) > 0.75


def test_a_background_picture_shows_a_motionless_person_from_the_first_frame(tmp_path):
    cv2.imwrite(str(tmp_path / "room.png"), cv2.resize(room(), None, fx=3, fy=3))
    masks = watch([picture(STAND)] * 20, background=tmp_path / "room.png")[1]
    assert min(overlaps(masks, [STAND] * 20)) > GOOD


def test_a_background_of_another_shape_is_refused(tmp_path):
    cv2.imwrite(str(tmp_path / "room.png"), room().swapaxes(0, 1))
    with pytest.raises(KinemixError, match="shape"):
        watch([room()], background=tmp_path / "room.png")


def test_an_unknown_descriptor_is_refused():
    with pytest.raises(KinemixError, match="shape-context"):
        SilhouetteCue("sift", {}, Settings())


@pytest.mark.parametrize("size", [(1, 1), (2, 700), (17, 9), (240, 320), (721, 1281)])
@pytest.mark.parametrize("top", [1, 256], ids=["black", "noise"])
def test_pictures_without_a_scene_are_never_tracked(size, top):
    rng, tracker = np.random.default_rng(0), Tracker(Settings("silhouette"))
    frames = [Frame(n / 5, rng.integers(top, size=(*size, 3), dtype=np.uint8)) for n in range(6)]
    assert all(tracker.step(frame).status != Status.TRACKED for frame in frames)


def test_a_bump_is_still_enough_but_a_pan_or_a_shake_is_not():
    rng = np.random.default_rng(0)
    assert is_still(Film(ARRIVAL))
    assert is_still(Film(ARRIVAL[:20] + [0.7 * moved(image, 6, 3) for image in ARRIVAL[20:]]))
    assert not is_still(Film(moved(image, n, 0) for n, image in enumerate(ARRIVAL)))
    assert not is_still(Film(moved(image, *rng.normal(0, 2, 2)) for image in ARRIVAL))


def test_the_shipped_model_recovers_the_demo_routine():
    tracker, moments = Tracker(Settings("silhouette")), EMPTY + list(range(45, 720, 3))
    poses = [tracker.step(frame).poses for frame in Film(map(picture, moments))][20:]
    found = np.array([pose.joints for pose in poses])[:, evaluation.LIMBS]
    error = evaluation.pose_error(found, demo().joints[moments[20:]][:, evaluation.LIMBS])
    assert error < 0.05  # measured: 0.039


def test_somebody_who_was_there_from_the_start_is_not_lost_by_later_surveys():
    tracker = Tracker(Settings("silhouette"))
    estimates = map(tracker.step, Film(map(picture, SQUAT * 2)))
    tracklets = [seen.tracklet for estimate in estimates for seen in estimate.people.values()]
    assert len(tracklets) > len(SQUAT)
    assert len(set(tracklets)) == 1
