import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from kinemix.core.body import expressions
from kinemix.core.body.expressions import GAZE, INDEX, MIRROR, NAMES, vrm_presets

FACES = arrays(float, len(NAMES), elements=st.floats(0, 1))
VOWELS = "aa", "ih", "ou", "ee", "oh"


def face_of(**weights):
    face = np.zeros(len(NAMES))
    face[[INDEX[name] for name in weights]] = list(weights.values())
    return face


def test_a_mirror_swaps_the_sides_of_each_name():
    swapped = [name.replace("Left", "@").replace("Right", "Left") for name in NAMES]
    assert [NAMES[index] for index in MIRROR] == [name.replace("@", "Right") for name in swapped]


def test_looking_up_to_the_left_turns_the_left_eye_out_and_the_right_eye_in():
    face = face_of()
    face[GAZE] = expressions.gaze_weights(np.radians([15, 30]))
    expected = face_of(eyeLookOutLeft=0.5, eyeLookInRight=0.5, eyeLookUpLeft=1, eyeLookUpRight=1)
    np.testing.assert_allclose(face, expected)
    ahead = expressions.eye_rotations(face)[:, :, 2]
    np.testing.assert_allclose(ahead, [[0.2241, 0.5, 0.8365]] * 2, atol=1e-4)


@given(FACES)
def test_presets_that_an_avatar_adds_up_never_exceed_one(face):
    presets = vrm_presets(face)
    assert min(presets.values()) >= -1e-12
    assert sum(presets[name] for name in VOWELS) <= 1 + 1e-12
    for side in ("Left", "Right"):
        assert np.isclose(
            presets["blink"] + presets["blink" + side], face[INDEX["eyeBlink" + side]]
        )


def test_each_mouth_makes_its_vowel_and_a_closed_smile_makes_none():
    smile = {"mouthSmileLeft": 0.9, "mouthSmileRight": 0.9}
    mouths = {
        "aa": face_of(jawOpen=0.8),
        "ih": face_of(jawOpen=0.1, mouthLowerDownLeft=0.4, mouthLowerDownRight=0.4, **smile),
        "ou": face_of(jawOpen=0.1, mouthPucker=0.9),
        "ee": face_of(jawOpen=0.6, **smile),
        "oh": face_of(jawOpen=0.7, mouthFunnel=0.8),
    }
    for vowel, face in mouths.items():
        assert max(VOWELS, key=vrm_presets(face).get) == vowel
    assert not any(vrm_presets(face_of(**smile)).values())
