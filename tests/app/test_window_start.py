"""What happens before Qt is imported. Windows is faked."""

import ctypes
import subprocess
import sys

import pytest

from kinemix import KinemixError
from kinemix.app import window


def test_windows_loads_its_own_runtime_before_qt(monkeypatch):
    loaded = []
    monkeypatch.setattr(sys, "platform", "win32")
    monkeypatch.setattr(ctypes, "CDLL", lambda name, winmode: loaded.append((name, winmode)))
    monkeypatch.setitem(sys.modules, "kinemix.app.window.application", None)  # which imports Qt
    with pytest.raises(KinemixError, match="needs a library"):
        window.run()
    assert loaded == [("msvcp140.dll", 0x800)]


def test_the_command_imports_no_qt_before_that():
    script = "import sys, kinemix.app.commands.gui; sys.exit('PyQt5' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
