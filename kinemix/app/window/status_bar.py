"""The progress of slow work, and how fast tracking runs."""

from PyQt5.QtWidgets import QProgressBar, QStatusBar

from kinemix.app.studio.studio import Studio
from kinemix.app.window.controls import button, holding, label, row, yielding


class StatusBar(QStatusBar):
    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self._studio, self.activity, self.speed = studio, label(role="muted"), label(role="muted")
        self.progress = QProgressBar()
        self.progress.setTextVisible(False)
        self.progress.setFixedWidth(160)
        self.cancel = button("Cancel", self._cancel, "flat", tip="What is tracked so far is kept")
        self.speed.setToolTip("The frame rate, and the time that each stage takes per frame")
        parts = self.progress, self.activity, self.cancel, yielding(label()), self.speed
        self.addPermanentWidget(yielding(holding(row(*parts, gap=10, margins=(12, 0)))), 1)
        self.setSizeGripEnabled(False)
        self.setFixedHeight(32)

    def refresh(self, painting_time: float) -> None:
        task = self._studio.tasks.shown
        self.progress.setVisible(task is not None)
        self.cancel.setVisible(task is not None and task.cancellable)
        self.activity.setText(task.text if task else "")
        if task:
            self.progress.setMaximum(0 if task.fraction is None else 1000)
            self.progress.setValue(round(1000 * (task.fraction or 0)))
        self.speed.setText("  ·  ".join(self._speed(painting_time)))

    def _speed(self, painting_time: float) -> list[str]:
        live = self._studio.live
        if not live or self._studio.replay:
            return []
        rate, stages = live.speed()
        stages["drawing"] = painting_time
        times = [f"{stage} {1000 * seconds:.1f} ms" for stage, seconds in stages.items()]
        return [f"{rate:.0f} fps", *times] if rate else []

    def _cancel(self) -> None:
        if task := self._studio.tasks.shown:
            task.cancel.set()
