"""A solved take."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kinemix.core.body import expressions
from kinemix.core.body.activity import leg_scale
from kinemix.core.body.motion import Motion
from kinemix.core.body.skeleton import BODY, Skeleton
from kinemix.core.scene import storage
from kinemix.core.scene.actions import NAMES as ACTION_NAMES
from kinemix.core.scene.actions import label_actions
from kinemix.core.scene.edits import Edit
from kinemix.core.scene.evidence import Evidence
from kinemix.core.scene.poses import Poses
from kinemix.core.scene.views import View
from kinemix.models.rows import chunks

MAX_FRAMES = 500_000


@dataclass(frozen=True)
class Track:
    """One row per decoded frame. Where nobody is seen, poses bridge the gap or hold still."""

    evidence: Evidence
    poses: Poses
    skeleton: Skeleton  # with this person's bones
    views: tuple[View, ...]  # the cameras that saw them; the first gives the frames and the clock
    causal: bool = False
    edits: tuple[Edit, ...] = ()  # the user's corrections, oldest first; `poses` obey them

    names = BODY.names
    action_names = ACTION_NAMES

    def __len__(self) -> int:
        return len(self.time)

    @property
    def focal(self) -> float:
        """The first shot's focal length in pixels, given or estimated."""
        return self.views[0].shots[0].camera.focal

    @property
    def shot(self) -> np.ndarray:
        """[N] the number of cuts so far"""
        return self.evidence.sightings.shot

    @property
    def time(self) -> np.ndarray:
        """[N] seconds"""
        return self.evidence.sightings.time

    @property
    def tracked(self) -> np.ndarray:
        """[N] whether somebody was seen"""
        return self.evidence.sightings.tracked

    @property
    def joints(self) -> np.ndarray:
        """[N, J, 3] metres, Y up, floor at 0"""
        return self.poses.joints

    @property
    def hypotheses(self) -> np.ndarray:
        """[N, 5, J, 3]"""
        return self.poses.hypotheses

    @property
    def weights(self) -> np.ndarray:
        """[N, 5]"""
        return self.poses.weights

    @property
    def face(self) -> np.ndarray:
        """[N, F] expression weights from 0 to 1. F is 0 unless the face was asked for."""
        return self.poses.face

    @property
    def face_names(self) -> tuple[str, ...]:
        """[F] ARKit's names"""
        return expressions.NAMES[: self.face.shape[1]]

    @property
    def face_seen(self) -> np.ndarray:
        """[N]"""
        return self.evidence.sightings.face_seen

    @property
    def hands(self) -> np.ndarray:
        """[N, H, 21, 3] in the world, left then right. H is 0 unless the hands were asked for."""
        hands = storage.zeros((*self.hand_pixels.shape[:-1], 3), np.float32)
        for rows in chunks(len(self)):
            hands[rows] = self.poses[rows].hands(self.skeleton)
        return hands

    @property
    def hand_pixels(self) -> np.ndarray:
        """[N, H, 21, 2]"""
        return self.poses.hand_pixels

    @property
    def hands_seen(self) -> np.ndarray:
        """[N, H]"""
        return self.poses.hands_seen

    @cached_property
    def actions(self) -> np.ndarray:
        """[N] indices into `action_names`. They follow from the poses, edits included."""
        scale = leg_scale(self.skeleton.offsets)
        return label_actions(self.time, self.joints, scale, self.tracked, self.shot)

    @property
    def motion(self) -> Motion:
        """The animation, on a skeleton with fingers if the hands were asked for."""
        return self.motion_of(slice(None))

    def motion_of(self, rows: slice) -> Motion:
        """Part of `motion`, without the cost of posing every frame's fingers."""
        poses = self.poses[rows]
        skeleton, joints, rotations = poses.figure(self.skeleton)
        face = poses.face if self.face_names else None
        return Motion(self.time[rows], joints[:, 0], rotations, skeleton, face, poses.contacts)
