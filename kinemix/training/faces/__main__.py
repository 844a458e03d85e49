"""Rebuild the face model: python -m kinemix.training.faces ANNY_DATA BACKGROUNDS face.npz"""

from argparse import ArgumentParser
from pathlib import Path

import numpy as np

from kinemix.core.cues.face.mesh import FaceMesh
from kinemix.core.cues.landmarks.networks import FACE, find_networks
from kinemix.core.progress import Progress
from kinemix.training.faces.examples import draw_examples
from kinemix.training.faces.fitting import fit_face_model
from kinemix.training.faces.makehuman import Human
from kinemix.training.synthesis.backgrounds import read_backgrounds

PEOPLE = 240

if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    for name in ("anny", "backgrounds", "output"):
        parser.add_argument(name, type=Path)
    options, rng = parser.parse_args(), np.random.default_rng(0)
    mesh = FaceMesh(find_networks(None, Progress(), [FACE]))
    photos = read_backgrounds(options.backgrounds)[0]
    examples = draw_examples(Human.read(options.anny), mesh, photos, PEOPLE, rng)
    fit_face_model(examples, rng).save(options.output)
