"""What each of a take's videos shows by itself, so that adding a view tracks only the new one."""

from typing import Any

from kinemix import Recording, Scene, Settings, solve_scene, track_scene
from kinemix.app.studio.carrying import solved_again


class Views:
    def __init__(self, scene: Scene) -> None:
        self._scene, self._main = scene, scene.tracks[scene.main]
        self._alone: dict[str, Scene] = {}  # by the video's path
        if not self._main.evidence.views:
            self._alone[self._main.evidence.source.path] = scene

    def scene_of(self, video: Recording, settings: Settings, **keywords: Any) -> Scene:
        """As `track_scene`, which runs only for a video that the take has not seen yet."""
        path = str(video.path)
        if path not in self._alone:
            paths = [view.evidence.source.path for view in self._main.evidence.views]
            self._alone[path] = (
                self._solve(paths.index(path))
                if path in paths
                else track_scene(video, settings, **keywords)
            )
        return self._alone[path]

    def _solve(self, view: int) -> Scene:
        seen = [track.evidence.views[view].evidence for track in self._scene.tracks]
        if view == 0:
            return solved_again(self._scene, seen, self._main.skeleton.stature)
        return Scene(solve_scene([each for each in seen if each.sightings.tracked.any()]))
