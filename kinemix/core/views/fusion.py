"""The product of several views' mixtures, as one mixture for each frame of the first view.

Each view is sure across its rays and unsure along them, so together they fix all three axes. All
is worked out in the first camera's frame, for a body of 1.70 m.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kinemix.core.body import state
from kinemix.core.body.rotations import rotate
from kinemix.core.camera import ray_frame
from kinemix.core.scene import storage
from kinemix.core.scene.evidence import Evidence, ViewEvidence
from kinemix.core.scene.status import Status
from kinemix.core.solving.further_views import novelty
from kinemix.core.views.sampled import SampledView
from kinemix.core.views.sides import trusted
from kinemix.models.factored import FactoredMixture
from kinemix.models.rows import chunks

_VECTORS = slice(0, state.UP.stop)  # the entries of a state that turn with the camera
_POINTS = slice(state.POINTS.stop // 3)  # those of the vectors that are lengths
# The views share the model's prior, which is most of what each says along its rays. Deviations
# along them are widened by this factor where another view looks across them.
_ALONG = 2.5
_OUTLIER = 3.0  # deviations from what the other views say, at which a view counts half
_RESIZING = 1.25  # the most that triangulation may change a view's distance by, either way
_NEAREST = 0.3  # metres before the first camera; the state cannot place anybody behind it
_WINDOW = 2.0  # metres across the window that stands in where the first view saw nobody
_CHUNK = 500


def fuse(views: Sequence[ViewEvidence]) -> Evidence:
    """One person's evidence from all `views`. A frame is tracked if any of them saw it."""
    first = views[0].evidence
    raw, camera = first.sightings, replace(first.camera, focal=views[0].focal)
    fused = storage.copy(raw)
    fused.turn[:] = raw.turn * first.camera.focal / camera.focal
    trust = trusted(views, raw.time)
    fused.points[trust[0] == 0, :, 2] = 0
    for part in chunks(len(raw), _CHUNK):
        if len(rows := part.start + np.flatnonzero(trust[:, part].any(0))):
            seen = [
                SampledView.of(view, raw.time[rows], t[rows])
                for view, t in zip(views, trust, strict=True)
            ]
            anchor, mixture = _product(_weighed(seen))
            ahead = anchor[:, 2] > _NEAREST
            rows, anchor, mixture = rows[ahead], anchor[ahead], mixture[ahead]
            pixels, side = camera.project(anchor), _WINDOW * camera.focal / anchor[:, 2]
            window = np.where(raw.tracked[rows, None], raw.window[rows], np.c_[pixels, side])
            x, y, side = camera.normalise(window).T
            across = (anchor[:, :2] / anchor[:, 2:] - np.c_[x, y]) / side[:, None]
            mixture.means[..., state.ANCHOR] = np.c_[across, np.log(anchor[:, 2] * side)][:, None]
            mixture.variances[..., state.ANCHOR][..., :2] /= side[:, None, None] ** 2
            fused.fill(rows, window, mixture)
    fused.status[~trust.any(0) & raw.tracked] = Status.NOBODY
    return replace(first, sightings=fused, camera=camera, views=tuple(views))


