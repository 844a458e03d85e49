"""Live output to an avatar program. It is off until the user turns it on, at every start."""

import threading
from time import sleep

import numpy as np

from kinemix import Poses, VmcSender
from kinemix.app.studio.character import CharacterChoice
from kinemix.app.studio.preferences import Preferences
from kinemix.app.studio.tasks import Tasks
from kinemix.toolkit import EASE_OUT, HOLD


class Avatar:
    """The tracking thread calls `send` and `rest`; the window's thread does the rest."""

    def __init__(self, preferences: Preferences, tasks: Tasks, character: CharacterChoice) -> None:
        self.sender: VmcSender | None = None
        self._preferences, self._tasks, self._character = preferences, tasks, character
        self._lock = threading.Lock()

    def switch(self, on: bool) -> None:
        self._use(None)
        if on:
            address = self._preferences.vmc_address
            self._tasks.start("Finding the avatar program", lambda _: VmcSender(address), self._use)

    def recentre(self) -> None:
        if self.sender:
            self.sender.recentre()

    def send(self, time: float, poses: Poses | None) -> None:
        with self._lock:
            if self.sender:
                self.sender.mirror = self._preferences.vmc_mirror
                self.sender.names = self._preferences.vmc_names
                self.sender.skip = self._preferences.vmc_skip
                loaded = self._character.loaded if self._preferences.vmc_own_bones else None
                self.sender.character = loaded.skin.character if loaded else None
                self.sender.send(time, poses)

    def rest(self, time: float) -> None:
        """When a source ends at `time`, ease the avatar to idle instead of leaving it frozen."""
        for later in np.arange(0, HOLD + EASE_OUT + 0.1, 1 / 30):
            if self.sender:
                self.send(time + later, None)
                sleep(1 / 30)

    def _use(self, sender: VmcSender | None) -> None:
        with self._lock:
            if self.sender:
                self.sender.close()
            self.sender = sender
