"""Learning the part filters from where the joints are in rendered crops."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from tqdm import tqdm

from kinemix.core.body.skeleton import BODY, HIPS
from kinemix.core.camera import ray_frame
from kinemix.core.descriptors import parts
from kinemix.core.descriptors.parts import COARSE, FINE, GRID, MERGED, PLACES
from kinemix.training.mocap.bank import Bank
from kinemix.training.network import Tree, random_matrix
from kinemix.training.recipes.hog.crops import Crops, draw_crops
from kinemix.training.synthesis.body import PARTS

_EDGES, _NARROW, _WIDE = 32, 64, 128  # channels at the three scales
_BATCH, _RATE = 48, 5e-3
_ROUND, _FRESH, _POOL = 100, 2240, 30_000  # steps, the examples drawn for them, and those kept
_QUANTUM = 1 / 24  # cell maps wait in the pool as bytes
_ARMS = np.array([any(part in name for part in ("Shoulder", "Arm", "Hand")) for name in BODY.names])
_LEGS = np.array(["Leg" in name for name in BODY.names])
_COLUMNS = np.where(_ARMS, 0, np.where(_LEGS, 1, 2))  # limbs point along themselves, others ahead
_MINOR = np.array(
    [any(part in name for part in ("Spine", "Shoulder", "Hips")) for name in BODY.names]
)
_IMPORTANCE = np.where(_MINOR, 0.3, 1.0) / np.where(_MINOR, 0.3, 1.0).sum()
# Telling these regions apart is practice that speeds up learning; tracking has no use for it.
_REGIONS = ["head nose mane bun neck", "chest belly pelvis pack bust collar", "arm sleeve"]
_REGIONS += ["forearm", "hand", "thigh hem", "knee shin", "foot"]
_REGION_OF = np.full(256, len(_REGIONS), np.uint8)
_REGION_OF[: len(PARTS)] = [[part in r.split() for r in _REGIONS].index(True) for part in PARTS]


def learn_parts(
    bank: Bank, photos: np.ndarray, steps: int, rng: np.random.Generator
) -> dict[str, np.ndarray]:
    trainer = PartsTrainer(bank, photos, rng)
    rounds = tqdm(range(0, steps, _ROUND), "Learning the part filters", leave=False, disable=None)
    for done in rounds:
        rate = _RATE * (1.01 - done / steps)
        error = trainer.run_round(min(_ROUND, steps - done), rate)
        rounds.set_postfix_str(f"off by {error:.1f}% of the window")
    return trainer.arrays()


class PartsTrainer:
    """The filters, their optimiser, and a pool of examples that is renewed as it is used."""

    def __init__(self, bank: Bank, photos: np.ndarray, rng: np.random.Generator) -> None:
        self.bank, self.photos, self.rng = bank, photos, rng
        self.weights = _initial_weights(rng)
        self.moments = _optimiser(0.0).init(self.weights)
        self.steps = 0
        self.pool: list[tuple[np.ndarray, ...]] = []

    def run_round(self, steps: int, rate: float) -> float:
        """Return the joints' error, as a percentage of the window's side."""
        count, errors = steps * _FRESH // _ROUND, []
        for crops in draw_crops(self.bank, self.photos, count, self.rng, 0.3, absent=0.1):
            self.pool += zip(*_examples(crops), strict=True)
        del self.pool[:-_POOL]
        for _ in range(steps):
            self.steps += 1
            rows = [self.pool[row] for row in self.rng.integers(len(self.pool), size=_BATCH)]
            batch = [np.stack(column) for column in zip(*rows, strict=True)]
            self.weights, self.moments, error = _step(
                self.weights, self.moments, batch, rate * min(1, self.steps / 30)
            )
            errors.append(float(error))
        return 100 * float(np.mean(errors))

    def arrays(self) -> dict[str, np.ndarray]:
        kept = [name for name in self.weights if not name.startswith("regions")]
        return {name: np.asarray(self.weights[name], np.float16) for name in kept}


def _examples(crops: Crops) -> tuple[np.ndarray, ...]:
    """Cell maps; the joints' places, and depths and directions; 2 x 2 regions a place; presence."""
    cells = np.array([parts.cell_map(image) for image in crops.images[:, 0]])
    joints, frame = crops.shots.joints[:, 0], ray_frame(crops.windows[:, :2])
    depths = ((joints - joints[:, HIPS].mean(1, keepdims=True)) @ frame)[..., 2:]
    axes = crops.shots.rotations[:, 0].swapaxes(-1, -2)[:, np.arange(len(BODY.names)), _COLUMNS]
    middles = ((np.arange(2 * GRID) + 0.5) / (2 * GRID) * crops.parts.shape[1]).astype(int)
    regions = _REGION_OF[crops.parts[:, middles][:, :, middles]].reshape(-1, GRID, 2, GRID, 2)
    return (
        np.rint(cells / _QUANTUM).clip(-127, 127).astype(np.int8),
        crops.joints.astype(np.float32),
        np.concatenate([4 * depths, axes @ frame], -1, dtype=np.float32),
        regions.transpose(0, 2, 4, 1, 3).reshape(len(cells), 4, -1),
        crops.present.astype(np.float32),
    )


