import cv2
import numpy as np
import pytest

import kinemix
from kinemix.core.body.expressions import INDEX
from kinemix.core.body.skeleton import BODY
from kinemix.core.cues.face import points
from kinemix.core.cues.face.model import FaceModel
from kinemix.core.cues.face.tracker import FaceTracker
from kinemix.core.video.frame import Frame

MODEL = FaceModel.load()
FACE = MODEL.neutral @ points.FACING + [160, 120, 0]
TEXTURE = cv2.resize(np.random.default_rng(0).integers(0, 256, (40, 54, 3), np.uint8), (320, 240))


class Scene:
    """A texture that slides, and a network that knows where the face on it is."""

    def __init__(self):
        self.shift, self.odds, self.looks, self.row = np.zeros(3), 20.0, 0, 0
        self.tracker = FaceTracker(self, MODEL)

    def __call__(self, image, crop):
        self.looks += 1
        return FACE + self.shift, self.odds

    def step(self, shut=False, hand=None, nose=0):
        picture, face = TEXTURE.copy(), (FACE + self.shift)[:, :2]
        for iris in FACE[points.named("iris"), :2].astype(int).tolist() * shut:
            cv2.ellipse(picture, iris, (12, 5), 0, 0, 360, (150, 150, 150), -1)
        picture = cv2.warpAffine(picture, np.column_stack([np.eye(2), self.shift[:2]]), (320, 240))
        body = np.zeros((33, 3))
        body[[0, 2, 5, 7, 8, 9, 10]] = np.column_stack(
            [face[points.named("nose_tip", "iris", "side", "mouth_corner")], np.ones(7)]
        )
        body[0, 0] += nose
        if hand is not None:
            body[15], body[19] = [*hand, 1], [hand[0], hand[1] - 60, 1]
        self.row += 1
        return self.tracker.step(Frame(self.row / 30, picture), body)["face_points"]


def test_flow_carries_the_face_between_few_keyframes():
    scene = Scene()
    for _ in range(20):
        scene.shift += [0.6, -0.3, 0]
        assert np.abs(scene.step()[:, :2] - (FACE + scene.shift)[:, :2]).max() < 0.6
    assert scene.looks <= 5


def test_a_change_in_the_eyes_calls_the_network_at_once():
    scene, looks = Scene(), []
    for shut in (False, False, True, True, False):
        scene.step(shut)
        looks.append(scene.looks)
    assert looks == [2, 2, 3, 3, 4]  # the first crop, from the body, is rough


def test_a_hand_hides_the_mouth_only_while_it_is_over_it():
    scene, mouth = Scene(), FACE[points.MOUTH, :2].mean(0)
    assert scene.step(hand=mouth + np.array([70, 100]))[:, 2].all()
    hidden = np.flatnonzero(scene.step(hand=mouth + np.array([0, 100]))[:, 2] == 0)
    assert hidden.tolist() == points.MOUTH.tolist()


def test_no_face_is_given_where_the_network_doubts_or_finds_another_body_s():
    doubting = Scene()
    doubting.odds = 0.0
    assert not doubting.step().any()
    assert not Scene().step(nose=120).any()


@pytest.fixture(scope="module")
def clip(data, networks):
    def track(name, **settings):
        path = data / f"clips/intel-sample-videos/head-pose-face-detection-{name}.gif"
        return kinemix.track_scene(path, kinemix.Settings(face=True, **settings)).tracks

    return track


@pytest.mark.parametrize("causal", [False, True])
def test_a_real_head_turns_without_opening_the_mouth_or_closing_an_eye(clip, causal):
    (track,) = clip("female", causal=causal)
    ahead = track.poses.rotations[track.face_seen, BODY.index["Head"], :, 2]
    assert len(ahead) >= 20
    assert np.ptp(np.degrees(np.arctan2(ahead[:, 0], ahead[:, 2]))) > 60
    assert track.face[:, [INDEX["jawOpen"], 0, 1]].max() < 0.25


def test_a_real_smile_and_blink_are_seen_and_outlast_saving_and_editing(clip, tmp_path):
    (track,) = clip("male")
    assert track.face[:55, INDEX["mouthSmileLeft"]].min() > 0.7
    assert track.face[:58, :2].max() < 0.3 < 0.6 < track.face[59:, :2].min(1).max()
    kinemix.export(track, tmp_path / "take.npz")
    loaded = kinemix.load_track(tmp_path / "take.npz")
    head = BODY.index["Head"]
    for again in (
        kinemix.solve(loaded.evidence),
        kinemix.edit(loaded, kinemix.Move(30, "LeftHand", pixel=(400, 200))),
    ):
        np.testing.assert_allclose(again.face, track.face, atol=1e-3)
        turns = again.poses.rotations[:, head], track.poses.rotations[:, head]
        np.testing.assert_allclose(*turns, atol=0.02)


def test_two_people_each_have_their_own_face(clip):
    tracks = clip("female-and-male")
    assert len(tracks) == 2
    for track in tracks:
        assert track.face_seen.mean() > 0.8
        nose = track.evidence.sightings.face_points[track.face_seen, points.named("nose_tip")[0]]
        assert np.abs(nose - track.evidence.sightings.points[track.face_seen, 0])[:, :2].max() < 25
