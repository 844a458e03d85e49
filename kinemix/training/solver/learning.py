"""Fitting the solver's weights so that it recovers the true motion of rendered takes."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit
from scipy.stats import chi2

from kinemix.core import evaluation
from kinemix.core.body import legs
from kinemix.core.body.skeleton import ANKLES, HIPS, LIMBS, TOES
from kinemix.core.progress import Progress
from kinemix.core.scene.evidence import Evidence
from kinemix.core.scene.track import Track
from kinemix.core.solving.again import reopen
from kinemix.core.solving.contacts import TOUCH_FEATURES, foot_features
from kinemix.core.solving.solve import solve_scene
from kinemix.core.solving.weights import Weights
from kinemix.training.mocap.clips import RATE

_LOST = 0.15  # metres of pose error, beyond which the network has failed and no weight helps
_STILL, _ROLLING = 0.3, 0.5  # m/s of a planted ankle, and of the slower end of a touching foot
_LOW = 0.06  # metres; captured soles are this far from the floor at times
_CONTACT_PRIOR = 0.3  # deviation of a coefficient from where it starts
_NUDGE, _STEP, _PULL = 0.3, 0.02, 0.01  # of the logs: to probe, to move, and back to the start
_FINEST = 0.002  # metres; no joint is stated to be surer than this
_BATCH = 4  # takes per step
# What each score counts for, and the value below which it hardly matters: see `loss`.
_STAKES = {
    "pose": (2.0, 0.0),
    "clip": (1.0, 0.0),
    "path": (0.6, 15.0),
    "tilt": (0.2, 1.0),
    "jitter": (0.5, 0.5),
    "slide": (0.15, 2.0),
}


@dataclass(frozen=True)
class Example:
    evidence: Evidence
    joints: np.ndarray  # [N, J, 3] the truth, at RATE

    def solved(self, weights: Weights) -> Track:
        return solve_scene([self.evidence], weights=weights)[0]


def learn(examples: Sequence[Example], start: Weights, steps: int, progress: Progress) -> Weights:
    """First the contacts, then the terms' deviations, and last the stated spread."""
    tracks = [example.solved(start) for example in examples]
    fair = [
        (track, example)
        for track, example in zip(tracks, examples, strict=True)
        if evaluation.pose_error(track.joints[:, LIMBS], example.joints[:, LIMBS]) < _LOST
    ]
    weights = fit_contacts(fair, start)
    weights = fit_terms([example for _, example in fair], weights, steps, progress)
    return fit_spread([(example.solved(start), example) for _, example in fair], start, weights)


def fit_contacts(pairs: Sequence[tuple[Track, Example]], start: Weights) -> Weights:
    """Logistic regressions, in which no sign against a contact may count for one."""
    features, labels = [], []
    for track, example in pairs:
        speeds = np.linalg.norm(np.gradient(example.joints, axis=0), axis=-1) * RATE
        low = legs.sole_heights(example.joints, 1.0) < _LOW
        slower = np.minimum(speeds[:, ANKLES], speeds[:, TOES])
        truth = np.dstack([slower < _ROLLING, speeds[:, ANKLES] < _STILL]) & low[..., None]
        for piece in reopen(track, 0, len(track), weights=start):
            knots, (placed, marks) = piece.stretch.knots, piece.stretch.place(piece.setting)
            features += list(foot_features(knots, marks.blended(placed), placed.view))
            labels += list(truth[knots.rows])
    table, (touching, still) = np.concatenate(features), np.concatenate(labels).T
    return replace(
        start,
        touching=logistic_regression(table[:, :TOUCH_FEATURES], touching, start.touching),
        still=logistic_regression(table, still, start.still),
    )


def logistic_regression(table: np.ndarray, labels: np.ndarray, start: list[float]) -> list[float]:
    """Coefficients near `start`. All but the first two are at most 0."""

    def cost(coefficients: np.ndarray) -> tuple[float, np.ndarray]:
        odds, away = table @ coefficients, (coefficients - start) / _CONTACT_PRIOR
        total = (np.logaddexp(0, odds) - labels * odds).sum() + away @ away / 2
        return total, (expit(odds) - labels) @ table + away / _CONTACT_PRIOR

    bounds = [(None, None)] * 2 + [(None, 0)] * (len(start) - 2)
    return minimize(cost, start, jac=True, bounds=bounds).x.round(3).tolist()


