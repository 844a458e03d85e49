"""Training the action model, and scoring it against simpler ones.

python -m kinemix.training.actions.train MOCAP... --segments TABLE.tsv -o kinemix/assets/actions.npz
"""

from argparse import ArgumentParser
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.interpolate import make_interp_spline
from scipy.ndimage import gaussian_filter1d
from sklearn.mixture import GaussianMixture

from kinemix.core.body import activity
from kinemix.core.body.skeleton import SHOULDERS, WRISTS
from kinemix.core.scene.actions import NAMES, UNSEEN, ActionModel, without_blips
from kinemix.models.crf import NO_CONTEXT, ChainCRF, viterbi
from kinemix.training.actions.labels import CROUCH, RUN, SIT, WALK, label, read_segments
from kinemix.training.mocap.clips import HELD_OUT, Clip, read_clips

# In steps of a tenth of a second: a stride or a jump lies within the 1.2 s on either side.
CONTEXT = ((-12, -4), (-3, -1), (0, 0), (1, 3), (4, 12))
# The usual held-out subjects hardly sit, jump or exercise. These do, the first with given labels.
TESTED = HELD_OUT | {"cmu/14", "cmu/75"}
_PIECE, _PIECES = 60, 2400  # steps in a training sequence at most, and how many are drawn
_QUANTILES = (0.005, 0.1, 0.3, 0.5, 0.7, 0.9, 0.995)
_ALPHA = 100.0  # neighbouring steps are nearly the same example, so the prior must be firm

Predictor = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Example:
    joints: np.ndarray  # [N, J, 3] with average legs
    labels: np.ndarray  # [N / STRIDE]
    subject: str = ""
    given: bool = False  # whether the labels come from the table, and not from rules

    def measures(self) -> np.ndarray:
        return np.column_stack(list(activity.measure(self.joints).values()))


