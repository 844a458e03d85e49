"""3D motion capture from one ordinary camera.

>>> take = kinemix.track("dance.mp4", kinemix.Settings(height=1.82))
>>> kinemix.export(take, "dance.bvh")

Each name is imported when it is first used, so that importing kinemix costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from kinemix.core.batch.convert import convert as convert
    from kinemix.core.batch.job import Job as Job
    from kinemix.core.batch.job import plan as plan
    from kinemix.core.batch.pool import run_jobs as run_jobs
    from kinemix.core.body.character import Character as Character
    from kinemix.core.capture.journal import Journal as Journal
    from kinemix.core.capture.loop import LiveLoop as LiveLoop
    from kinemix.core.capture.recorder import Recorder as Recorder
    from kinemix.core.editing.alternatives import alternatives as alternatives
    from kinemix.core.editing.edit import carry_edits as carry_edits
    from kinemix.core.editing.edit import choose as choose
    from kinemix.core.editing.edit import edit as edit
    from kinemix.core.editing.edit import revert as revert
    from kinemix.core.editing.posing import preview as preview
    from kinemix.core.errors import KinemixError as KinemixError
    from kinemix.core.evaluation import Reference as Reference
    from kinemix.core.evaluation import evaluate as evaluate
    from kinemix.core.formats.export import ExportOptions as ExportOptions
    from kinemix.core.formats.export import export as export
    from kinemix.core.formats.gltf.character_file import load_character as load_character
    from kinemix.core.formats.track_file import load_track as load_track
    from kinemix.core.formats.vmc import VmcSender as VmcSender
    from kinemix.core.progress import Progress as Progress
    from kinemix.core.scene.edits import Choose as Choose
    from kinemix.core.scene.edits import Move as Move
    from kinemix.core.scene.edits import Plant as Plant
    from kinemix.core.scene.edits import Rebuild as Rebuild
    from kinemix.core.scene.edits import Smooth as Smooth
    from kinemix.core.scene.edits import Swap as Swap
    from kinemix.core.scene.scene import Scene as Scene
    from kinemix.core.scene.settings import Settings as Settings
    from kinemix.core.scene.track import Track as Track
    from kinemix.core.solving.solve import solve as solve
    from kinemix.core.tracking.live import Tracker as Tracker
    from kinemix.core.tracking.offline import track as track
    from kinemix.core.tracking.offline import track_everyone as track_everyone
    from kinemix.core.tracking.offline import track_scene as track_scene
    from kinemix.core.video.frame import Frame as Frame
    from kinemix.core.video.live import LiveSource as LiveSource
    from kinemix.core.video.live import is_live as is_live
    from kinemix.core.video.recording import Recording as Recording

__version__ = "0.1.0"

_HOMES = {
    "Character": "body.character",
    "Choose": "scene.edits",
    "ExportOptions": "formats.export",
    "Frame": "video.frame",
    "Job": "batch.job",
    "Journal": "capture.journal",
    "KinemixError": "errors",
    "LiveLoop": "capture.loop",
    "LiveSource": "video.live",
    "Move": "scene.edits",
    "Plant": "scene.edits",
    "Progress": "progress",
    "Rebuild": "scene.edits",
    "Recorder": "capture.recorder",
    "Recording": "video.recording",
    "Reference": "evaluation",
    "Scene": "scene.scene",
    "Settings": "scene.settings",
    "Smooth": "scene.edits",
    "Swap": "scene.edits",
    "Track": "scene.track",
    "Tracker": "tracking.live",
    "VmcSender": "formats.vmc",
    "alternatives": "editing.alternatives",
    "carry_edits": "editing.edit",
    "choose": "editing.edit",
    "convert": "batch.convert",
    "edit": "editing.edit",
    "evaluate": "evaluation",
    "export": "formats.export",
    "is_live": "video.live",
    "load_character": "formats.gltf.character_file",
    "load_track": "formats.track_file",
    "plan": "batch.job",
    "preview": "editing.posing",
    "revert": "editing.edit",
    "run_jobs": "batch.pool",
    "solve": "solving.solve",
    "track": "tracking.offline",
    "track_everyone": "tracking.offline",
    "track_scene": "tracking.offline",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'kinemix' has no attribute {name!r}")
    return getattr(import_module(f"kinemix.core.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
