import json
import struct

import numpy as np
import pytest

from kinemix import KinemixError, export
from kinemix.core.formats.export import FORMATS
from tests.footage import write_video
from tests.tracks import make_track


def character(path):
    text = json.dumps({"asset": {"version": "2.0", "generator": "Blender"}}).encode()
    path.write_bytes(struct.pack("<4sIII4s", b"glTF", 2, 20 + len(text), len(text), b"JSON") + text)


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("footage.mp4", lambda path: write_video(path, [np.zeros((48, 64, 3), np.uint8)] * 3)),
        ("unfinished.MP4", lambda path: path.write_text("ftyp")),
        ("hero.glb", character),
        ("model.npz", lambda path: np.savez(path, version=1)),
        ("mocap.bvh", lambda path: path.write_text("HIERARCHY\nROOT Hips\n{\n\tOFFSET 0 0 0\n")),
    ],
)
def test_only_force_replaces_what_kinemix_did_not_export(tmp_path, name, make):
    make(path := tmp_path / name)
    before = path.read_bytes()
    with pytest.raises(KinemixError, match="force=True"):
        export(make_track(2), path)
    assert path.read_bytes() == before
    export(make_track(2), path, force=True)
    assert path.read_bytes() != before


@pytest.mark.parametrize("extension", sorted(FORMATS.keys() - {".vrm"}))
def test_empty_files_and_our_own_are_replaced(tmp_path, extension):
    (path := tmp_path / f"take{extension}").touch()
    export(make_track(2), path)
    before = path.read_bytes()
    export(make_track(3), path)
    assert path.read_bytes() != before
