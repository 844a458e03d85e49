"""The controls under the views: recording when live, and playback in a replay."""

from PyQt5.QtCore import Qt
from PyQt5.QtWidgets import QFrame, QLabel, QWidget

from kinemix.app.studio.playhead import SPEEDS
from kinemix.app.studio.replay import Replay
from kinemix.app.studio.studio import Studio
from kinemix.app.window import theme
from kinemix.app.window.commands import Commands
from kinemix.app.window.controls import (
    STRETCH,
    Picker,
    choice,
    clock,
    column,
    label,
    row,
    styled,
    switch,
    tool,
    yielding,
)
from kinemix.app.window.timeline import Timeline
from kinemix.app.window.timeline_rows import timeline_rows


class RecordBar(QFrame):
    def __init__(self, studio: Studio, commands: Commands) -> None:
        super().__init__()
        self._studio, self._clock = studio, label(role="clock")
        self._clock.setMinimumWidth(90)
        self._countdown = choice(studio.preferences, "countdown", "Time to get into position")
        tip = f"Also save the picture, in {studio.folders.videos}"
        self._keep = switch(studio.preferences, "keep_video", "Keep the video", tip)
        main = tool(commands["record"], "record"), tool(commands["play"]), 4, self._clock
        options = label("Countdown"), self._countdown, 12, self._keep
        styled(self, "card").setLayout(row(*main, STRETCH, *options, margins=(12, 10)))

    def refresh(self) -> None:
        recorder = self._studio.recorder
        elapsed = recorder.elapsed if recorder else 0
        self._clock.setText("Get ready" if elapsed < 0 else clock(elapsed, 1))
        for widget in (self._countdown, self._keep):
            widget.setEnabled(not recorder)
        self._clock.setEnabled(bool(recorder))


class ReplayBar(QWidget):
    def __init__(self, studio: Studio, commands: Commands) -> None:
        super().__init__()
        self.timeline = Timeline(timeline_rows(studio))
        self._clock, self._frame = label(role="clock"), label(role="muted")
        self._clock.setMinimumWidth(72)

        def set_speed(speed: float) -> None:
            if studio.replay:
                studio.replay.playhead.speed = speed

        speeds = {speed: f"{speed:g}\N{MULTIPLICATION SIGN}" for speed in SPEEDS}
        self.speed = Picker(speeds, set_speed, "Playback speed")
        self._legend = yielding(styled(QLabel(), "muted"))
        self._legend.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self._legend.setToolTip("Press N to go to the next place that is worth a look")
        moves = [tool(commands[name]) for name in ("previous", "play", "next")]
        marks = [tool(commands[name]) for name in ("loop", "seamless", "in", "out", "undo", "redo")]
        readout = self._clock, self._frame
        controls = row(*moves, 8, *readout, self._legend, 14, self.speed, 6, *marks, gap=2)
        self.setLayout(column(controls, self.timeline, gap=6))

    def refresh(self, replay: Replay) -> None:
        playhead, colours = replay.playhead, theme.current()
        self._clock.setText(clock(playhead.times[playhead.row]))
        count = len(playhead.times)
        frame = f"frame {playhead.row + 1:\N{FIGURE SPACE}>{len(str(count))}}"
        self._frame.setText(frame if playhead.growing else f"{frame} of {count}")
        self.speed.show_value(playhead.speed)
        keys = [(colours.sure, "■", "confidence"), (colours.doubt, "■", "doubtful")]
        keys += [(colours.muted, "▨", "nobody"), (colours.text, "◆", "your edit")]
        keys = keys[: self._legend.width() // 88]  # as many as fit
        legend = (f'<font color="{ink}">{mark}</font> {text}' for ink, mark, text in keys)
        self._legend.setText(" &nbsp; ".join(legend))