def _initial_weights(rng: np.random.Generator) -> Tree:
    weights = {}

    def add(name: str, rows: int, columns: int, gain: float, bias: bool = True) -> None:
        weights[name] = random_matrix(rows, columns, gain, rng)
        if bias:
            weights[name + ".bias"] = np.zeros(columns)

    places = (GRID // 2) ** 2
    add("edges", 16 * parts.CHANNELS, _EDGES, 1.4)
    add("fine", 4 * _EDGES, _NARROW, 1.2)
    add("coarse", 4 * _NARROW, _WIDE, 1)
    add("place", places, _WIDE, 1, bias=False)
    add("up", _WIDE, 4 * _NARROW, 0.7)
    for name in FINE + COARSE + MERGED:
        width = _WIDE if name in COARSE else _NARROW
        add(name + ".in", width, width // 2, 1.4)
        add(name, 9 * width // 2, width // 2, 1.4, bias=False)
        add(name + ".out", width // 2, width, 0.3)
        if name in COARSE:
            add(name + ".far", places, places, 0.3, bias=False)
    add("maps", _NARROW, 3 * len(BODY.names), 0.1, bias=False)
    add("shape", 4 * len(BODY.names), _NARROW, 0.1, bias=False)
    add("regions", _NARROW, 4 * (len(_REGIONS) + 1), 0.1)
    add("whole", _WIDE, 1 + 4 * len(BODY.names), 0.1)
    return {name: jnp.asarray(value, jnp.float32) for name, value in weights.items()}


def convolve(maps: Any, filters: Any, side: int, stride: int) -> Any:
    kernel, layout = filters.reshape(side, side, maps.shape[-1], -1), ("NHWC", "HWIO", "NHWC")
    return jax.lax.conv_general_dilated(
        maps, kernel, (stride, stride), [(1, 1)] * 2, dimension_numbers=layout
    )


def _loss(
    weights: Tree, cells: Any, joints: Any, shapes: Any, regions: Any, present: Any
) -> tuple[Any, Any]:
    levels = parts.respond(weights, cells.astype(jnp.float32) * _QUANTUM, convolve)
    logs, places, shape, presence = parts.read_maps(weights, *levels)
    # Each joint belongs to its four nearest places, and each of them must point at it.
    inside = jnp.clip(joints, PLACES.min(), PLACES.max())[..., None]
    near = jnp.maximum(1 - GRID * jnp.abs(PLACES - inside), 0).prod(2)
    misses = GRID * jnp.abs(places - joints[..., None]).sum(2)
    chances = jnp.exp(logs)
    pointing = (2 * near + jax.lax.stop_gradient(0.3 * chances)) * misses
    each = (pointing - near * logs).sum(-1) + 1.2 * jnp.abs(shape - shapes).sum(-1)
    detection = jax.nn.softplus(presence * (1 - 2 * present))
    guesses = (levels[0] @ weights["regions"] + weights["regions.bias"]).swapaxes(1, 2)
    guesses = jax.nn.log_softmax(guesses.reshape(len(cells), 4, -1, GRID * GRID), 2)
    truth = jax.nn.one_hot(regions, guesses.shape[2], axis=2)
    segmentation = -(truth * guesses).sum(2).mean((1, 2))
    loss = (present * (each @ _IMPORTANCE + 10 * segmentation) + 2 * detection).mean()
    errors = jnp.linalg.norm((chances[:, :, None] * places).sum(-1) - joints, axis=-1)
    return loss, present @ errors @ _IMPORTANCE / present.sum()


def _optimiser(rate: Any) -> optax.GradientTransformation:
    return optax.contrib.muon(rate, ns_steps=4, beta=0.9, weight_decay=0.03)


@jax.jit(donate_argnums=(0, 1))
def _step(weights: Tree, moments: Any, batch: list, rate: Any) -> tuple[Tree, Any, Any]:
    gradients, error = jax.grad(_loss, has_aux=True)(weights, *batch)
    changes, moments = _optimiser(rate).update(gradients, moments, weights)
    return optax.apply_updates(weights, changes), moments, error
