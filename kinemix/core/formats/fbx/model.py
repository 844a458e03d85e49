"""A skinned model as FBX objects, in centimetres."""

from dataclasses import dataclass

import numpy as np

from kinemix.core.body.euler import to_euler
from kinemix.core.body.skinned import Material, Mesh, SkinnedModel
from kinemix.core.formats.fbx.binary import Long, Objects, Record

CENTIMETRES = 100.0
_GAMMA = 2.2  # FBX colours are as displayed, and ours are linear
_SCENE = Long(0)
_LAST_CORNER = np.array([0, 0, -1], np.int32)  # a polygon ends at an index with its bits flipped
_INHERIT_SCALE = 1  # as glTF does: a child's matrix follows its parent's whole matrix


@dataclass(frozen=True)
class Keyable:
    """The objects of a model that an animation can drive."""

    nodes: dict[int, Long]
    morphs: dict[tuple[int, int], Long]  # by the mesh's node and the morph's number


def euler_angles(rotations: np.ndarray) -> np.ndarray:
    """Radians [..., 3] about X, Y and Z, in FBX's default order, which turns about X first."""
    return to_euler(rotations, "ZYX")[..., ::-1]


def add_materials(objects: Objects, materials: list[Material], used: set[int]) -> dict[int, Long]:
    keys: dict[int, Long] = {}
    textures: dict[bytes, Long] = {}
    for index in sorted(used):
        material = materials[index]
        keys[index], record = objects.add("Material", material.name, "Material")
        colour = (material.colour[:3] ** (1 / _GAMMA)).tolist()
        record.add_all(Version=102, ShadingModel="lambert", MultiLayer=0).add_properties(
            ("DiffuseColor", "Color", "", "A", *colour), ("DiffuseFactor", "Number", "", "A", 1.0)
        )
        if material.image:
            if material.image not in textures:
                textures[material.image] = _add_texture(objects, material.image, len(textures))
            objects.connect(textures[material.image], keys[index], "DiffuseColor")
    return keys


def _add_texture(objects: Objects, image: bytes, number: int) -> Long:
    name = f"texture{number}" + (".png" if image.startswith(b"\x89PNG") else ".jpg")
    video, record = objects.add("Video", name, "Video", "Clip")
    record.add_all(Type="Clip", UseMipMap=0, Filename=name, RelativeFilename=name, Content=image)
    texture, record = objects.add("Texture", name, "Texture")
    record.add_all(Type="TextureVideoClip", Version=202, TextureName=f"{name}\0\1Texture")
    record.add_all(Media=f"{name}\0\1Video", FileName=name, RelativeFilename=name)
    objects.connect(video, texture)
    return texture


def add_model(
    objects: Objects, model: SkinnedModel, names: list[str], materials: dict[int, Long]
) -> Keyable:
    """The skeleton with what it hangs from, and the meshes. Each node takes its one of `names`."""
    parents, rest = model.nodes.parents, model.rest.copy()
    rest[:, :3, 3] *= CENTIMETRES
    bones = set(model.bones).union(*(np.unique(m.joints[m.weights > 0]) for m in model.meshes))
    needed = set(bones)
    for node in reversed(model.nodes.order):
        if node in needed:
            needed.add(parents[node])
    keys = {-1: _SCENE}
    for node in filter(needed.__contains__, model.nodes.order):
        if parents[node] in bones:
            bones.add(node)
        local = (
            np.linalg.pinv(rest[parents[node]]) @ rest[node] if parents[node] >= 0 else rest[node]
        )
        kind = "LimbNode" if node in bones else "Null"
        keys[node] = _add_node(objects, names[node], kind, local, model.nodes.scales[node])
        objects.connect(keys[node], keys[parents[node]])
        attribute, record = objects.add("NodeAttribute", names[node], "NodeAttribute", kind)
        record.add("TypeFlags", "Skeleton" if node in bones else "Null")
        objects.connect(attribute, keys[node])
    del keys[-1]

    bound = {key: rest[node] for node, key in keys.items()}
    morphs: dict[tuple[int, int], Long] = {}
    for mesh in filter(lambda mesh: len(mesh.faces), model.meshes):
        name = names[mesh.node] + "Mesh" * (mesh.node in keys)
        holder = _add_node(objects, name, "Mesh", np.eye(4), np.ones(3))
        objects.connect(holder, _SCENE)
        bound[holder] = np.eye(4)
        geometry = _add_geometry(objects, mesh, name)
        objects.connect(geometry, holder)
        for paint in np.unique(mesh.paint).tolist():
            objects.connect(materials[paint], holder)
        # Importers take a bone's rest pose from its cluster, so the first mesh has one for each.
        linked = bones if len(bound) == len(keys) + 1 else np.unique(mesh.joints[mesh.weights > 0])
        _add_skin(objects, mesh, geometry, {n: keys[n] for n in sorted(linked)}, rest, names)
        morphs |= _add_morphs(objects, mesh, geometry, name)
    _, pose = objects.add("Pose", "BindPose", "Pose", "BindPose")
    pose.add_all(Type="BindPose", Version=100, NbPoseNodes=len(bound))
    for key, matrix in bound.items():
        pose.add("PoseNode").add_all(Node=key, Matrix=matrix.T)
    return Keyable(keys, morphs)


