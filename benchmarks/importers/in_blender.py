"""Imports each exported file into Blender, and photographs it. See run.py."""

import json
import math
import sys
from pathlib import Path

import bpy
import numpy as np

TRUTH = json.loads(Path("truth.json").read_text())


def z_up(points):
    return np.array(points)[..., [0, 2, 1]] * [1, -1, 1]


def objects(kind):
    return [each for each in bpy.context.scene.objects if each.type == kind]


def load(case):
    name = case["file"]
    bpy.ops.wm.read_factory_settings(use_empty=True)
    if name.endswith(".bvh"):
        bpy.ops.import_anim.bvh(filepath=name, update_scene_fps=True, update_scene_duration=True)
    elif name.endswith(".fbx"):
        bpy.ops.import_scene.fbx(filepath=name)
    else:
        bpy.context.scene.render.fps = round(case["rate"])  # it misreads a fractional rate
        bpy.ops.import_scene.gltf(filepath=name)


def check(case):
    load(case)
    scene, joints = bpy.context.scene, z_up(case["joints"])
    rate = scene.render.fps / scene.render.fps_base
    step, armatures, heads = rate / case["rate"], objects("ARMATURE"), []
    first, last = armatures[0].animation_data.action.frame_range
    for frame in range(len(joints)):
        fraction, whole = math.modf(first + frame * step)
        scene.frame_set(int(whole), subframe=fraction)
        heads.append([a.matrix_world @ bone.head for a in armatures for bone in a.pose.bones])
    # Each joint against the one bone that follows it best, since importers rename bones.
    errors = np.linalg.norm(joints[:, :, None] - np.array(heads)[:, None], axis=-1).max(0).min(1)
    measures = {
        "joint error, mm": 1000 * errors.max(),
        "length error, frames": (last - first) / step + 1 - len(joints),
    }
    if not case["file"].endswith(".glb"):  # which has seconds, and no rate
        measures["rate error, fps"] = rate - case["rate"]
    if case["skin"]:
        posed = [m.evaluated_get(bpy.context.evaluated_depsgraph_get()) for m in objects("MESH")]
        skin = np.array([m.matrix_world @ vertex.co for m in posed for vertex in m.data.vertices])
        gaps = np.linalg.norm(skin[:, None] - z_up(case["skin"]), axis=-1).min(0)
        measures["skin error, mm"] = 1000 * gaps.max()
        photograph(joints[-1, 0], case["file"])
    return measures


def photograph(hips, name):
    scene = bpy.context.scene
    bpy.ops.mesh.primitive_plane_add(size=100)
    bpy.ops.object.light_add(type="SUN", rotation=(0.7, 0, 1.9))
    bpy.context.object.data.energy = 2
    scene.world = bpy.data.worlds.new("Sky")
    scene.world.color = (0.3, 0.3, 0.35)
    bpy.ops.object.camera_add(
        location=(hips[0] + 3.8, hips[1], 1.45), rotation=(1.45, 0, np.pi / 2)
    )
    scene.camera = bpy.context.object
    scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 4, False
    scene.render.resolution_x, scene.render.resolution_y = 200, 300
    scene.render.filepath = str(Path(f"{name}.png").absolute())
    bpy.ops.render.render(write_still=True)


cases = [case for case in TRUTH["cases"] if not case["file"].endswith(".vrma")]
Path(sys.argv[1]).write_text(json.dumps({f"Blender, {c['file']}": check(c) for c in cases}))
