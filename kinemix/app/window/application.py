"""Setting up the process for the window."""

import gc
import logging
import os
import signal
import sys
from pathlib import Path

from PyQt5.QtCore import QMessageLogContext, Qt, QtMsgType, qInstallMessageHandler
from PyQt5.QtGui import QIcon
from PyQt5.QtWidgets import QApplication

from kinemix import ExportOptions, Settings
from kinemix.app.studio.preferences import Folders
from kinemix.app.studio.tasks import explain
from kinemix.app.window.main_window import MainWindow
from kinemix.toolkit import ASSETS

NO_DISPLAY = (
    "The window cannot open: there is no display, or Qt's system libraries are missing "
    "(see docs/window.md). `kinemix track` needs neither."
)


def forget_opencv_plugins() -> None:
    """If `opencv-python` has replaced the headless build, it points Qt at plugins that crash it."""
    for name in ("QT_QPA_PLATFORM_PLUGIN_PATH", "QT_QPA_FONTDIR"):
        if Path(os.environ.get(name, "")).parent.parent.name == "cv2":
            del os.environ[name]


def create_application() -> QApplication:
    forget_opencv_plugins()
    # A thread that is busy in Python would otherwise hold up each of the window's calls by 5 ms.
    sys.setswitchinterval(0.0005)
    qInstallMessageHandler(_log)
    QApplication.setAttribute(Qt.ApplicationAttribute.AA_EnableHighDpiScaling)
    QApplication.setAttribute(Qt.ApplicationAttribute.AA_UseHighDpiPixmaps)
    # Scales such as 125% are usual on Windows. X servers report odd ones that nobody asked for.
    policies = Qt.HighDpiScaleFactorRoundingPolicy
    rounding = policies.PassThrough if sys.platform == "win32" else policies.RoundPreferFloor
    QApplication.setHighDpiScaleFactorRoundingPolicy(rounding)
    gc.freeze()  # a full collection would stall the window while it walks all that is imported
    application = QApplication(["kinemix"])
    application.setStyle("Fusion")
    application.setWindowIcon(QIcon(str(ASSETS / "icon.svg")))
    return application


def run_application(
    source: str | None, demo: bool, settings: Settings | None, options: ExportOptions
) -> int:
    application = create_application()
    window = MainWindow(Folders.usual(), settings)
    window.closed.connect(application.quit)
    sys.excepthook = lambda _kind, error, _trace: window.studio.complain(explain(error))
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # the journal keeps any take
    if demo:
        window.studio.open_demo()
    elif source is not None:
        window.studio.open(source)
    if options.character:
        window.studio.character.open(options.character, options.joint_map)
    window.show()
    return application.exec()


def _log(kind: QtMsgType, _: QMessageLogContext, text: str | None) -> None:
    if kind == QtMsgType.QtFatalMsg:  # Qt would abort as soon as this returns
        print(NO_DISPLAY if "platform plugin" in str(text) else text, file=sys.stderr, flush=True)
        os._exit(1)
    logging.getLogger("kinemix").debug(text)
