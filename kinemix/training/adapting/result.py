"""What adapting gives."""

from dataclasses import dataclass

from kinemix.core.cues.model import PoseModel


@dataclass(frozen=True)
class Adaptation:
    """An adapted model, and a joint error in metres on data that it was not adapted to."""

    model: PoseModel
    before: float
    after: float

    def summary(self, measure: str) -> str:
        text = f"{measure}: {self.before * 1000:.0f} mm before, {self.after * 1000:.0f} mm after."
        return text if self.after < self.before else f"{text} Adapting did not help."
