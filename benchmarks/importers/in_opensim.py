"""Reads take.trc with OpenSim's own reader. See run.py."""

import json
import sys
from pathlib import Path

import numpy as np
import opensim

truth = json.loads(Path("truth.json").read_text())
table = opensim.TimeSeriesTableVec3("take.trc")
order = [table.getColumnIndex(name) for name in truth["markers"]]
flat = table.flatten()  # must outlive its matrix
joints = flat.getMatrix().to_numpy().reshape(table.getNumRows(), -1, 3)[:, order]
time, tracked = table.getIndependentColumn(), np.array(truth["tracked"])
# The file is turned about the vertical, to start facing +X.
found, true = (np.array(j)[tracked] @ [1, 0, 1j] for j in (joints, truth["joints"]))
level = (joints @ [1, 0, 1j]) * np.exp(1j * np.angle(np.vdot(found, true)))
joints = np.stack([level.real, joints[..., 1], level.imag], -1)
measures = {
    "joint error, mm": 1000 * np.linalg.norm(joints - truth["joints"], axis=-1)[tracked].max(),
    "length error, frames": (time[-1] - time[0]) * truth["rate"] + 1 - len(tracked),
    "wrong gaps": int((np.isnan(joints).all((1, 2)) == tracked).sum()),
}
Path(sys.argv[1]).write_text(json.dumps({"OpenSim, TRC": measures}))
