"""Adapting a built-in cue to the user's own videos, which need no annotation."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from kinemix.core.body import state
from kinemix.core.cues.landmarks.networks import NetworksUnavailableError, find_networks
from kinemix.core.cues.model import PoseModel
from kinemix.core.errors import KinemixError
from kinemix.core.progress import Progress
from kinemix.core.scene.evidence import Evidence, Sightings
from kinemix.core.scene.settings import Settings
from kinemix.core.solving.smoothing import smooth_take
from kinemix.core.tracking.choice import Choice
from kinemix.core.tracking.live import Tracker
from kinemix.core.tracking.offline import track_everyone
from kinemix.core.video.recording import Recording
from kinemix.models.adaptation import adapt_experts
from kinemix.models.manifold import neighbour_graph
from kinemix.models.rows import Rows
from kinemix.training.adapting.result import Adaptation
from kinemix.training.heads import best_states, joint_error

LEAST_FRAMES, MOST_FRAMES = 30, 10_000  # with a person in them; more are thinned out
NEIGHBOURS = 4
_SAME_MOMENT = 0.02  # seconds between a frame and its label
STIFFNESS, SMOOTHNESS = 0.5, 0.25  # see `adapt_experts`
# Only the old model keeps unlabelled frames from being smoothed into one pose, so each adds to it.
STIFFNESS_PER_UNLABELLED = 0.03


@dataclass(frozen=True)
class Examples(Rows):
    """The frames of some videos in which a cue saw somebody, in order."""

    descriptors: np.ndarray  # [N, D]
    states: np.ndarray  # [N, SIZE] model-labelled; NaN where there is no label

    @property
    def labelled(self) -> np.ndarray:
        return np.isfinite(self.states[:, 0])


def adapt_to_footage(
    model: PoseModel,
    videos: list[Path],
    output: Path,
    *,
    labels: bool = True,
    settings: Settings | None = None,
    progress: Progress | None = None,
) -> Adaptation:
    """Adapt a silhouette or HOG `model` to `videos`, and save it.

    With `labels`, the landmarks cue labels the frames if its networks can be had; manifold
    regularisation needs none. The figures are those of a trial, which adapts to the first half of
    each video and is measured on the second. The saved model uses both.
    """
    progress = progress or Progress()
    if model.cue == "landmarks":
        raise KinemixError("Only the silhouette and hog cues adapt to videos, not landmarks.")
    settings = settings or Settings()
    recordings = [Recording(video) for video in videos]
    if labels:
        try:
            find_networks(settings.networks, progress)
        except NetworksUnavailableError as error:
            progress.notify(f"{error} Adapting without the landmarks cue, which helps much less.")
            labels = False
    parts = []
    for recording in recordings:
        progress.notify(f"Reading {recording.path}")
        parts.append(read_footage(model, recording, labels, settings, MOST_FRAMES // len(videos)))
    cuts = [len(part.states) // 2 for part in parts]
    seen = Examples.join([part[:cut] for part, cut in zip(parts, cuts, strict=True)])
    unseen = Examples.join([part[cut:] for part, cut in zip(parts, cuts, strict=True)])
    if labels:
        unseen = unseen[unseen.labelled]
    if min(len(seen.states), len(unseen.states)) < LEAST_FRAMES // 2:
        raise KinemixError(f"The {model.cue} cue follows a person in too few frames to adapt to.")

    trials = [best_states(m, unseen.descriptors) for m in (model, fit_footage(model, seen))]
    if labels:
        measure = "Distance from model-labelled poses on held-out frames"
        errors = [joint_error(poses, unseen.states) for poses in trials]
    else:
        measure = "Without labels the error is unknown. Shake on held-out frames"
        errors = [joint_error(poses[1:-1], (poses[:-2] + poses[2:]) / 2) for poses in trials]
    result = Adaptation(fit_footage(model, Examples.join(parts)), *errors)
    result.model.save(output)
    progress.notify(result.summary(measure))
    return result


def fit_footage(model: PoseModel, footage: Examples) -> PoseModel:
    """`model` with its gates and experts drawn to the labels and smoothed between neighbours."""
    features = model.basis.transform(footage.descriptors)
    experts = adapt_experts(
        model.experts,
        features,
        model.space.encode(footage.states),
        neighbour_graph(features, NEIGHBOURS),
        temperature=state.TEMPERATURE,
        stiffness=STIFFNESS + STIFFNESS_PER_UNLABELLED * (~footage.labelled).sum(),
        smoothness=SMOOTHNESS,
    )
    return replace(model, experts=experts)


def read_footage(
    model: PoseModel, recording: Recording, labels: bool, settings: Settings, most: int
) -> Examples:
    """Up to `most` evenly spread frames in which `model`'s cue sees somebody."""
    tracker, descriptors, sightings = Tracker(settings, None, Choice(model, None)), [], []
    tracker.preview(recording)
    for estimate in map(tracker.step, recording):
        if estimate.observation:
            descriptors.append(estimate.observation.descriptor.astype(np.float16))
            sightings.append(estimate.sighting)
    if not descriptors:
        raise KinemixError(f"The {model.cue} cue saw nobody in {recording.path}.")
    stride = -(-len(descriptors) // max(most, 1))
    own = tracker.evidence(Sightings.join(sightings[::stride]))
    rows = np.arange(len(own.sightings))
    states = np.full((len(rows), state.SIZE), np.nan, np.float32)
    if labels:
        for teacher in track_everyone(
            recording, replace(settings, cue="landmarks", model="bme", rotate=0)
        ):
            states = np.where(np.isnan(states), label(own, rows, teacher.evidence), states)
    return Examples(np.array(descriptors[::stride], np.float32), states)


def label(own: Evidence, rows: np.ndarray, teacher: Evidence) -> np.ndarray:
    """The teacher's smoothed states [N, SIZE] at `rows` of `own`, relative to its windows.

    They are NaN where the teacher saw nobody, or somebody outside the window.
    """
    take = smooth_take(teacher.sightings, teacher.camera)
    time = own.sightings.time[rows]
    nearest = np.searchsorted(take.time, time - 1e-3).clip(max=len(take.time) - 1)
    states, window = take.states[nearest], own.camera.normalise(own.sightings.window[rows])
    anchor = states[:, state.ANCHOR]
    anchor[:, :2] = (anchor[:, :2] - window[:, :2]) / window[:, 2:]
    anchor[:, 2] += np.log(window[:, 2])
    absent = np.abs(take.time[nearest] - time) > _SAME_MOMENT
    states[absent | (np.abs(anchor[:, :2]).max(1) > 0.5)] = np.nan
    return states
