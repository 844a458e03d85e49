"""The estimators of the published comparison, in degrees per joint angle, and the pose spaces."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation
from sklearn.neighbors import NearestNeighbors

from kinemix.core.body import state
from kinemix.core.body.inverse import pose_rotations
from kinemix.core.body.skeleton import BODY
from kinemix.core.cues.model import PoseModel
from kinemix.core.errors import KinemixError
from kinemix.core.progress import Progress
from kinemix.models.bases import LinearBasis, RBFBasis
from kinemix.models.bme import BayesianMixtureOfExperts
from kinemix.models.factored_filter import FactoredFilter
from kinemix.models.kbme import KernelBME, KernelPCABasis
from kinemix.models.mixture import MODES, Mixture
from kinemix.models.spaces import FullSpace, KernelPCASpace, PoseSpace
from kinemix.training.comparing.activities import ACTIVITIES, Examples, film, headings, select
from kinemix.training.comparing.spaces import compare_spaces
from kinemix.training.heads import KEPT
from kinemix.training.mocap.bank import Bank
from kinemix.training.mocap.clips import RATE, Clip, split
from kinemix.training.recipes.silhouette.recipe import SilhouetteRecipe

# The axes about which each joint is free to turn; the others have all three.
_HINGES = {"Shoulder": "yz", "ForeArm": "y", "Leg": "x", "ToeBase": ""}
ANGLES = np.array(
    [
        [
            axis in _HINGES.get(name.removeprefix("Left").removeprefix("Right"), "xyz")
            for axis in "xyz"
        ]
        for name in BODY.names
    ]
)
COLUMNS = ("Nearest neighbour", "RVM", "BME", "kBME", "kBME, outline")


@dataclass(frozen=True)
class Sizes:
    examples: int = 4000  # to train on, per activity
    sequences: int = 30  # to test on, per activity
    centres: int = 200  # of the kernel experts; the other kernels are sized in proportion
    poses: int = 10_000  # to learn the pose spaces from


@dataclass(frozen=True)
class Method:
    predict: Callable[[Examples], Mixture]  # in the coordinates of `space`
    space: PoseSpace


def compare(
    clips: list[Clip],
    *,
    seed: int = 0,
    sizes: Sizes = Sizes(),
    progress: Progress | None = None,
) -> str:
    """Markdown tables for models per activity, for one global model, and for the pose spaces."""
    progress = progress or Progress()
    rng = np.random.default_rng(seed)
    takes = {name: chosen for name in ACTIVITIES if len(chosen := select(clips, name)) >= 5}
    if not takes:
        names = ", ".join(ACTIVITIES).lower()
        raise KinemixError(f"The folder's index.tsv must describe five takes of one of: {names}.")
    bank, unseen = (Bank.of(group) for group in split(clips))
    progress.notify("Rendering the activities")
    arrays = SilhouetteRecipe("shape-context").learn_codebooks(bank, rng.spawn(1)[0])
    filming = sizes.examples, sizes.sequences, arrays, rng
    activities = {name: film(chosen, *filming) for name, chosen in takes.items()}

    progress.notify("Fitting the global models")
    pooled = Examples.join(activity.training for activity in activities.values())
    everything = list(_fit(pooled, sizes.centres, seed, pooled=True))
    model = PoseModel.load("silhouette", "bme")
    shipped = Method(lambda examples: model.predict(examples.outlines), model.space)
    separate, together = [], []
    for name, activity in activities.items():
        progress.notify(f"Fitting and testing: {name.lower()}")
        own = _fit(activity.training, sizes.centres, seed)
        separate.append([name, *(_cell(method, activity.sequences) for method in own)])
        together.append([name, *(_cell(method, activity.sequences) for method in everything)])
        together[-1].append(_cell(shipped, activity.sequences) if activity.unseen_subjects else "")
    for name in filter(takes.__contains__, ("Walking", "Running")):
        progress.notify(f"Fitting and testing: {name.lower()} from one side")
        activity = film(takes[name], *filming, side_view=True)
        own = _fit(activity.training, sizes.centres, seed)
        separate.append(
            [f"{name}, one person and side", *(_cell(method, activity.sequences) for method in own)]
        )
    progress.notify("Comparing the pose spaces")
    return "\n\n".join(
        [
            "Degrees per joint angle, per frame / tracked:",
            _table([["One model per activity", *COLUMNS], *separate]),
            _table([["One global model", *COLUMNS, "Shipped BME"], *together]),
            _table(compare_spaces(bank, unseen, sizes.poses, sizes.centres * 3 // 2, rng)),
        ]
    )


def angle_error(predicted: np.ndarray, states: np.ndarray) -> float:
    """Each joint angle's root-mean-square error in degrees over states [N, SIZE], averaged."""
    ours, true = (BODY.to_local(pose_rotations(each)) for each in (predicted, states))
    turns = Rotation.from_matrix((true.swapaxes(-1, -2) @ ours).reshape(-1, 3, 3))
    errors = turns.as_rotvec(degrees=True).reshape(len(states), -1, 3)[:, ANGLES]
    return float(np.sqrt((errors**2).mean(0)).mean())


