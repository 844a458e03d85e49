import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from kinemix.core.errors import KinemixError
from kinemix.core.formats import bvh_reader
from kinemix.core.formats.bvh_reader import read_bvh
from tests.rigs import bvh_text
from tests.tracks import walk

ARM = """HIERARCHY
ROOT Slow Motion
{
  OFFSET 9 9 9
  CHANNELS 4 Xposition Yposition Zposition Zrotation
  JOINT ns:Elbow
  {
    OFFSET 2 0 0
    CHANNELS 2 Zrotation Yrotation
    End Site
    {
      OFFSET 1 0 0
    }
  }
}
MOTION
Frames: 2
Frame Time: 0.04
0 0 0 0 0 0
1 2 3 90 90 0
"""
POSITIONS = [[[0, 0, 0], [2, 0, 0], [3, 0, 0]], [[1, 2, 3], [1, 4, 3], [0, 4, 3]]]
MOTION = walk(np.arange(4) / 30)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("bvh") / "动作.bvh"

    def read(content):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_bvh(path)

    return read


SAVED = {
    "plain": ARM,
    "crlf": ARM.replace("\n", "\r\n"),
    "cr": ARM.replace("\n", "\r"),
    "byte-order mark": "\ufeff" + ARM,
    "tabs": ARM.replace(" ", "\t"),
    "no-break spaces": ARM.replace(" ", "\xa0"),
    "lower case": ARM.lower(),
    "upper case": ARM.upper(),
    "blank lines": ARM.replace("\n", " \n\n"),
    "braces on the name's line": re.sub(r"\s+\{", " {", ARM),
    "too many frames claimed": ARM.replace("Frames: 2", "Frames: 99999999999"),
    "too few frames claimed": ARM.replace("Frames: 2", "Frames: 1"),
    "last row cut short": ARM + "1 2 3",
    "latin-1 name": ARM.replace("Elbow", "Coudé").encode("latin-1"),
}


@pytest.mark.parametrize("form", SAVED)
def test_files_as_people_save_them(read, form):
    rig = read(SAVED[form])
    np.testing.assert_allclose(rig.positions, POSITIONS, atol=1e-9)
    assert (rig.parents, rig.frame_time) == ([-1, 0, 1], 0.04)
    assert rig.names[0].lower().split() == ["slow", "motion"]


def test_position_channels_of_zeros_keep_the_bone(read):
    text = ARM.replace("2 Zrotation Yrotation", "4 Zrotation Xposition Yposition Zposition")
    rig = read(text.replace("0 0 0 0 0 0", "0 0 0 0 0 0 0 0").replace("90 0", "90 0 0 0"))
    np.testing.assert_allclose(rig.positions, POSITIONS, atol=1e-9)


@given(st.permutations("XYZ"), st.booleans(), st.integers(0, 1000))
def test_any_rotation_order_and_rest_pose_gives_the_joints(read, order, six, seed):
    axes = Rotation.random(22, seed).as_matrix()
    rig = read(bvh_text(MOTION, order="".join(order), axes=axes, six=six))
    joints = [index for index, name in enumerate(rig.names) if not name.endswith("/end")]
    np.testing.assert_allclose(rig.positions[:, joints], 100 * MOTION.joints(), atol=1e-3)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("HIERARCHY", "x,y", "does not start with HIERARCHY"),
        ("OFFSET 2 0 0", "OFFSET 2,5 0 0", "line 8 has '2,5'"),
        ("CHANNELS 2", "CHANNELS 3", "line 9 does not name 3 channels"),
        ("}\nMOTION", "MOTION", "line 15 has 'MOTION'"),
        ("MOTION", "ROOT Second", "line 16 has 'ROOT'"),
        ("0.04", "0", "frame time is 0 s"),
        ("90 90", "nan 90", "line 20 has 'nan'"),
        ("0 0 0 0 0 0", "0 0 0 0 0", "line 19 has 5 values for 6 channels"),
        ("0 0 0 0 0 0\n1 2 3 90 90 0", "", "no frames"),
        ("Slow Motion", " " * 10**6, "line 2 has 'ROOT'"),  # in linear time
        ("End Site", "JOINT a {" * 10_000, "nested more than 64"),
        ("End Site", "JOINT a { }" * 10_000, "more than 1000 joints"),
    ],
    ids=lambda value: value[:24],
)
def test_faults_are_named(read, old, new, message):
    with pytest.raises(KinemixError, match=f"动作.bvh: .*{message}"):
        read(ARM.replace(old, new))


def test_size_limits(read, monkeypatch):
    monkeypatch.setattr(bvh_reader, "MAX_POSES", 30)
    with pytest.raises(KinemixError, match="more than 10 frames"):
        read(ARM + "0 0 0 0 0 0\n" * 10)
    with pytest.raises(KinemixError, match="larger than"):
        monkeypatch.setattr(bvh_reader, "MAX_BYTES", 100)
        read(ARM)


WORDS = st.sampled_from(["", "\n", "{", "}", "-1", "1e999", "é", "\0", *ARM.split()])


@settings(max_examples=300)
@given(st.lists(st.tuples(st.integers(0, 200), WORDS), min_size=1, max_size=4))
def test_mangled_files_give_a_finite_rig_or_a_message(read, edits):
    pieces = re.split(r"(\s+)", ARM)
    for place, word in edits:
        pieces[place % len(pieces)] = word
    try:
        rig = read("".join(pieces))
    except KinemixError as error:
        assert str(error).startswith("Cannot read")
    else:
        assert np.isfinite(rig.positions).all() and rig.positions.shape[1] == len(rig.names)
