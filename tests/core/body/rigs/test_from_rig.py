import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from kinemix.core.body.hand import FINGERED
from kinemix.core.body.motion import Motion
from kinemix.core.body.rigs.from_rig import from_rig
from kinemix.core.body.rigs.joint_map import read_joint_map
from kinemix.core.body.rigs.matching import match_joints
from kinemix.core.body.rotations import from_vector, unit
from kinemix.core.body.skeleton import ANKLES, BODY, ELBOWS, HIPS, KNEES, SHOULDERS
from kinemix.core.errors import KinemixError
from kinemix.core.formats.bvh_reader import read_bvh
from kinemix.training.mocap.clips import read_clips
from tests.rigs import bvh_text, named
from tests.tracks import posed, walk

WALK = walk(np.arange(60) / 30)
LIMBS = np.concatenate([SHOULDERS, ELBOWS, HIPS, KNEES])
SCORED = np.union1d(LIMBS, LIMBS + 1)
Z_UP = from_vector(np.array([np.pi / 2, 0, 0]))
BIPED_LIMBS = ["Clavicle", "UpperArm", "Forearm", "Hand", "Thigh", "Calf", "Foot", "Toe0"]
VROID_TRUNK = "Hips Spine Chest UpperChest Neck Head"
VROID_LIMBS = "Shoulder UpperArm LowerArm Hand UpperLeg LowerLeg Foot ToeBase"
RIGIFY_LIMBS = "shoulder upper_arm forearm hand thigh shin foot toe"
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
    "godot": named(
        "Hips,Spine,Chest,UpperChest,Neck,Head",
        "{side}Shoulder,{side}UpperArm,{side}LowerArm,{side}Hand,"
        "{side}UpperLeg,{side}LowerLeg,{side}Foot,{side}Toes",
    ),
    "vroid": named(
        ",".join(f"J_Bip_C_{name}" for name in VROID_TRUNK.split()),
        ",".join(f"J_Bip_{{s}}_{name}" for name in VROID_LIMBS.split()),
    ),
    "rigify": named(
        "DEF-spine,DEF-spine.001,DEF-spine.002,DEF-spine.003,DEF-spine.004,DEF-spine.006",
        ",".join(f"DEF-{name}.{{s}}" for name in RIGIFY_LIMBS.split()),
    ),
    "daz": named(
        "hip,abdomenLower,abdomenUpper,chestUpper,neckLower,head",
        "{s}Collar,{s}ShldrBend,{s}ForearmBend,{s}Hand,{s}ThighBend,{s}Shin,{s}Foot,{s}Toe",
    ),
    "numbered by a web shop": [f"mixamorig:{name}_0{n}" for n, name in enumerate(BODY.names)],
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
    assert error(from_rig(rig_of(WALK, scale=scale, **axes))) < 0.005


def test_an_a_pose_facing_backwards(rig_of):
    rest = posed(Hips=(0, np.pi, 0), LeftArm=(0, 0, -0.8), RightArm=(0, 0, 0.8))[0]
    assert error(from_rig(rig_of(WALK, axes=rest.swapaxes(1, 2)))) < 0.005


@given(st.integers(0, 1000))
def test_a_rest_pose_that_is_no_pose(rig_of, seed):
    motion = from_rig(rig_of(WALK, axes=Rotation.random(22, seed).as_matrix()))
    assert error(motion) < 0.03
    # Elbows and knees bend the way that ours do, so the limbs' roll is right too.
    turned = motion.rotations[:, LIMBS] @ WALK.rotations[:, LIMBS].swapaxes(-1, -2)
    assert Rotation.from_matrix(turned.reshape(-1, 3, 3)).magnitude().max() < 0.35  # 0.30


@pytest.mark.parametrize("rest", [None, Rotation.random(22, 1).as_matrix()], ids=["T", "none"])
@pytest.mark.parametrize(
    ("root", "ankles"),
    [((0, 0.1, 0), 0), ((0, 0.1, 0.92), 0), ((0, 1, 0.92), 1)],
    ids=["on the floor", "with its feet at the origin", "swimming there"],
)
def test_lying_down_is_not_taken_for_z_up(rig_of, root, ankles, rest):
    feet = {"LeftFoot": (ankles, 0, 0), "RightFoot": (ankles, 0, 0)}
    pose = posed(60, Hips=(-1.57, 0, 0), **feet)
    lying = Motion(WALK.time, np.tile(root, (60, 1)) * [1, 1, -1], pose, WALK.skeleton)
    assert np.ptp(from_rig(rig_of(lying, axes=rest)).joints()[..., 1]) < 0.3