def fit_terms(
    examples: Sequence[Example], start: Weights, steps: int, progress: Progress
) -> Weights:
    """Stochastic descent on `loss`, with gradients from opposite nudges of all weights at once."""
    names = [name for name, value in asdict(start).items() if not isinstance(value, list)]
    names = [name for name in names if name not in ("spread", "unmodelled")]

    def moved(logs: np.ndarray) -> Weights:
        scaled = np.array([getattr(start, name) for name in names]) * np.exp(logs[2:])
        return replace(
            start,
            touching=[round(float(start.touching[0] + 2 * logs[0]), 3), *start.touching[1:]],
            still=[round(float(start.still[0] + 2 * logs[1]), 3), *start.still[1:]],
            **{name: float(f"{value:.3g}") for name, value in zip(names, scaled, strict=True)},
        )

    rng, logs, path = np.random.default_rng(0), np.zeros(len(names) + 2), []
    for step in range(steps):
        for at in rng.integers(len(examples), size=_BATCH):
            way, example = rng.choice([-1, 1], len(logs)), examples[at]
            up, down = (
                loss(example.solved(moved(logs + s * way)), example) for s in (_NUDGE, -_NUDGE)
            )
            # Clipped, since a contact that switches makes the loss jump.
            logs = logs - _STEP * (np.clip((up - down) / _NUDGE, -1, 1) * way + _PULL * logs)
        path.append(logs)
        progress.advance("Learning the solver's weights", step + 1, steps, "steps")
    return moved(np.mean(path[steps // 2 :], 0)) if steps else start


def loss(track: Track, example: Example) -> float:
    """A weighted sum of the logs of a take's errors, so that no one take dominates."""
    truth, ours = example.joints[:, LIMBS], track.joints[:, LIMBS]
    scores = evaluation.errors(ours, evaluation.Reference(truth, track.tracked, RATE))
    total = np.nansum([stake * np.log(scores[n] + floor) for n, (stake, floor) in _STAKES.items()])
    height = np.abs(ours - truth)[track.tracked][..., 1].mean()
    return float(total + 0.5 * np.log(height) + 2 * abs(np.log(scores["agility"])))


def fit_spread(pairs: Sequence[tuple[Track, Example]], used: Weights, weights: Weights) -> Weights:
    """The spread at which 90% regions hold 90% of the joints, of the surer half and the rest alike.

    The tracks were solved with the `used` weights.
    """
    misses, stated = [], []
    for track, example in pairs:
        poses, truth = track.poses[track.tracked], example.joints[track.tracked]
        ours, theirs = (
            j[:, LIMBS] - j[:, HIPS].mean(1, keepdims=True) for j in (poses.joints, truth)
        )
        scale, turn = evaluation.similarity(ours.reshape(-1, 3), theirs.reshape(-1, 3))
        misses += list((theirs @ turn.T / scale - ours) @ poses.view)
        stated += list(poses.spread[:, 0, LIMBS].astype(float) ** 2)
    squares = np.concatenate(misses) ** 2
    variances = np.maximum(np.concatenate(stated) - used.unmodelled**2, 1e-8) / used.spread**2
    surer = variances.sum(1) < np.median(variances.sum(1))

    def misfit(logs: np.ndarray) -> float:
        radii = (squares / (variances * np.exp(2 * logs[0]) + np.exp(2 * logs[1]))).sum(1)
        return sum(
            np.log(np.quantile(radii[half], 0.9) / chi2.ppf(0.9, 3)) ** 2
            for half in (surer, ~surer)
        )

    logs = minimize(misfit, np.log([used.spread, used.unmodelled]), method="Nelder-Mead").x
    spread, unmodelled = np.maximum(np.exp(logs), _FINEST).round(4).tolist()
    return replace(weights, spread=spread, unmodelled=unmodelled)
