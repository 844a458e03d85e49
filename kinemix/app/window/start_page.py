"""The start screen: a camera, a file or the demo, and what was open before."""

from functools import partial

from PyQt5.QtCore import Qt
from PyQt5.QtGui import QIcon
from PyQt5.QtWidgets import QFrame, QLabel, QLineEdit, QScrollArea, QWidget

from kinemix import is_live
from kinemix.app.studio.studio import Studio
from kinemix.app.window.commands import source_name
from kinemix.app.window.controls import (
    STRETCH,
    Item,
    button,
    column,
    holding,
    label,
    refill,
    row,
    styled,
    yielding,
)
from kinemix.app.window.dialogs import Dialogs
from kinemix.app.window.take_list import TakeList
from kinemix.toolkit import ASSETS


class StartPage(QScrollArea):
    def __init__(self, studio: Studio, dialogs: Dialogs) -> None:
        super().__init__()
        self._studio = studio
        self._shown: object = None
        self._cameras, self._recent = column(gap=6), column(gap=0)
        self.takes = TakeList(studio, dialogs)
        self.url = QLineEdit()
        self.url.setPlaceholderText("Or a stream URL")
        self.url.setToolTip("An http:// or rtsp:// address, such as a phone's camera app gives")
        self.url.setMinimumHeight(31)
        self.url.returnPressed.connect(self._connect)
        stream = row(self.url, button("Connect", self._connect), gap=6)

        hint = label("Or drop a video, a track or a character", "muted", wrap=True)
        hint.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.drop_zone = holding(column(hint, margins=(12, 12)), styled(QFrame(), "drop"))
        self.drop_zone.setMinimumHeight(84)
        opener = button("Open video…", dialogs.open, "primary", "film")
        demo = button("Start the demo", studio.open_demo, "primary", "figure")
        about_demo = (
            "kinemix draws a figure, then tracks it from the picture alone. "
            "It needs no camera and no network."
        )
        cards = row(
            _card("Go live", "Record takes, or drive an avatar.", self._cameras, STRETCH, stream),
            _card("Track a video", "Review it and export the motion.", opener, self.drop_zone),
            _card(
                "Try the demo",
                "See it work, right now.",
                demo,
                label(about_demo, "muted", True),
                STRETCH,
            ),
            gap=16,
        )
        logo = QLabel()
        logo.setPixmap(QIcon(str(ASSETS / "icon.svg")).pixmap(76, 76))
        words = label("kinemix", "hero"), label("Motion capture from one ordinary camera", "lead")
        self._recent_part = yielding(holding(column(_title("Recent"), self._recent, STRETCH)))
        self._takes_part = yielding(holding(column(_title("Takes"), self.takes, STRETCH)))
        lists = row(self._recent_part, self._takes_part, gap=16)
        page = holding(
            column(row(logo, column(*words, gap=0), STRETCH, gap=18), cards, lists, gap=26)
        )
        page.setMaximumWidth(1000)
        across = row(STRETCH, page, STRETCH, margins=(12, 12))
        across.setStretch(1, 100)
        self.setWidget(holding(column(STRETCH, across, STRETCH)))
        self.setWidgetResizable(True)

    def refresh(self) -> None:
        studio, recent = self._studio, self._studio.preferences.recent
        self.takes.refresh()
        self._takes_part.setVisible(bool(studio.library.takes))
        self._recent_part.setVisible(bool(recent))
        if (studio.cameras, recent) == self._shown:
            return
        self._shown = studio.cameras, recent
        cameras: list[QWidget] = [
            button(self._short(name), partial(studio.open, str(number)), "primary", "camera", name)
            for number, name in studio.cameras.items()
        ]
        none = "No camera was found. Plug one in, and it will appear here."
        refill(self._cameras, cameras or [label(none, "muted", wrap=True)])
        refill(self._recent, [self._entry(source) for source in recent])

    def _short(self, name: str) -> str:
        return self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideRight, 190)

    def _entry(self, source: str) -> QWidget:
        glyph = "stream" if is_live(source) else "figure" if source.endswith(".npz") else "film"
        return button(source_name(source), partial(self._studio.open, source), "row", glyph, source)

    def _connect(self) -> None:
        url = self.url.text().strip()
        if is_live(url):
            self._studio.open(url)
        else:
            self._studio.complain("A stream's URL starts with http://, rtsp:// or the like.")


def _title(text: str) -> Item:
    return row(label(text.upper(), "section"), margins=(10, 0))


def _card(title: str, purpose: str, *items: Item) -> QWidget:
    heading = column(label(title, "title"), label(purpose, "muted", wrap=True), gap=3)
    layout = column(heading, 2, *items, gap=12, margins=(20, 20))
    return yielding(holding(layout, styled(QFrame(), "card")))
