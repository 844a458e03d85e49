"""The window: a header, notices, and the start screen or the workspace."""

from PyQt5.QtCore import QByteArray, QEvent, Qt, QTimer, pyqtSignal
from PyQt5.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PyQt5.QtWidgets import QMainWindow, QStackedWidget

from kinemix import Settings
from kinemix.app.studio.character import CHARACTER_SUFFIXES
from kinemix.app.studio.preferences import Folders
from kinemix.app.studio.studio import Studio
from kinemix.app.window import theme
from kinemix.app.window.banner import Banner
from kinemix.app.window.commands import Commands
from kinemix.app.window.controls import column, holding, restyle
from kinemix.app.window.dialogs import Dialogs
from kinemix.app.window.header import Header
from kinemix.app.window.start_page import StartPage
from kinemix.app.window.status_bar import StatusBar
from kinemix.app.window.workspace import Workspace

# Milliseconds between steps of playback, refreshes of the controls, and searches for cameras.
PLAYBACK, CONTROLS, CAMERAS = 16, 125, 3000
DRAWING_SHARE = 0.15  # of the time, while a take is tracked or written, which drawing holds up


class MainWindow(QMainWindow):
    closed = pyqtSignal()
    _woken = pyqtSignal()

    def __init__(self, folders: Folders, settings: Settings | None = None) -> None:
        super().__init__()
        self._woken.connect(self._advance, Qt.ConnectionType.QueuedConnection)
        self.studio = studio = Studio(folders, self._woken.emit, settings)
        self._may_discard = self._closed = False
        theme.apply(studio.preferences.theme)
        self.dialogs = Dialogs(self, studio)
        self.commands = commands = Commands(self)
        self.start_page = StartPage(studio, self.dialogs)
        self.workspace = Workspace(studio, commands, self.dialogs)
        self.workspace.replay_bar.timeline.scrubbed.connect(self._advance)
        self.pages, self.status = QStackedWidget(), StatusBar(studio)
        self.pages.addWidget(self.start_page)
        self.pages.addWidget(self.workspace)
        self.banner = Banner(lambda: setattr(studio, "notice", None))
        self.offer = Banner(studio.recovery.postpone)

        self.header = Header(studio, commands)
        page = column(self.header, self.offer, self.banner, self.pages, gap=10)
        page.setContentsMargins(14, 4, 14, 0)
        page.setStretchFactor(self.pages, 1)
        self.setCentralWidget(holding(page))
        self.setStatusBar(self.status)
        self.setAcceptDrops(True)
        self.resize(1280, 720)
        geometry = studio.preferences.geometry.encode("ascii", "ignore")
        self.restoreGeometry(QByteArray.fromBase64(geometry))

        self._playback = QTimer(self, interval=PLAYBACK, timeout=self._advance)
        self._playback.setTimerType(Qt.TimerType.PreciseTimer)
        for interval, call in ((CONTROLS, self.refresh), (CAMERAS, self._find_cameras)):
            QTimer(self, interval=interval, timeout=call).start()
        studio.find_cameras()
        self.refresh()

    def refresh(self) -> None:
        """Bring every widget into line with the studio."""
        studio = self.studio
        studio.update()
        busy = bool(studio.live or studio.replay)
        page = self.workspace if busy else self.start_page
        if page is not self.pages.currentWidget():
            self.pages.setCurrentWidget(page)
            page.setFocus()
        self.workspace.show_moments()
        page.refresh()
        self.commands.refresh()
        self.banner.show_notice(studio.notice)
        self.offer.show_notice(studio.recovery.offer)
        views = self.workspace.picture, self.workspace.scene
        self.status.refresh(painting := sum(view.painting_time for view in views))
        if replay := studio.replay:
            replay.playhead.pause = min(painting / DRAWING_SHARE, 0.1) * replay.take.busy
        self.header.refresh()
        title = self.header.title.text()
        self.setWindowTitle(f"{title} - kinemix" if title else "kinemix")
        playing = bool(studio.replay and studio.replay.playhead.playing) and not self.isMinimized()
        if playing != self._playback.isActive():
            self._playback.start() if playing else self._playback.stop()

    def redraw(self) -> None:
        """After a command, which may have changed how the same moment looks."""
        if not self._closed:
            self.refresh()
            self.workspace.picture.update()
            self.workspace.scene.update()

    def set_theme(self, name: str) -> None:
        self.studio.preferences.theme = name
        theme.apply(name)
        if self.workspace.plot:
            self.workspace.plot.apply_theme()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()
            restyle(self.start_page.drop_zone, "active", True)

    def dragLeaveEvent(self, _: QEvent | None = None) -> None:
        restyle(self.start_page.drop_zone, "active", False)

    def dropEvent(self, event: QDropEvent) -> None:
        self.dragLeaveEvent()
        files = [url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile()]
        characters = [file for file in files if file.lower().endswith(CHARACTER_SUFFIXES)]
        sources = [file for file in files if file not in characters]
        for file in sources[:1] + characters[:1]:
            self.studio.open(file)
        if max(len(sources), len(characters)) > 1:
            self.studio.tell("Only the first file was opened. `kinemix track` takes many at once.")

    def closeEvent(self, event: QCloseEvent) -> None:
        if self._closed:
            return
        if self.studio.unsaved and not self._may_discard:
            event.ignore()
            self.dialogs.confirm_discard(self.studio.unsaved, "Discard and quit", self.abandon)
            return
        self._closed = True
        for timer in self.findChildren(QTimer):
            timer.stop()
        self.studio.preferences.geometry = self.saveGeometry().toBase64().data().decode()
        self.hide()  # threads may take a moment to end
        self.studio.close()
        self.closed.emit()

    def abandon(self) -> None:
        """Close, and throw away what is unsaved."""
        self._may_discard = True
        self.close()

    def _advance(self) -> None:
        if self._closed:
            return
        if self.studio.update():
            self.refresh()
        else:
            self.workspace.show_moments()

    def _find_cameras(self) -> None:
        if self.pages.currentWidget() is self.start_page:
            self.studio.find_cameras()
