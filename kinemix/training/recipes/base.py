"""What a cue supplies in order to be trained."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from kinemix.core.cues.model import PoseModel
from kinemix.core.errors import KinemixError
from kinemix.training.mocap.bank import Bank


@dataclass(frozen=True)
class Schedule:
    """The size of the learned basis and the work that goes into it."""

    width: int = 512
    blocks: int = 2  # residual blocks of two layers
    features: int = 256
    rounds: int = 20  # each draws fresh examples, and ends with a checkpoint
    examples: int = 100_000  # drawn per round
    kept: int = 4  # rounds whose examples stay in the pool
    steps: int = 1000  # gradient steps per round
    batch: int = 512
    pace: float = 1.0  # the share of the usual learning rate
    by_heading: bool = True  # start each expert on a range of headings, to tell front from back


class Recipe(ABC):
    """Makes examples for one cue and descriptor, with the code that tracking uses."""

    cue: str
    descriptor: str
    schedule: Schedule

    def check_model(self, model: PoseModel) -> None:
        """Refuse a model that does not read this recipe's examples."""
        if (self.cue, self.descriptor) != (model.cue, model.descriptor):
            raise KinemixError(
                f"The model reads the {model.cue} cue's {model.descriptor} descriptor, "
                f"not the {self.cue} cue's {self.descriptor}."
            )

    def prepare(self, bank: Bank, rng: np.random.Generator) -> dict[str, np.ndarray]:
        """Learn the descriptor's own arrays, such as a codebook. They go into the model file."""
        return {}

    def measure_faults(self, bank: Bank, rng: np.random.Generator) -> dict[str, np.ndarray]:
        """Arrays that `draw` needs in order to err as the cue does. They go into the file too."""
        return {}

    @abstractmethod
    def draw(
        self, bank: Bank, count: int, rng: np.random.Generator, arrays: dict[str, np.ndarray]
    ) -> tuple[np.ndarray, np.ndarray]:
        """Descriptors [count, D] and their states [count, SIZE], given `prepare`'s arrays."""