def _add_node(objects: Objects, name: str, kind: str, local: np.ndarray, scale: np.ndarray) -> Long:
    angles = np.degrees(euler_angles(local[:3, :3] / np.where(scale, scale, 1)))
    key, record = objects.add("Model", name, "Model", kind)
    record.add_all(Version=232).add_properties(
        ("InheritType", "enum", "", "", _INHERIT_SCALE),
        ("DefaultAttributeIndex", "int", "Integer", "", 0),
        ("Lcl Translation", "Lcl Translation", "", "A", *local[:3, 3].tolist()),
        ("Lcl Rotation", "Lcl Rotation", "", "A", *angles.tolist()),
        ("Lcl Scaling", "Lcl Scaling", "", "A", *scale.tolist()),
    )
    record.add_all(Shading=True, Culling="CullingOff")
    return key


def _add_geometry(objects: Objects, mesh: Mesh, name: str) -> Long:
    key, record = objects.add("Geometry", name, "Geometry", "Mesh")
    corners = mesh.faces.astype(np.int32)
    record.add_all(GeometryVersion=124, Vertices=mesh.vertices * CENTIMETRES)
    record.add("PolygonVertexIndex", corners ^ _LAST_CORNER)
    slots = np.unique(mesh.paint, return_inverse=True)[1].astype(np.int32)
    _element(record, "Normal", "ByPolygonVertex", "Direct").add("Normals", mesh.normals[corners])
    uv = _element(record, "UV", "ByPolygonVertex", "IndexToDirect")
    uv.add_all(UV=mesh.uv * [1.0, -1] + [0, 1], UVIndex=corners)
    _element(record, "Material", "ByPolygon", "IndexToDirect").add("Materials", slots)
    layer = record.add("Layer", 0).add_all(Version=100)
    for kind in ("Normal", "UV", "Material"):
        layer.add("LayerElement").add_all(Type="LayerElement" + kind, TypedIndex=0)
    return key


def _element(geometry: Record, kind: str, mapping: str, reference: str) -> Record:
    element = geometry.add("LayerElement" + kind, 0).add_all(Version=101, Name=kind)
    return element.add_all(MappingInformationType=mapping, ReferenceInformationType=reference)


def _add_skin(
    objects: Objects,
    mesh: Mesh,
    geometry: Long,
    bones: dict[int, Long],
    rest: np.ndarray,
    names: list[str],
) -> None:
    skin, record = objects.add("Deformer", "Skin", "Deformer", "Skin")
    record.add_all(Version=101, Link_DeformAcuracy=50.0)
    objects.connect(skin, geometry)
    vertices, slots = np.nonzero(mesh.weights)
    # By node and then by vertex, with the slots that name the same node added up.
    pairs = mesh.joints[vertices, slots].astype(np.int64) * len(mesh.vertices) + vertices
    pairs, inverse = np.unique(pairs, return_inverse=True)
    weights = np.bincount(inverse, mesh.weights[vertices, slots])
    nodes, vertices = np.divmod(pairs, len(mesh.vertices))
    for node, bone in bones.items():
        own = slice(*np.searchsorted(nodes, [node, node + 1]))
        cluster, record = objects.add("Deformer", names[node], "SubDeformer", "Cluster")
        record.add_all(Version=100).add("UserData", "", "")
        if len(weights[own]):
            record.add_all(Indexes=vertices[own].astype(np.int32), Weights=weights[own])
        record.add_all(Transform=np.linalg.pinv(rest[node]).T, TransformLink=rest[node].T)
        objects.connect(cluster, skin)
        objects.connect(bone, cluster)


def _add_morphs(
    objects: Objects, mesh: Mesh, geometry: Long, name: str
) -> dict[tuple[int, int], Long]:
    morphs = {number: morph for number, morph in enumerate(mesh.morphs) if len(morph.rows)}
    if not morphs:
        return {}
    deformer, record = objects.add("Deformer", name, "Deformer", "BlendShape")
    record.add("Version", 100)
    objects.connect(deformer, geometry)
    channels = {}
    for number, morph in morphs.items():
        channel, record = objects.add("Deformer", morph.name, "SubDeformer", "BlendShapeChannel")
        percent = 100.0 * morph.default
        record.add_all(Version=100).add_properties(("DeformPercent", "Number", "", "A", percent))
        record.add_all(DeformPercent=percent, FullWeights=np.array([100.0]))
        shape, record = objects.add("Geometry", morph.name, "Geometry", "Shape")
        shifts = morph.shifts.astype(float) * CENTIMETRES
        record.add_all(Version=100, Indexes=morph.rows.astype(np.int32))
        record.add_all(Vertices=shifts, Normals=0 * shifts)
        objects.connect(channel, deformer)
        objects.connect(shape, channel)
        channels[mesh.node, number] = channel
    return channels
