"""The line above the workspace: what is on screen, and the way to export it."""

from PyQt5.QtWidgets import QWidget

from kinemix.app.studio.preferences import CHOICES
from kinemix.app.studio.studio import Studio
from kinemix.app.window.commands import Commands
from kinemix.app.window.controls import column, holding, label, row, tool, yielding


class Header(QWidget):
    def __init__(self, studio: Studio, commands: Commands) -> None:
        super().__init__()
        self._studio = studio
        self.title, self.facts = yielding(label(role="title")), yielding(label(role="muted"))
        self._back = tool(commands["live"], "plain")
        titles = yielding(holding(column(self.title, self.facts, gap=0)))
        exports = tool(commands["export_as"], "plain"), tool(commands["export"], "primary")
        home, sidebar = tool(commands["home"]), tool(commands["sidebar"])
        self.setLayout(row(home, titles, self._back, *exports, sidebar))

    def refresh(self) -> None:
        studio, title, cue = self._studio, "", ""
        if studio.replay:
            title, version = studio.replay.take.name, studio.replay.take.version
            cue = version.track.evidence.cue if version else ""
        elif studio.live:
            title = studio.live.feed.name if studio.live.feed else "Connecting…"
            cue = studio.live.cue
        facts = ["Replay" if studio.replay else "Live"]
        if (task := studio.replay and studio.replay.take.task) and task.fraction is not None:
            facts = [f"{task.text} {task.fraction:.0%}"]
        if picture := studio.moments[0]:
            facts.append(f"{picture.camera.width} by {picture.camera.height}")
        if cue:
            facts.append(f"{CHOICES['cue'].get(cue, cue)} cue")
        if studio.live and studio.avatar.sender:
            facts.append("Sending VMC")
        self.title.setText(title)
        self.facts.setText(" · ".join(facts))
        self._back.setVisible(self._back.isEnabled())
        self.setVisible(bool(title))