def labelled(clips: Sequence[Clip], segments: Mapping[str, np.ndarray]) -> Iterator[Example]:
    for clip in clips:
        joints = clip.motion.joints() / activity.leg_scale(clip.motion.skeleton.offsets)
        labels = segments.get(clip.name)
        given = labels is not None
        if not given:
            labels = label(clip.description, activity.measure(joints))
        if labels is not None:
            count = min(len(labels), len(joints) // activity.STRIDE)
            joints = joints[: count * activity.STRIDE].astype(np.float32)
            yield Example(joints, labels[:count], clip.subject, given)


def draw(examples: Sequence[Example], count: int, rng: np.random.Generator) -> list[Example]:
    """Short pieces as a tracker might give them. Rare actions are drawn more often."""
    pieces = [
        Example(each.joints[start * activity.STRIDE :][: _PIECE * activity.STRIDE], labels)
        for each in examples
        for start in range(0, max(len(each.labels) - _PIECE // 2, 1), _PIECE // 2)
        if len(labels := each.labels[start : start + _PIECE]) > 2
    ]
    rarity = np.bincount(np.concatenate([piece.labels for piece in pieces])).clip(1) ** -0.8
    weights = np.array([rarity[piece.labels].mean() for piece in pieces])
    chosen = [pieces[n] for n in rng.choice(len(pieces), count, p=weights / weights.sum())]
    return [disturbed(with_other_arms(piece, chosen, rng), rng) for piece in chosen]


def with_other_arms(piece: Example, donors: Sequence[Example], rng: np.random.Generator) -> Example:
    """Half the time, for sitting and crouching: the few people who do so hold their arms alike."""
    if rng.random() < 0.5 or not np.isin(piece.labels, [SIT, CROUCH]).any():
        return piece
    donor, joints = donors[int(rng.integers(len(donors)))].joints, piece.joints.copy()
    arms = (donor[:, WRISTS] - donor[:, SHOULDERS])[: len(joints)]
    arms = np.pad(arms, [(0, len(joints) - len(arms)), (0, 0), (0, 0)], "reflect")
    joints[:, WRISTS] = joints[:, SHOULDERS] + arms
    return Example(joints, piece.labels)


def disturbed(example: Example, rng: np.random.Generator) -> Example:
    """At another pace, with another camera's errors of some centimetres, or on a treadmill."""
    count = len(example.joints)
    frames = np.arange(0, count - 1, rng.uniform(0.85, 1.2))
    joints = make_interp_spline(np.arange(count), example.joints, k=1)(frames)
    labels = example.labels.take(
        np.rint(frames[:: activity.STRIDE] / activity.STRIDE).astype(int), mode="clip"
    )
    on_the_spot = np.isin(labels, [WALK, RUN]).all() and rng.random() < 0.15
    joints += joints[:, :1] * [1, 0, 1] * (-1 if on_the_spot else rng.uniform(-0.15, 0.1))
    joints = gaussian_filter1d(joints, rng.uniform(0.3, 1.5), 0, mode="nearest")
    wander = gaussian_filter1d(rng.normal(size=joints.shape), 5, 0) * 4  # of unit variance
    joints += rng.uniform(0, 0.02) * wander + rng.normal(0, 0.015, joints.shape[1:])
    joints[..., 1] += rng.normal(0, 0.02)
    return Example(joints, labels)


def fit_crf(pieces: Sequence[Example], context: Sequence[tuple[int, int]] = CONTEXT) -> ActionModel:
    measures = [piece.measures() for piece in pieces]
    knots = np.quantile(np.concatenate(measures), _QUANTILES, axis=0).T
    model = ActionModel(knots + 1e-6 * np.arange(len(_QUANTILES)), ChainCRF(context, _ALPHA))
    model.crf.fit([*map(model.expand, measures)], [piece.labels for piece in pieces])
    return model


def fit_hmm(pieces: Sequence[Example]) -> Predictor:
    """The generative baseline: a Gaussian mixture for each action, and counted transitions."""
    X, y = (
        np.concatenate([p.measures() for p in pieces]),
        np.concatenate([p.labels for p in pieces]),
    )
    centre, scale, actions = X.mean(0), X.std(0), range(y.max() + 1)
    mixture = {"n_components": 6, "reg_covar": 0.03, "max_iter": 30, "tol": 0.05, "random_state": 0}
    mixtures = [GaussianMixture(**mixture).fit((X[y == k] - centre) / scale) for k in actions]
    pairs = np.ones((len(actions), len(actions)))
    for piece in pieces:
        np.add.at(pairs, (piece.labels[:-1], piece.labels[1:]), 1)
    transitions = np.log(pairs / pairs.sum(1, keepdims=True))

    def predict(measures: np.ndarray) -> np.ndarray:
        scores = np.column_stack([m.score_samples((measures - centre) / scale) for m in mixtures])
        return without_blips(viterbi(scores, transitions))

    return predict


def scores(predict: Predictor, examples: Sequence[Example]) -> list[float]:
    """Per cent of steps right: of all, of those with given labels, and of each action."""
    right = np.concatenate([predict(each.measures()) == each.labels for each in examples])
    labels = np.concatenate([each.labels for each in examples])
    given = np.concatenate([np.full(len(each.labels), each.given) for each in examples])
    parts = [right, right[given], *(right[labels == action] for action in range(UNSEEN))]
    return [100 * part.mean() if len(part) else np.nan for part in parts]


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("mocap", nargs="+", type=Path)
    parser.add_argument("--segments", type=Path, required=True)
    parser.add_argument("-o", "--output", type=Path, required=True)
    options = parser.parse_args()
    clips = [clip for folder in options.mocap for clip in read_clips(folder)]
    examples = list(labelled(clips, read_segments(options.segments)))
    tested = [each for each in examples if each.subject in TESTED]
    rng = np.random.default_rng(0)
    pieces = draw([each for each in examples if each.subject not in TESTED], _PIECES, rng)
    model = fit_crf(pieces)
    model.save(options.output)
    print("| Model | all | given labels |", " | ".join(NAMES[:UNSEEN]), "|")
    for name, predict in [
        ("HMM", fit_hmm(pieces)),
        ("CRF, no context", fit_crf(pieces, NO_CONTEXT).predict),
        ("CRF with context", model.predict),
    ]:
        print(f"| {name} |", " | ".join(f"{value:.1f}" for value in scores(predict, tested)), "|")
    print("Steps tested:", np.bincount(np.concatenate([each.labels for each in tested])))


if __name__ == "__main__":
    main()
