"""The takes, and the settings of tracking, the camera and live output."""

from PyQt5.QtCore import Qt
from PyQt5.QtWidgets import QCheckBox, QDoubleSpinBox, QFrame, QLineEdit, QScrollArea, QWidget

from kinemix.app.studio.details import allows_details
from kinemix.app.studio.preferences import CHOICES
from kinemix.app.studio.studio import Studio
from kinemix.app.window.avatar_parts import AvatarParts
from kinemix.app.window.controls import (
    STRETCH,
    Item,
    Picker,
    button,
    choice,
    column,
    holding,
    label,
    row,
    styled,
    switch,
    yielding,
)
from kinemix.app.window.edit_list import EditList
from kinemix.app.window.people_list import PeopleList
from kinemix.app.window.take_list import TakeList
from kinemix.toolkit import ANGLES, HEIGHTS

_CUE_TIP = (
    "What the tracker looks at. Landmarks are the most exact, and need a one-time download.\n"
    "The silhouette needs a still camera. HOG needs neither."
)
_QUALITY_TIP = (
    "Best takes a larger network and more frames: more exact in sport, and several times slower.\n"
    "It needs the landmarks cue, and a one-time download"
)
_DETAIL_TIPS = {
    "hands": "Also track the wrists and fingers",
    "face": "Also track the head, gaze and expressions",
}


