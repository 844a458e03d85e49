"""Light and dark. Nothing is told by hue alone, and the figure's colours are Okabe and Ito's."""

from dataclasses import asdict, dataclass
from string import Template

from PyQt5.QtGui import QColor, QPalette
from PyQt5.QtWidgets import QApplication, qApp

from kinemix.toolkit import ASSETS


@dataclass(frozen=True)
class Theme:
    window: str
    panel: str
    raised: str
    hover: str
    line: str
    text: str
    muted: str
    faint: str
    tint: str
    alarm_tint: str
    sky: str
    floor: str
    ghost: str
    sure: str
    accent: str = "#2f6feb"
    accent_hover: str = "#4a83f2"
    alarm: str = "#cf4420"
    alarm_hover: str = "#e05a36"
    doubt: str = "#f2434f"


THEMES = {
    "dark": Theme(
        window="#14161b",
        panel="#1d2027",
        raised="#272b34",
        hover="#323743",
        line="#383d4a",
        text="#e9ebf0",
        muted="#9ba3b4",
        faint="#626a7b",
        tint="#22345a",
        alarm_tint="#52291f",
        sky="#1b1e26",
        floor="#3d455a",
        ghost="#e3a2c9",
        sure="#4f8bf5",
    ),
    "light": Theme(
        window="#eceef2",
        panel="#ffffff",
        raised="#f8f9fb",
        hover="#dfe3ea",
        line="#cfd4de",
        text="#1b1f27",
        muted="#596173",
        faint="#9aa1b0",
        tint="#d3e1fc",
        alarm_tint="#fbdcd2",
        sky="#f9fafc",
        floor="#dde3ee",
        ghost="#a8437f",
        sure="#2f6feb",
    ),
}


def current() -> Theme:
    return THEMES[qApp.property("theme")]


def colour(name: str, opacity: float = 1.0) -> QColor:
    """One of the current theme's colours."""
    result = QColor(getattr(current(), name))
    result.setAlphaF(opacity)
    return result


def apply(name: str) -> None:
    qApp.setProperty("theme", name)
    palette = QPalette(colour("raised"), colour("window"))
    for role, source in (
        *((role, "text") for role in (QPalette.WindowText, QPalette.Text, QPalette.ButtonText)),
        (QPalette.Base, "panel"),
        (QPalette.AlternateBase, "raised"),
        (QPalette.Highlight, "accent"),
        (QPalette.PlaceholderText, "muted"),
    ):
        palette.setColor(role, colour(source))
    palette.setColor(QPalette.HighlightedText, QColor("white"))
    QApplication.setPalette(palette)
    sheet = Template((ASSETS / "window.qss").read_text("utf-8"))
    qApp.setStyleSheet(sheet.substitute(asdict(current()), assets=ASSETS.as_posix()))