def turn(first, second):
    """The largest angle between rotations, in degrees."""
    between = (first @ second.swapaxes(-1, -2)).reshape(-1, 3, 3)
    return np.degrees(Rotation.from_matrix(between).magnitude().max())


@pytest.mark.parametrize(
    "rest",
    [
        posed(LeftFoot=(1.1, 0, 0), RightFoot=(0.25, 0.3, 0))[0].swapaxes(1, 2),
        posed(LeftUpLeg=(0, 0, 0.35), RightUpLeg=(0, 0, -0.35), LeftFoot=(0, 0, -0.35))[0].mT,
        *(Rotation.random(22, seed).as_matrix() for seed in range(3)),
    ],
    ids=["pointed", "spread", "none", "nor this", "nor that"],
)
def test_feet_do_not_depend_on_the_rest_pose(data, rig_of, rest):
    source = from_rig(read_bvh(min((data / "mocap").glob("accad/Female1_B03*.bvh"))))
    again = from_rig(rig_of(source, axes=rest))
    assert turn(again.rotations[:, ANKLES], source.rotations[:, ANKLES]) < 3


def test_a_crouch_on_the_toes_keeps_its_heels_up(rig_of):
    legs = {"UpLeg": (-1.2, 0, 0), "Leg": (2.2, 0, 0), "Foot": (-0.6, 0, 0)}
    pose = posed(60, **{side + name: legs[name] for side in ("Left", "Right") for name in legs})
    crouch = Motion(WALK.time, np.tile([0, 0.55, 0], (60, 1)), pose, BODY)
    assert turn(from_rig(rig_of(crouch)).rotations[:, ANKLES], pose[:, ANKLES]) < 1


def test_bones_along_one_axis_give_the_feet_of_their_source(data):
    source = from_rig(read_bvh(data / "mocap/accad/Female1_B23_SideStepRight.bvh"))
    motion = from_rig(read_bvh(data / "faults/bones-along-x.bvh"))
    assert turn(motion.rotations[:, ANKLES], source.rotations[-150:, ANKLES]) < 5


@pytest.mark.parametrize(("name", "upright"), [("lying-near-origin", 0), ("mh-walk1", 1)])
def test_a_swimmer_lies_and_a_makehuman_walker_stands(data, name, upright):
    joints = from_rig(read_bvh(data / f"faults/{name}.bvh")).joints()
    length = unit((joints[:, SHOULDERS] - joints[:, ANKLES]).sum(1))
    assert np.abs(length[:, 1] - upright).max() < 0.3


def test_fingers_point_as_the_source_rigs_do(data):
    rig = read_bvh(min((data / "fingers").rglob("*.bvh")))
    theirs = rig.positions[:, [rig.names.index(name) for name in FINGERED.names]]
    ours = from_rig(rig, skeleton=FINGERED).joints()
    ends = [joint for joint, parent in enumerate(FINGERED.parents) if parent >= len(BODY)]
    assert degrees(*(p[:, ends] - p[:, FINGERED.parents[ends]] for p in (ours, theirs))).max() < 0.1


@pytest.mark.parametrize(
    "line", ["{} = {}\n", "{}\t{}\r\n", '"{}","{}"\n', '  "{}": "{}",\n', "{};{} # a note\n\n"]
)
def test_a_joint_map_places_any_names(rig_of, tmp_path, line):
    needed = [BODY.index["Head"], *SCORED]
    text = "".join(line.format(BODY.names[joint].lower(), NUMBERED[joint]) for joint in needed)
    (tmp_path / "map.txt").write_bytes(text.encode("utf-8-sig"))
    assert error(from_rig(rig_of(WALK, NUMBERED), read_joint_map(tmp_path / "map.txt"))) < 0.005


@pytest.mark.parametrize("second", ["Tail = b", "LeftArm = b", "LeftFoot"])
def test_a_faulty_joint_map_is_refused_by_line(tmp_path, second):
    (tmp_path / "map.txt").write_text(f"LeftArm = a\n{second}\n")
    with pytest.raises(KinemixError, match=r"map\.txt as a joint map: line 2"):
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
        from_rig(rig_of(WALK), joint_map)


def test_a_joint_map_may_have_remarks_but_may_not_be_empty(tmp_path):
    (path := tmp_path / "map.csv").write_text("Head;Bip Top;checked\nLeftArm,wing#2,,\n")
    assert read_joint_map(path) == {"Head": "Bip Top", "LeftArm": "wing#2"}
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
    joints = from_rig(rig).joints()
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
    assert error(from_rig(read_bvh(tmp_path / "stock.bvh")), from_rig(read_bvh(path))) < 0.035
