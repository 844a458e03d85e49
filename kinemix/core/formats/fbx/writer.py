"""Writing FBX: the mannequin or a character, animated. Centimetres, Y up, facing +Z, as Maya's."""

from collections import Counter
from pathlib import Path

import numpy as np

from kinemix.core.body.character import Character
from kinemix.core.body.euler import without_jumps
from kinemix.core.body.hand import FINGERED
from kinemix.core.body.mannequin_model import mannequin_curves, mannequin_model
from kinemix.core.body.quaternions import to_matrices
from kinemix.core.body.rotations import unit
from kinemix.core.formats.animation import Animation, animations, first_frame
from kinemix.core.formats.authorship import AUTHOR
from kinemix.core.formats.excerpt import Excerpt
from kinemix.core.formats.fbx import binary
from kinemix.core.formats.fbx.binary import Encoded, Long, Objects, Record
from kinemix.core.formats.fbx.model import (
    CENTIMETRES,
    Keyable,
    add_materials,
    add_model,
    euler_angles,
)
from kinemix.core.formats.gltf.character_file import load_character

_TICKS = 46_186_158_000  # a second
_TIME_MODES = {120: 1, 100: 2, 60: 3, 50: 4, 48: 5, 30: 6, 25: 10, 24: 11, 96: 15, 72: 16}
_NTSC_MODES = {30 / 1.001: 9, 24 / 1.001: 13, 60 / 1.001: 17}
_CUSTOM_RATE = 14
_LINEAR = 4  # a key's flag


def write(excerpt: Excerpt, path: Path) -> None:
    people, options = excerpt.people(), excerpt.options
    if options.character:
        character = load_character(options.character, options.joint_map)
        models, names = [character.model] * len(people), [_names(character)] * len(people)
        clips = animations(excerpt, character.curves)
    else:
        models = [mannequin_model(m.skeleton, m.face is not None) for m in map(first_frame, people)]
        names = [model.nodes.names for model in models]
        clips = animations(excerpt, lambda motion, _: mannequin_curves(motion))
    if len(people) > 1:
        names = [[f"Person{n}:{name}" for name in each] for n, each in enumerate(names, 1)]
    objects = Objects()
    used = {paint for mesh in models[0].meshes for paint in np.unique(mesh.paint).tolist()}
    materials = add_materials(objects, models[0].materials, used)
    keyable = [add_model(objects, *each, materials) for each in zip(models, names, strict=True)]
    ends = {clip.name: _add_clip(objects, clip, excerpt.rate, keyable) for clip in clips}
    binary.write_records(_file(objects, excerpt.rate, ends), path)


def _names(character: Character) -> list[str]:
    """Importers bind by name, so every node needs one of its own."""
    humanoid = character.humanoid
    ours = dict(zip(humanoid.nodes[humanoid.match][::-1], FINGERED.names[::-1], strict=True))
    names, seen = [], Counter[str]()
    for node, given in enumerate(character.model.nodes.names):
        seen[name := given or ours.get(node, "Node")] += 1
        names.append(name if seen[name] == 1 else f"{name}_{node}")
    return names