def size_ratio(views: Sequence[ViewEvidence]) -> float:
    """How much further from the cameras, and so larger, the person is than the views assume."""
    time = views[0].evidence.sightings.time
    time = time[np.sum([view.sees(time) for view in views], 0) > 1]
    time = time[:: len(time) // _CHUNK + 1]
    seen = [SampledView.of(view, time, view.sees(time) * 1.0) for view in views]
    anchor = _triangulate(_weighed(seen))[0]
    return float(np.median(np.concatenate([each.ratio(anchor)[each.trust > 0] for each in seen])))


def _weighed(seen: Sequence[SampledView]) -> list[SampledView]:
    """Each view counts for what it adds to those before it."""
    weighed = []
    for number, each in enumerate(seen):
        ray, trust, across = each.rays[..., 2], each.trust, np.zeros(len(each.trust))
        for other in seen[:number]:
            trust = np.minimum(trust, np.where(other.trust, novelty(other.rays[..., 2], ray), 1))
        for other in seen:
            across = np.maximum(across, other.trust * (1 - np.vecdot(other.rays[..., 2], ray) ** 2))
        widening = 1 + np.outer(across, [0, 0, _ALONG - 1])
        weighed.append(replace(each, trust=trust, widening=widening))
    return weighed


def _triangulate(seen: Sequence[SampledView]) -> tuple[np.ndarray, np.ndarray]:
    """The anchors [T, 3], and their covariances [T, 3, 3]."""
    precision, pull = np.zeros((len(seen[0].trust), 3, 3)), np.zeros((len(seen[0].trust), 3))
    for each in seen:
        variances = each.mixture.blend(each.mixture.marginals())[1][:, state.ANCHOR]
        variances = variances * (each.widening * each.distance[:, None]) ** 2
        own = each.precision(variances[:, None])[:, 0]
        precision += own
        pull += rotate(own, each.eye + each.rays[..., 2] * each.distance[:, None])
    covariance = np.linalg.inv(precision)
    return rotate(covariance, pull), covariance


def _product(seen: list[SampledView]) -> tuple[np.ndarray, FactoredMixture]:
    """The anchors [T, 3] in the first camera's frame, and the mixtures in their ray frames.

    The anchor's means are left for the caller, and its variances are those of a placed state.
    """
    anchor, anchor_covariance = _triangulate(seen)
    sizes = [np.ones((len(anchor), _VECTORS.stop // 3, 1)) for _ in seen]
    for size, each in zip(sizes, seen, strict=True):
        size[:, _POINTS] = each.ratio(anchor).clip(1 / _RESIZING, _RESIZING)[:, None, None]
    # What each view says by itself tells the others which of their modes is right.
    alone = [_gaussian(each, each.mixture, size) for each, size in zip(seen, sizes, strict=True)]
    total, pull = (sum(part) for part in zip(*alone, strict=True))
    precision, stated, weighted = np.zeros_like(total), np.zeros_like(total), np.zeros_like(pull)
    mixtures, contacts = [], []
    for each, size, (own, own_pull) in zip(seen, sizes, alone, strict=True):
        rest = np.linalg.inv(total - own + 1e-2 * np.eye(3))
        others = rotate(rest, pull - own_pull) @ each.rays / size
        spread = _variances(rest, each.rays) / size**2
        mixtures.append(mixture := _given(each.mixture, others, spread))
        mean, variance = mixture.blend(mixture.marginals())
        squares = (state.vectors(mean, _VECTORS) - others) ** 2
        misfit = (squares / (state.vectors(variance, _VECTORS) + spread)).sum(-1)
        own, own_pull = _gaussian(each, mixture, size)
        belief = 1 / (1 + misfit / _OUTLIER**2)
        precision = precision + own * belief[..., None, None]
        weighted = weighted + own_pull * belief[..., None]
        stated = stated + each.precision(state.vectors(variance, _VECTORS))
        contacts.append(
            (mean[:, state.CONTACTS], each.trust[:, None] / variance[:, state.CONTACTS])
        )

    first = seen[0]
    anchor = rotate(first.camera.swapaxes(1, 2), anchor)
    rays = first.camera @ ray_frame(anchor[:, :2] / np.maximum(anchor[:, 2:], _NEAREST))
    mean, variance = np.zeros((2, len(anchor), state.SIZE))
    product = np.linalg.solve(precision, weighted[..., None])[..., 0]
    state.vectors(mean, _VECTORS)[:] = product @ rays
    # One network sees every view, so their errors are shared: the precisions average, not add.
    count = np.maximum(np.sum([each.trust for each in seen], 0), 1)[:, None, None]
    state.vectors(variance, _VECTORS)[:] = count * _variances(np.linalg.inv(stated), rays)
    values, weights = map(np.array, zip(*contacts, strict=True))
    mean[:, state.CONTACTS] = np.average(values, 0, weights)
    variance[:, state.CONTACTS] = 1 / weights.max(0)
    metres = _variances(anchor_covariance[:, None], rays)[:, 0]
    variance[:, state.ANCHOR] = metres / np.vecdot(anchor, anchor)[:, None]
    return anchor, _narrowed(mixtures[0], mean, variance, first.trust)


def _gaussian(
    seen: SampledView, mixture: FactoredMixture, size: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The precisions [T, n, 3, 3] of a mixture's vectors, and their products with the means."""
    mean, variance = (state.vectors(m, _VECTORS) for m in mixture.blend(mixture.marginals()))
    precision = seen.precision(variance * seen.widening[:, None] ** 2)
    return precision, rotate(precision, seen.to_common(mean * size))


def _variances(covariances: np.ndarray, axes: np.ndarray) -> np.ndarray:
    """The variances [T, n, 3] of `covariances` [T, n, 3, 3] along the columns of `axes`."""
    return ((covariances @ axes[:, None]) * axes[:, None]).sum(-2)


def _given(mixture: FactoredMixture, vectors: np.ndarray, variances: np.ndarray) -> FactoredMixture:
    """`mixture` with its modes weighed by how well they fit uncertain `vectors` [T, n, 3]."""
    points, noise = np.zeros((len(vectors), state.SIZE)), np.full((len(vectors), state.SIZE), 1e6)
    state.vectors(points, _VECTORS)[:], state.vectors(noise, _VECTORS)[:] = vectors, variances
    widened = replace(mixture, variances=mixture.variances + noise[:, None])
    return replace(widened.given(points)[0], variances=mixture.variances)


def _narrowed(
    mixture: FactoredMixture, mean: np.ndarray, variance: np.ndarray, trust: np.ndarray
) -> FactoredMixture:
    """The first view's `mixture` moved to `mean` [T, SIZE], and shrunk to `variance`.

    Its modes stay as far apart as the other views leave room for.
    """
    own_mean, own_variance = mixture.blend(mixture.marginals())
    shrink = (np.minimum(variance / own_variance, 1) * trust[:, None])[:, None]
    departures = shrink * (mixture.means - own_mean[:, None])
    variances = shrink * mixture.variances + (1 - trust[:, None, None]) * variance[:, None]
    return replace(mixture, means=mean[:, None] + departures, variances=variances)