def _fit(training: Examples, centres: int, seed: int, pooled: bool = False) -> Iterator[Method]:
    """The methods of COLUMNS, with five kernel experts, or ten linear ones for `pooled` data."""
    experts = 10 if pooled else 5
    X, Y = training.contexts, training.states
    full = FullSpace(state.scales(), KEPT)
    yield Method(_nearest_neighbours(X, Y), full)
    basis = LinearBasis() if pooled else RBFBasis(centres, width=1.0, random_state=seed)
    options: dict[str, Any] = {
        "temperature": state.TEMPERATURE,
        "max_iter": 5,
        "random_state": seed,
    }
    reduced = KernelPCASpace(state.scales(), KEPT, n_components=24)
    for estimator, space in (
        (BayesianMixtureOfExperts(1, basis, max_iter=1), full),
        (BayesianMixtureOfExperts(experts, basis, **options), full),
        (KernelBME(experts, KernelPCABasis(centres // 2, centres), **options), reduced.fit(Y)),
    ):
        estimator.fit(X, space.encode(Y), _by_heading(Y, estimator.n_experts))
        yield Method(_on_contexts(estimator), space)
    dense = KernelBME(experts, KernelPCABasis(centres * 3 // 4, 2 * centres), **options)
    dense.fit(training.outlines, reduced.encode(Y), _by_heading(Y, experts))
    yield Method(lambda examples: dense.predict_mixture(examples.outlines), reduced)


def _on_contexts(estimator: BayesianMixtureOfExperts) -> Callable[[Examples], Mixture]:
    return lambda examples: estimator.predict_mixture(examples.contexts)


def _by_heading(states: np.ndarray, count: int) -> np.ndarray:
    """Responsibilities [N, count] by the way that the hips face, which an outline leaves open."""
    return np.eye(count)[headings(states).argsort().argsort() * count // len(states)]


def _nearest_neighbours(X: np.ndarray, Y: np.ndarray) -> Callable[[Examples], Mixture]:
    """The nearest examples as a mixture, weighted by rank, so that the filter can choose."""
    index = NearestNeighbors(n_neighbors=MODES).fit(X)
    variances = np.median((Y[index.kneighbors(X[:1000])[1][:, 1]] - Y[:1000]) ** 2, 0) + 1e-6
    weights = 1 / np.arange(1, MODES + 1)

    def predict(examples: Examples) -> Mixture:
        means = Y[index.kneighbors(examples.contexts)[1]]
        shares = np.tile(weights / weights.sum(), (len(means), 1))
        return Mixture(shares, means, np.broadcast_to(variances, means.shape))

    return predict


def _cell(method: Method, sequences: list[Examples]) -> str:
    """The errors of the most probable mode, before and after the filter."""
    alone, tracked = [], []
    for sequence in sequences:
        mixtures = method.predict(sequence)
        mixtures = state.placed(mixtures, sequence.windows)
        tracker = FactoredFilter(method.space.scales, state.TEMPERATURE)
        alone.append(method.space.decode(mixtures).best())
        for frame in range(len(sequence.states)):
            tracked.append(method.space.decode(tracker.step(frame / RATE, mixtures[frame])).best())
    states = np.vstack([sequence.states for sequence in sequences])
    return " / ".join(f"{angle_error(np.vstack(poses), states):.1f}" for poses in (alone, tracked))


def _table(rows: list[list[str]]) -> str:
    rows = [rows[0], ["---"] * len(rows[0]), *rows[1:]]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
