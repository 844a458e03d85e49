import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from kinemix.core.body.motion import Motion
from kinemix.core.body.rotations import from_vector, unit
from kinemix.core.body.skeleton import ANKLES, BODY, ELBOWS, HIPS, KNEES, SHOULDERS
from kinemix.core.errors import KinemixError
from kinemix.core.formats.bvh_reader import read_bvh
from kinemix.training.mocap.clips import read_clips
from kinemix.training.mocap.retarget import retarget
from kinemix.training.mocap.rig_names import match_joints, read_joint_map
from tests.rigs import bvh_text, named
from tests.tracks import posed, walk

WALK = walk(np.arange(60) / 30)
LIMBS = np.concatenate([SHOULDERS, ELBOWS, HIPS, KNEES])
SCORED = np.union1d(LIMBS, LIMBS + 1)
Z_UP = from_vector(np.array([np.pi / 2, 0, 0]))
BIPED_LIMBS = ["Clavicle", "UpperArm", "Forearm", "Hand", "Thigh", "Calf", "Foot", "Toe0"]
RIGS = {
    "mixamo": [f"mixamorig:{name}" for name in BODY.names],
    "mixamo without its colon": [f"mixamorig1{name}" for name in BODY.names],
    "perception neuron": [f"Robot_{name}".replace("ToeBase", "FootEnd") for name in BODY.names],
    "upper case": [name.upper() for name in BODY.names],
    "biped": named(
        "Bip01 Pelvis,Bip01 Spine,Bip01 Spine1,Bip01 Spine2,Bip01 Neck,Bip01 Head",
        ",".join(f"Bip01 {{s}} {name}" for name in BIPED_LIMBS),
    ),
    "biped's bvh export": named(
        "Hips,Chest,Chest2,Chest3,Neck,Head",
        "{side}Collar,{side}Shoulder,{side}Elbow,{side}Wrist,"
        "{side}Hip,{side}Knee,{side}Ankle,{side}Toe",
    ),
    "rokoko": named(
        "Hips,Spine1,Spine2,Spine3,Neck,Head",
        "{side}Shoulder,{side}Arm,{side}ForeArm,{side}Hand,"
        "{side}Thigh,{side}Shin,{side}Foot,{side}Toe",
    ),
    "unreal": named(
        "pelvis,spine_01,spine_02,spine_03,neck_01,head",
        "clavicle_{s},upperarm_{s},lowerarm_{s},hand_{s},thigh_{s},calf_{s},foot_{s},ball_{s}",
    ),
}
NUMBERED = [f"骨 {index}" for index in range(len(BODY.names))]


@pytest.fixture(scope="module")
def rig_of(tmp_path_factory):
    path = tmp_path_factory.mktemp("rigs") / "rig.bvh"

    def rig_of(*arguments, **options):
        path.write_text(bvh_text(*arguments, **options), "utf-8")
        return read_bvh(path)

    return rig_of


def error(motion, truth=WALK):
    """The largest distance of a limb joint from the truth, in metres."""
    return np.linalg.norm(motion.joints() - truth.joints(), axis=-1)[:, SCORED].max()


def degrees(first, second):
    return np.degrees(np.arccos(np.clip((unit(first) * unit(second)).sum(-1), -1, 1)))


@pytest.mark.parametrize("family", RIGS)
def test_common_names_are_placed(rig_of, family):
    rig = rig_of(WALK, RIGS[family])
    assert [rig.names[joint] for joint in match_joints(rig, {})] == RIGS[family]


@pytest.mark.filterwarnings("ignore:Gimbal lock")
@pytest.mark.parametrize("scale", [1, 39.37, 1000])
@pytest.mark.parametrize(
    "axes",
    [{}, {"world": Z_UP}, {"world": Z_UP, "axes": np.tile(np.eye(3), (22, 1, 1))}],
    ids=["y up", "z up", "z up with a y-up rest"],
)
def test_units_and_up_axis_do_not_matter(rig_of, scale, axes):
    assert error(retarget(rig_of(WALK, scale=scale, **axes))) < 0.005


def test_an_a_pose_facing_backwards(rig_of):
    rest = posed(Hips=(0, np.pi, 0), LeftArm=(0, 0, -0.8), RightArm=(0, 0, 0.8))[0]
    assert error(retarget(rig_of(WALK, axes=rest.swapaxes(1, 2)))) < 0.005


@given(st.integers(0, 1000))
def test_a_rest_pose_that_is_no_pose(rig_of, seed):
    motion = retarget(rig_of(WALK, axes=Rotation.random(22, seed).as_matrix()))
    assert error(motion) < 0.03
    # Elbows and knees bend the way that ours do, so the limbs' roll is right too.
    turned = motion.rotations[:, LIMBS] @ WALK.rotations[:, LIMBS].swapaxes(-1, -2)
    assert Rotation.from_matrix(turned.reshape(-1, 3, 3)).magnitude().max() < 0.35  # 0.30


def test_lying_down_is_not_taken_for_z_up(rig_of):
    root = np.tile([0, 0.1, 0], (60, 1))
    lying = Motion(WALK.time, root, posed(60, Hips=(1.5, 0, 0)), WALK.skeleton)
    assert np.ptp(retarget(rig_of(lying)).joints()[..., 1]) < 0.3


