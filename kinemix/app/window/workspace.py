"""The page for a live source or a replay."""

from typing import TYPE_CHECKING

from PyQt5.QtCore import Qt
from PyQt5.QtWidgets import QFrame, QSplitter, QWidget

from kinemix.app.studio.edit_names import spoken
from kinemix.app.studio.moment import Moment
from kinemix.app.studio.orbit import NAMED_VIEWS
from kinemix.app.studio.studio import Studio
from kinemix.app.window.commands import PICTURE_LAYERS, SCENE_LAYERS, Commands
from kinemix.app.window.controls import (
    STRETCH,
    Item,
    column,
    holding,
    label,
    row,
    styled,
    tool,
    yielding,
)
from kinemix.app.window.dialogs import Dialogs
from kinemix.app.window.hypothesis_cards import HypothesisCards
from kinemix.app.window.picture_grid import PictureGrid
from kinemix.app.window.scene_view import SceneView
from kinemix.app.window.sidebar import Sidebar
from kinemix.app.window.take_list import TakeList
from kinemix.app.window.transport import RecordBar, ReplayBar

if TYPE_CHECKING:
    from kinemix.app.window.angle_plot import AnglePlot


class Workspace(QWidget):
    def __init__(self, studio: Studio, commands: Commands, dialogs: Dialogs) -> None:
        super().__init__()
        self._studio = studio
        self.pictures, self.scene = PictureGrid(studio), SceneView(studio)
        self.picture = self.pictures.views[0]
        self.cards = HypothesisCards(studio, self.scene)
        self.record_bar, self.replay_bar = RecordBar(studio, commands), ReplayBar(studio, commands)
        self.sidebar = Sidebar(studio, TakeList(studio, dialogs))
        self.plot: AnglePlot | None = None
        self.reading = label(role="muted")
        self._plotted: tuple[Moment | None, str] = None, ""
        self._hint = yielding(label(role="muted"))
        self._hint.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self._plot_title, self._cards_title = label(role="section"), label(role="section")
        self._plot_card = holding(column(margins=(6, 3)), styled(QFrame(), "card"))
        heading = _heading(self._plot_title, STRETCH, self.reading)
        self._plot_area = holding(column(4, heading, self._plot_card, gap=4))

        def chips(names: list[str]) -> list[Item]:
            return [tool(commands[name], "chip") for name in names]

        left = column(
            _heading(label("PICTURE", "section"), STRETCH, *chips([*PICTURE_LAYERS])),
            self.pictures,
            4,
            _heading(self._cards_title, self._hint),
            self.cards,
            gap=4,
        )
        left.setStretchFactor(self.pictures, 1)
        tools = *chips([*NAMED_VIEWS]), STRETCH, 12, *chips([*SCENE_LAYERS])
        right = column(
            _heading(label("3D", "section"), 4, *tools), self.scene, self._plot_area, gap=4
        )
        right.setStretchFactor(self.scene, 1)
        panes = QSplitter()
        panes.setChildrenCollapsible(False)
        panes.setHandleWidth(12)
        for pane in (left, right):
            panes.addWidget(holding(pane))
        panes.setSizes([10_000, 10_000])
        middle = column(panes, self.record_bar, self.replay_bar, gap=10)
        middle.setStretch(0, 1)
        self.setLayout(row(middle, self.sidebar, gap=12))
        self.setFocusProxy(self.scene)

    def show_moments(self) -> None:
        """What changes with every frame."""
        picture, scene = self._studio.moments
        self.pictures.show_moments(picture, self._studio.further_moments)
        self.scene.show_moment(scene)
        if self._studio.replay:
            self.replay_bar.timeline.show_replay(self._studio.replay)

    def refresh(self) -> None:
        """Everything else."""
        replay = self._studio.replay
        self.record_bar.setVisible(not replay)
        self.replay_bar.setVisible(bool(replay))
        if replay:
            self.replay_bar.refresh(replay)
        else:
            self.record_bar.refresh()
        self.sidebar.setVisible(self._studio.preferences.sidebar)
        self.sidebar.refresh()
        for strip in (self.cards, self._plot_card):
            strip.setFixedHeight(min(max(self.height() // 5, 110), 190))
        self.cards.refresh()
        limb, choosing = self.cards.limb, self.cards.can_choose and self.cards.count > 1
        self._cards_title.setText(spoken(limb).upper() if limb else "HYPOTHESES")
        self._hint.setText("Click the right one" * choosing + "   Esc closes" * bool(limb))
        several = self.sidebar.people.isVisibleTo(self.sidebar)
        self.picture.setToolTip("Click a person to select them" if several else "")
        self._refresh_plot()

    def _refresh_plot(self) -> None:
        name, moment = self.sidebar.angle.currentData(), self.scene.moment
        source = self._studio.replay or self._studio.live
        self._plot_area.setVisible(bool(name))
        if name and source and (moment is not self._plotted[0] or name != self._plotted[1]):
            if self.plot is None:
                from kinemix.app.window.angle_plot import AnglePlot  # pyqtgraph is slow to import

                self.plot = AnglePlot()
                self._plot_card.layout().addWidget(self.plot)
            self._plotted = moment, name
            now = moment.time if moment and self._studio.replay else 0.0
            self._plot_title.setText(self.sidebar.angle.currentText().upper())
            self.reading.setText(self.plot.show_angle(name, source.history(), now))


def _heading(*items: Item) -> Item:
    return row(*items, gap=1, margins=(4, 0))