def _add_clip(objects: Objects, clip: Animation, rate: float, people: list[Keyable]) -> Long:
    """Returns the time of its last frame."""
    ticks = np.rint(np.arange(clip.count) * (_TICKS / rate)).astype(np.int64)
    times, end = binary.encode(ticks), Long(ticks[-1])
    stack, record = objects.add("AnimationStack", clip.name, "AnimStack")
    span = {
        "LocalStart": Long(0),
        "LocalStop": end,
        "ReferenceStart": Long(0),
        "ReferenceStop": end,
    }
    record.add_properties(*((name, "KTime", "Time", "", time) for name, time in span.items()))
    layer, _ = objects.add("AnimationLayer", clip.name, "AnimLayer")
    objects.connect(layer, stack)

    def animate(target: Long, name: str, attribute: str, columns: dict[str, np.ndarray]) -> None:
        node, record = objects.add("AnimationCurveNode", name, "AnimCurveNode")
        record.add_properties(
            *((f"d|{c}", "Number", "", "A", float(v[0])) for c, v in columns.items())
        )
        objects.connect(node, layer)
        objects.connect(node, target, attribute)
        for channel, values in columns.items():
            objects.connect(_add_curve(objects, times, values), node, f"d|{channel}")

    for person, curves in zip(people, clip.people, strict=True):
        for node, places in curves.translations.items():
            axes = dict(zip("XYZ", CENTIMETRES * places.T, strict=True))
            animate(person.nodes[node], "T", "Lcl Translation", axes)
        for node, turns in curves.rotations.items():
            angles = np.degrees(without_jumps(euler_angles(to_matrices(unit(turns.astype(float))))))
            animate(
                person.nodes[node], "R", "Lcl Rotation", dict(zip("XYZ", angles.T, strict=True))
            )
        for (node, number), channel in person.morphs.items():
            if node in curves.morphs:
                percent = {"DeformPercent": 100 * curves.morphs[node][:, number]}
                animate(channel, "DeformPercent", "DeformPercent", percent)
    return end


def _add_curve(objects: Objects, times: Encoded, values: np.ndarray) -> Long:
    key, record = objects.add("AnimationCurve", "", "AnimCurve")
    record.add_all(
        Default=float(values[0]),
        KeyVer=4008,
        KeyTime=times,
        KeyValueFloat=values.astype(np.float32),
        KeyAttrFlags=np.array([_LINEAR], np.int32),
        KeyAttrDataFloat=np.zeros(4, np.float32),
        KeyAttrRefCount=np.array([len(values)], np.int32),
    )
    return key


def _file(objects: Objects, rate: float, ends: dict[str, Long]) -> Record:
    root, first = Record(""), next(iter(ends))
    header = root.add("FBXHeaderExtension")
    header.add_all(FBXHeaderVersion=1003, FBXVersion=binary.VERSION, EncryptionType=0)
    stamp = header.add("CreationTimeStamp").add_all(Version=1000, Year=1970, Month=1, Day=1)
    stamp.add_all(Hour=10, Minute=0, Second=0, Millisecond=0)
    header.add("Creator", AUTHOR)
    root.add_all(FileId=binary.FILE_ID, CreationTime=binary.CREATION_TIME, Creator=AUTHOR)
    modes = [*_TIME_MODES.items(), *_NTSC_MODES.items()]
    mode = next((mode for usual, mode in modes if abs(usual - rate) < 1e-3), _CUSTOM_RATE)
    axes = {"UpAxis": 1, "FrontAxis": 2, "CoordAxis": 0, "OriginalUpAxis": 1}
    axes |= {f"{axis}Sign": 1 for axis in axes}
    root.add("GlobalSettings").add_all(Version=1000).add_properties(
        *((name, "int", "Integer", "", value) for name, value in axes.items()),
        ("UnitScaleFactor", "double", "Number", "", 1.0),
        ("OriginalUnitScaleFactor", "double", "Number", "", 1.0),
        ("TimeMode", "enum", "", "", mode),
        ("TimeSpanStart", "KTime", "Time", "", Long(0)),
        ("TimeSpanStop", "KTime", "Time", "", ends[first]),
        ("CustomFrameRate", "double", "Number", "", float(rate)),
    )
    document = root.add("Documents").add_all(Count=1).add("Document", Long(1), "Scene", "Scene")
    document.add_properties(("ActiveAnimStackName", "KString", "", "", first))
    document.add("RootNode", Long(0))
    root.add("References")
    counts = Counter(["GlobalSettings", *(record.name for record in objects.listed.children)])
    definitions = root.add("Definitions").add_all(Version=100, Count=counts.total())
    for kind, count in counts.items():
        definitions.add("ObjectType", kind).add("Count", count)
    root.children += [objects.listed, objects.connections]
    takes = root.add("Takes").add_all(Current=first)
    for name, end in ends.items():
        take = takes.add("Take", name).add_all(FileName=f"{name}.tak")
        take.add("LocalTime", Long(0), end)
        take.add("ReferenceTime", Long(0), end)
    return root
