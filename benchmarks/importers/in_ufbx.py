"""Reads each FBX with ufbx, the reader inside Godot. See run.py."""

import json
import os
import sys
from pathlib import Path

import numpy as np
import ufbx

TRUTH = json.loads(Path("truth.json").read_text())
scenes = []  # the bindings crash when a scene is freed before its elements


def check(case):
    scenes.append(scene := ufbx.load_file(case["file"], strict=True))
    joints, places = np.array(case["joints"]), []
    for frame in range(len(joints)):
        scenes.append(ufbx.evaluate_scene(scene, scene.anim, frame / case["rate"]))
        scenes.append(nodes := list(scenes[-1].nodes))
        origins = [node.node_to_world.c3 for node in nodes]
        places.append([[origin.x, origin.y, origin.z] for origin in origins])
    metres = np.array(places) * scene.settings.unit_meters
    errors = np.linalg.norm(joints[:, :, None] - metres[:, None], axis=-1).max(0).min(1)
    scenes.append(stack := scene.anim_stacks[0])
    return {
        "joint error, mm": 1000 * errors.max(),
        "length error, frames": stack.time_end * case["rate"] + 1 - len(joints),
        "rate error, fps": scene.settings.frames_per_second - case["rate"],
        "new warnings": len(scene.metadata.warnings),
    }


cases = [case for case in TRUTH["cases"] if case["file"].endswith(".fbx")]
Path(sys.argv[1]).write_text(json.dumps({f"ufbx, {case['file']}": check(case) for case in cases}))
os._exit(0)
