"""Showing a take's best cycle as it will be exported."""

from dataclasses import replace

import numpy as np

from kinemix import BODY, ExportOptions, Track
from kinemix.toolkit import Excerpt, Figure


class LoopPreview:
    def __init__(self, track: Track, span: tuple[float, float] | None) -> None:
        """Raises `KinemixError` if nothing repeats."""
        excerpt = Excerpt(track, ExportOptions(span=span, loop=True))
        assert excerpt.loop
        self._motion, self._joints = excerpt.loop, excerpt.loop.joints()[:, : len(BODY)]
        self.bounds = float(excerpt.track.time[0]), float(excerpt.track.time[-1])

    def figure(self, filmed: Figure, time: float, laps: int) -> Figure:
        """What takes the place of the `filmed` figure, after going round `laps` times."""
        if not self.bounds[0] <= time <= self.bounds[1]:
            return filmed
        motion, frame = self._motion, int(np.abs(self._motion.time - time).argmin())
        travel = laps * (motion.root[-1] - motion.root[0])
        joints, poses = self._joints[frame] + travel, filmed.poses
        hypotheses = poses.hypotheses + (joints[0] - poses.joints[0])
        hypotheses[0] = joints
        poses = replace(
            poses,
            hypotheses=hypotheses,
            rotations=motion.rotations[frame, : len(BODY)],
            eye=poses.eye + travel,
            face=poses.face if motion.face is None else motion.face[frame],
        )
        return replace(filmed, poses=poses, trail=motion.root[: frame + 1] + travel)