@pytest.mark.parametrize(
    "line", ["{} = {}\n", "{}\t{}\r\n", '"{}","{}"\n', '  "{}": "{}",\n', "{};{} # a note\n\n"]
)
def test_a_joint_map_places_any_names(rig_of, tmp_path, line):
    needed = [BODY.index["Head"], *SCORED]
    text = "".join(line.format(BODY.names[joint].lower(), NUMBERED[joint]) for joint in needed)
    (tmp_path / "map.txt").write_bytes(text.encode("utf-8-sig"))
    assert error(retarget(rig_of(WALK, NUMBERED), read_joint_map(tmp_path / "map.txt"))) < 0.005


@pytest.mark.parametrize("second", ["Tail = b", "LeftArm = b", "LeftFoot"])
def test_a_faulty_joint_map_is_refused_by_line(tmp_path, second):
    (tmp_path / "map.txt").write_text(f"LeftArm = a\n{second}\n")
    with pytest.raises(KinemixError, match="Line 2 of"):
        read_joint_map(tmp_path / "map.txt")


@pytest.mark.parametrize(
    ("joint_map", "message"),
    [
        ({"LeftArm": "Wing"}, "names Wing, which the rig lacks"),
        ({"LeftLeg": "LeftUpLeg"}, "Cannot place LeftLeg in"),
        ({"LeftFoot": "RightFoot"}, "Cannot place LeftFoot, RightFoot in"),
    ],
)
def test_a_joint_map_must_fit_the_rig(rig_of, joint_map, message):
    with pytest.raises(KinemixError, match=message):
        retarget(rig_of(WALK), joint_map)


def test_a_joint_map_may_have_remarks_but_may_not_be_empty(tmp_path):
    (path := tmp_path / "map.csv").write_text("Head;Bip Top;checked\nLeftArm,wing,,\n")
    assert read_joint_map(path) == {"Head": "Bip Top", "LeftArm": "wing"}
    path.write_text("# nothing yet\n")
    with pytest.raises(KinemixError, match="has no lines"):
        read_joint_map(path)


def test_an_unknown_rig_is_named_with_the_joints_it_lacks(tmp_path):
    names = [name.replace("Foot", "Paw").replace("RightForeArm", "Wing") for name in BODY.names]
    (tmp_path / "cat.bvh").write_text(bvh_text(WALK, names))
    with pytest.raises(KinemixError, match=r"cat.bvh: .* LeftFoot, RightForeArm, RightFoot in"):
        read_clips(tmp_path)


@pytest.mark.parametrize("rate", [24, 120])
def test_clips_come_at_30_fps(tmp_path, rate):
    (tmp_path / "WALK.BVH").write_text(bvh_text(walk(np.arange(2 * rate + 1) / rate)))
    (tmp_path / "pose.bvh").write_text(bvh_text(walk(np.arange(2) / rate)))
    (tmp_path / "._WALK.bvh").write_text("left by macOS")
    (clip,) = read_clips(tmp_path)
    assert error(clip.motion, walk(np.arange(61) / 30)) < 0.015


# Joints of the source rigs, as their documents give them: shoulder, elbow, wrist, hip, knee, ankle.
USUAL = "{side}Arm {side}ForeArm {side}Hand {side}UpLeg {side}Leg {side}Foot"
IDLE = "upper_arm.{s} forearm.{s} forearm.{s}/end thigh.{s} shin.{s} foot.{s}"


@pytest.mark.parametrize(
    ("pattern", "limbs"),
    [
        ("cmu/**/02_01", USUAL.replace("Hand", "FingerBase")),
        ("accad/Female1*", USUAL),
        ("accad/Male1_B3*", USUAL),  # its rest pose is not a pose
        ("uiprmd/*", USUAL),
        ("reactidle/*", IDLE),
    ],
)
def test_bones_point_as_the_source_rigs_do(data, pattern, limbs):
    rig = read_bvh(min((data / "mocap").glob(f"{pattern}.bvh")))
    names = [limbs.format(side=side, s=side[0]).split() for side in ("Left", "Right")]
    theirs = rig.positions[:, [[rig.names.index(name) for name in side] for side in names]]
    joints = retarget(rig).joints()
    ours = joints[:, np.stack([SHOULDERS, SHOULDERS + 1, SHOULDERS + 2, HIPS, HIPS + 1, ANKLES], 1)]
    for start in (0, 1, 3, 4):
        bones = (p[:, :, start + 1] - p[:, :, start] for p in (ours, theirs))
        assert degrees(*bones).max() < 2
    assert degrees(*((p[:, :, 0] - p[:, :, 3]).mean(1) for p in (ours, theirs))).max() < 3
    for joint in (0, 3):  # the lines across the shoulders and the hips
        assert degrees(*(p[:, 0, joint] - p[:, 1, joint] for p in (ours, theirs))).mean() < 12


def test_stock_cmu_gives_the_same_motion(data, tmp_path):
    """Stock files have no thorax or wrist bone, so `Hand` and `FingerBase` coincide."""
    path = min((data / "mocap").glob("cmu/**/02_01.bvh"))
    joints = r"(JOINT (?:Neck|\w+Shoulder|\w+FingerBase|[LR]Thumb)\s+\{\s+OFFSET).*"
    text, count = re.subn(joints, r"\1 0 0 0", path.read_text())
    (tmp_path / "stock.bvh").write_text(text)
    assert count == 7
    # 0.027 m: without its thorax the source's trunk leans a little differently.
    assert error(retarget(read_bvh(tmp_path / "stock.bvh")), retarget(read_bvh(path))) < 0.035
