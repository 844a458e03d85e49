"""Jobs that behave as their names say, in a module that worker processes can import."""

import os

from kinemix.core.batch.job import Job, Outcome
from kinemix.core.batch.outputs import Output
from kinemix.core.errors import KinemixError
from kinemix.core.formats.export import ExportOptions
from kinemix.core.scene.settings import Settings


class Scripted(Job):
    def run(self, progress):
        again = self.source.exists()
        self.source.touch()
        match self.source.name:
            case "refuses":
                raise KinemixError("No.")
            case "crashes":
                raise ZeroDivisionError
            case "waits":
                progress.cancel.wait(60)
            case "dies once" if not again:
                os._exit(9)
        self.outputs[0].path.touch()
        return Outcome([self.outputs[0].path], interrupted=progress.cancelled)


def jobs_named(folder, *names):
    return [
        Scripted(folder / name, (Output(folder / f"{name}.bvh"),), Settings(), ExportOptions())
        for name in names
    ]