class Sidebar(QScrollArea):
    def __init__(self, studio: Studio, takes: TakeList) -> None:
        super().__init__()
        self._studio, self.takes, self.people = studio, takes, PeopleList(studio)
        angles = {"": "None"} | {name: name.replace("_", " ").capitalize() for name in ANGLES}
        self.angle = Picker(
            angles, lambda _: None, "Plot a joint's angle over time, with its uncertainty"
        )
        self._live_parts = self._avatar(), self._camera()
        self.angle.setAccessibleName("Plot")
        plot = _section("Plot", yielding(self.angle))  # its names need the whole width
        self.edits = EditList(studio)
        self._editing = _section("Edits", _field("Smooth", self.edits.smoothing), self.edits)
        lists = _section("Takes", takes), self.people
        sections = *lists, self._tracking(), self._editing, *self._live_parts, plot
        self.setWidget(holding(column(*sections, STRETCH, gap=18, margins=(14, 14))))
        self.setWidgetResizable(True)
        self.setFrameShape(QFrame.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        styled(self, "card").setFixedWidth(264)

    def refresh(self) -> None:
        studio, settings, replay = self._studio, self._studio.settings, self._studio.replay
        free = replay.take.task is None if replay else not studio.recorder
        for picker, value in ((self.cue, settings.cue), (self.model, settings.model)):
            picker.setEnabled(free and not (replay and replay.take.video is None))
            picker.show_value(str(value))
        self.quality.setEnabled(self.cue.isEnabled() and allows_details(settings))
        self.quality.show_value(settings.quality)
        for name, box in self.details.items():
            box.setEnabled(self.cue.isEnabled() and allows_details(settings))
            box.setChecked(getattr(settings, name))
        self._neutral.setVisible(bool(studio.live and settings.face and not replay))
        self.person_height.setEnabled(free)
        if not self.person_height.hasFocus():
            self.person_height.setValue(settings.height)
        for part in self._live_parts:
            part.setVisible(not replay)
        self._editing.setVisible(bool(replay))
        self.edits.refresh()
        self._resolution.setEnabled(free and (studio.source or "").isdecimal())
        self._mirror.setEnabled(studio.source is not None)
        sender = studio.avatar.sender
        self.send.setChecked(sender is not None)
        self.address.setEnabled(sender is None)
        self._avatar_options.setVisible(sender is not None)
        self._own_bones.setVisible(bool(sender and studio.character.loaded))
        self._trouble.setText(sender.error if sender else "")
        self._trouble.setVisible(bool(self._trouble.text()))
        self.takes.refresh()
        self.people.refresh()

    def _tracking(self) -> QWidget:
        change = self._studio.change_settings
        self.cue = Picker(CHOICES["cue"], lambda cue: change(cue=cue), _CUE_TIP)
        tip = "The mixture of experts predicts the pose directly, or in a kernel space"
        self.model = Picker(CHOICES["model"], lambda model: change(model=model), tip)
        self.model.setPlaceholderText("From a file")
        self.quality = Picker(CHOICES["quality"], lambda best: change(quality=best), _QUALITY_TIP)
        height = self.person_height = QDoubleSpinBox()
        height.setRange(*HEIGHTS)
        height.setSingleStep(0.01)
        height.setSuffix(" m")
        height.setButtonSymbols(QDoubleSpinBox.NoButtons)
        height.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        height.setToolTip("The person's height, which sets the scale of everything exported")
        height.editingFinished.connect(lambda: change(height=height.value()))
        height.editingFinished.connect(height.clearFocus)  # give the keys back to the shortcuts
        self.details = {name: self._detail(name) for name in _DETAIL_TIPS}
        tip = "Relax your face, look at the camera, and press. Otherwise it is learned as you go"
        self._neutral = button("Reset neutral face", self._reset_face, tip=tip)
        return _section(
            "Tracking",
            _field("Cue", self.cue),
            _field("Model", self.model),
            _field("Quality", self.quality),
            _field("Height", height),
            row(*self.details.values()),
            self._neutral,
        )

    def _reset_face(self) -> None:
        if (live := self._studio.live) and (tracker := live.tracker):
            tracker.reset_face()

    def _detail(self, name: str) -> QCheckBox:
        box = QCheckBox(name.title())
        box.setToolTip(f"{_DETAIL_TIPS[name]}. Needs the landmarks cue")
        box.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        box.clicked.connect(lambda on: self._studio.change_settings(**{name: on}))
        return box

    def _camera(self) -> QWidget:
        preferences = self._studio.preferences
        tip = "What to ask the camera for. It gives the nearest that it has"
        self._resolution = choice(preferences, "resolution", tip, self._studio.reconnect)
        tip = "Only the preview is mirrored, never the export"
        self._mirror = switch(preferences, "mirror", "Mirror the preview", tip)
        tip = "A lower frame rate leaves more of the CPU for a game or a stream"
        return _section(
            "Camera",
            _field("Size", self._resolution),
            _field("Limit", choice(preferences, "max_fps", tip)),
            self._mirror,
        )

    def _avatar(self) -> QWidget:
        studio, preferences = self._studio, self._studio.preferences
        self.send = QCheckBox("Send the pose over VMC")
        self.send.setToolTip("Drives VSeeFace, Warudo and others, also while minimised")
        self.send.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.send.clicked.connect(studio.avatar.switch)
        self.address = QLineEdit(preferences.vmc_address)
        self.address.setToolTip("The avatar program's host and port")
        self.address.textChanged.connect(lambda text: setattr(preferences, "vmc_address", text))
        mirror = switch(preferences, "vmc_mirror", "Mirror", "The avatar moves as a mirror would")
        tip = "Put the avatar at the origin, facing forward, as you stand now"
        recentre = button("Recentre", studio.avatar.recentre, tip=tip)
        self._avatar_options = holding(
            column(row(mirror, STRETCH, recentre), AvatarParts(preferences), gap=7)
        )
        tip = (
            "Send the character's own rest rotations, for a receiver that does not normalise bones"
        )
        self._own_bones = switch(preferences, "vmc_own_bones", "The character's own bones", tip)
        self._trouble = label(role="muted", wrap=True)
        address = _field("Address", self.address)
        return _section(
            "Avatar", address, self.send, self._avatar_options, self._own_bones, self._trouble
        )


def _section(title: str, *items: Item) -> QWidget:
    return holding(column(label(title.upper(), "section"), *items, gap=7))


def _field(name: str, widget: QWidget) -> Item:
    caption = label(name)
    caption.setFixedWidth(58)
    widget.setAccessibleName(name)
    return row(caption, yielding(widget))
