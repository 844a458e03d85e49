"""The recipe of the HOG cue."""

from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression, Ridge

from kinemix.core.descriptors.crop import window_around, window_change
from kinemix.core.descriptors.hog import Reader, parse_name
from kinemix.core.errors import KinemixError
from kinemix.models.clutter import CCA, RCA, ClutterSuppressor
from kinemix.training.mocap.bank import Bank
from kinemix.training.recipes.base import Recipe, Schedule
from kinemix.training.recipes.hog.codebooks import learn_codebooks
from kinemix.training.recipes.hog.crops import draw_crops
from kinemix.training.recipes.hog.parts import learn_parts
from kinemix.training.synthesis.backgrounds import read_backgrounds

SUPPRESSORS: dict[str, type[ClutterSuppressor]] = {"rca": RCA, "cca": CCA}
VIEWS = 3  # backgrounds behind each person, for RCA and CCA


class HogRecipe(Recipe):
    """`descriptor` may name its clutter suppression, as in `hmax+rca`."""

    cue = "hog"
    schedule = Schedule(
        width=256, blocks=2, features=128, rounds=4, examples=25_000, kept=4, steps=800, batch=256
    )
    part_steps = 11_600  # gradient steps that go into the part filters
    calibration = 10_000  # crops for the read-out, and people for RCA and CCA

    def __init__(self, descriptor: str = "parts", backgrounds: Path | None = None) -> None:
        self.descriptor = descriptor
        self._kind, self._clutter = parse_name(self.descriptor)
        if backgrounds is None:
            raise KinemixError(
                "Training the hog cue needs a folder of backgrounds (--backgrounds)."
            )
        self.photos = read_backgrounds(backgrounds)[0]

    def prepare(self, bank: Bank, rng: np.random.Generator) -> dict[str, np.ndarray]:
        arrays = self.learn_descriptor(bank, rng)
        reader = Reader(self.descriptor, arrays)
        arrays["gauge"] = self._fit_read_out(reader, bank, rng)
        if self._clutter:
            batches = draw_crops(bank, self.photos, self.calibration, rng, views=VIEWS)
            chunklets = [[reader.describe(v) for v in views] for c in batches for views in c.images]
            model = SUPPRESSORS[self._clutter]().fit(np.array(chunklets))
            rows = model.components_.T, model.transform(0 * model.mean_)
            arrays["projection"] = np.vstack(rows, dtype=np.float32)
        return arrays

    def learn_descriptor(self, bank: Bank, rng: np.random.Generator) -> dict[str, np.ndarray]:
        """The codebooks or part filters alone."""
        if self._kind == "parts":
            return learn_parts(bank, self.photos, self.part_steps, rng)
        crops = [crops.images[:, 0] for crops in draw_crops(bank, self.photos, 256, rng)]
        return learn_codebooks(self._kind, np.concatenate(crops), rng)

    def draw(
        self, bank: Bank, count: int, rng: np.random.Generator, arrays: dict[str, np.ndarray]
    ) -> tuple[np.ndarray, np.ndarray]:
        reader, descriptors, states = Reader(self.descriptor, arrays), [], []
        for crops in draw_crops(bank, self.photos, count, rng):
            descriptors.append(
                reader.suppress(np.array([*map(reader.describe, crops.images[:, 0])]))
            )
            states.append(crops.shots.states(crops.windows))
        return np.concatenate(descriptors), np.concatenate(states)

    def _fit_read_out(self, reader: Reader, bank: Bank, rng: np.random.Generator) -> np.ndarray:
        """The affine map [D + 1, 4 + 2J] from a descriptor to the rest of its `Reading`."""
        columns = [
            ([*map(reader.describe, crops.images[:, 0])], crops.joints, crops.present)
            for crops in draw_crops(bank, self.photos, self.calibration, rng, 0.6, absent=0.4)
        ]
        descriptors, joints, present = (np.concatenate(c) for c in zip(*columns, strict=True))
        change = window_change(np.array([0.0, 0.0, 1.0]), window_around(joints))
        targets = np.hstack([change, joints.reshape(len(joints), -1)])
        classifier = LogisticRegression(C=0.05, max_iter=300).fit(descriptors, present)
        regression = Ridge(10).fit(descriptors[present], targets[present])
        tables = [
            np.vstack([model.coef_.T, model.intercept_]) for model in (classifier, regression)
        ]
        return np.hstack(tables, dtype=np.float32)
