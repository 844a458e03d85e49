"""Imports take.bvh and take.glb into Blender, and tries the manual's recipe. See run.py."""

import json
import math
import sys
from pathlib import Path

import bpy
import numpy as np
from mathutils import Matrix, Vector

TRUTH = json.loads(Path("truth.json").read_text())
NAMES = TRUTH["names"]
# Blender has Z up.
JOINTS, SKIN = (np.array(TRUTH[key])[..., [0, 2, 1]] * [1, -1, 1] for key in ("joints", "skin"))
MANUAL = Path(__file__).parents[2] / "docs" / "blender.md"


def step():
    """Frames of the scene per frame of the take."""
    render = bpy.context.scene.render
    return render.fps / render.fps_base / TRUTH["rate"]


def heads(armature, first, prefix=""):
    """Joint positions [N, J, 3] in every frame."""
    frames = []
    for frame in range(len(JOINTS)):
        fraction, whole = math.modf(first + frame * step())
        bpy.context.scene.frame_set(int(whole), subframe=fraction)
        bones = armature.pose.bones
        frames.append([armature.matrix_world @ bones[prefix + name].head for name in NAMES])
    return np.array(frames)


def compare(armature, height):
    first, last = armature.animation_data.action.frame_range
    frames = (last - first) / step() + 1
    errors = np.linalg.norm(heads(armature, round(first)) - JOINTS, axis=-1)
    return {
        "joint error, mm": 1000 * errors.max(),
        "height error, mm": 1000 * (height - TRUTH["height"]),
        "length error, frames": frames - len(JOINTS),
    }


def import_bvh():
    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.ops.import_anim.bvh(filepath="take.bvh", update_scene_fps=True, update_scene_duration=True)
    return bpy.context.active_object


def check_bvh():
    armature = import_bvh()
    bones = armature.data.bones
    sole = bones["LeftFoot"].head_local.z - TRUTH["sole"]
    return compare(armature, bones["Head"].tail_local.z - sole)


def check_glb():
    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.context.scene.render.fps = round(TRUTH["rate"])  # the importer misreads a fractional rate
    bpy.ops.import_scene.gltf(filepath="take.glb")
    mesh = bpy.data.objects["Mannequin"]
    height = np.ptp([(mesh.matrix_world @ vertex.co).z for vertex in mesh.data.vertices])
    measures = compare(bpy.data.objects["Armature"], height)
    posed = mesh.evaluated_get(bpy.context.evaluated_depsgraph_get())
    skin = np.array([posed.matrix_world @ vertex.co for vertex in posed.data.vertices])
    gaps = np.linalg.norm(skin[:, None] - SKIN, axis=-1).min(0)
    photograph()
    return measures | {"skin error, mm": 1000 * gaps.max()}


def photograph():
    """Render four frames of the scene on a floor, as blender-0.png to blender-3.png."""
    scene = bpy.context.scene
    bpy.ops.mesh.primitive_plane_add(size=100)
    bpy.ops.object.light_add(type="SUN", rotation=(0.7, 0.3, 0))
    bpy.context.object.data.energy = 2
    scene.world = bpy.data.worlds.new("Sky")
    scene.world.color = (0.3, 0.3, 0.35)
    bpy.ops.object.camera_add(rotation=(1.45, 0, 0))
    scene.camera = bpy.context.object
    scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 12, False
    scene.render.resolution_x, scene.render.resolution_y = 320, 440
    for index, frame in enumerate(np.linspace(0, len(JOINTS) - 1, 6)[1:5].astype(int)):
        scene.frame_set(frame)
        scene.camera.location = (*(JOINTS[frame, 0, :2] - [0, 3.4]), 1.35)
        scene.render.filepath = str(Path(f"blender-{index}.png").absolute())
        bpy.ops.render.render(write_still=True)


def mixamo_character(take):
    """An armature as Mixamo's FBX files import: prefixed names, centimetres, Y up, turned upright.

    It is smaller than the person, with long arms and bones rolled every way.
    """
    bpy.ops.object.armature_add(enter_editmode=True, rotation=(np.pi / 2, 0, 0))
    character = bpy.context.object
    character.scale = [0.01] * 3
    bones = character.data.edit_bones
    bones.remove(bones[0])
    inward = Matrix.Rotation(-np.pi / 2, 3, "X") @ Matrix.Diagonal((100, 80, 80))
    for index, source in enumerate(take.data.bones):
        bone = bones.new("mixamorig:" + source.name)
        bone.head = inward @ (source.head_local + Vector((0, 0, 1)))
        bone.tail = inward @ (source.tail_local + Vector((0, 0, 1)))
        bone.roll = index
        bone.parent = source.parent and bones["mixamorig:" + source.parent.name]
    bpy.ops.object.mode_set(mode="OBJECT")
    bpy.ops.mesh.primitive_cube_add()  # FBX keeps an armature's rest pose with a skinned mesh
    skin = bpy.context.object
    skin.parent = skin.modifiers.new("Skin", "ARMATURE").object = character
    skin.vertex_groups.new(name="mixamorig:Hips").add(range(8), 1, "REPLACE")
    character.select_set(True)
    bpy.ops.export_scene.fbx(filepath="character.fbx", use_selection=True, bake_anim=False)
    bpy.ops.object.delete()
    bpy.ops.import_scene.fbx(filepath="character.fbx")
    return next(o for o in bpy.context.selected_objects if o.type == "ARMATURE")


def check_recipe():
    take = import_bvh()
    character = mixamo_character(take)
    bpy.ops.object.select_all(action="DESELECT")
    take.select_set(True)
    character.select_set(True)
    bpy.context.view_layer.objects.active = character
    exec(MANUAL.read_text().partition("```python")[2].partition("```")[0], {})
    bpy.data.objects.remove(take)
    joints = heads(character, 1, "mixamorig:")
    chains = [("Arm", "ForeArm"), ("ForeArm", "Hand"), ("UpLeg", "Leg"), ("Leg", "Foot")]
    pairs = [(s + a, s + b) for s in ("Left", "Right") for a, b in [*chains, ("Foot", "ToeBase")]]
    starts, ends = np.vectorize(NAMES.index)([*pairs, ("Neck", "Head")]).T
    got, wanted = (points[:, ends] - points[:, starts] for points in (joints, JOINTS))
    angles = np.arctan2(np.linalg.norm(np.cross(got, wanted), axis=-1), (got * wanted).sum(-1))
    path = np.linalg.norm(joints[:, 0] - 0.8 * JOINTS[:, 0], axis=-1)
    return {
        "bone direction error, degrees": np.degrees(angles.max()),
        "hip error, mm": 1000 * path.max(),
    }


checks = {"Blender, BVH": check_bvh, "Blender, glb": check_glb, "Mixamo recipe": check_recipe}
Path(sys.argv[1]).write_text(json.dumps({name: check() for name, check in checks.items()}))
