"""Learning the face model from examples."""

import numpy as np

from kinemix.core.body.quaternions import to_vector
from kinemix.core.cues.face import points
from kinemix.core.cues.face.model import FaceModel, turn_terms, unturn
from kinemix.core.cues.face.points import FACING
from kinemix.core.cues.face.shapes import ShapeSpace, align, procrustes_distances
from kinemix.models.kernel_map import KernelMap, fit_pca
from kinemix.models.spectral import EMBEDDED, fit_spectral
from kinemix.training.faces.examples import Examples

LATENTS = 6  # as in the thesis
_CENTRES = 120
_FRONTAL = np.cos(np.radians(20))  # of the turn of the faces that the mean one is taken from
_LANDMARK_NOISE = 0.7  # millimetres that real faces may differ by in ways that renders do not
_TERM_NOISE = 0.01  # keeps the polynomials of the turn tame where examples are few
_CHANGE = 0.3  # the latents' usual change between keyframes, as a share of their whole spread


def fit_face_model(examples: Examples, rng: np.random.Generator) -> FaceModel:
    examples = examples.with_mirror_images()
    examples = examples[rng.permutation(len(examples.person))]
    neutral = _mean_face(examples)
    turns, shapes = unturn(examples.landmarks, neutral)
    terms = turn_terms(turns)
    features = np.hstack([terms, (shapes - neutral).reshape(len(turns), -1)])
    noise = np.where(np.arange(features.shape[1]) < terms.shape[1], _TERM_NOISE, _LANDMARK_NOISE)
    turn_weights = _ridge(features, to_vector(turns.swapaxes(1, 2) @ examples.turn), noise)
    # The network understates the expressions of a turned face, so only neutral ones show the bias.
    still = ~examples.face.any(1)
    causes, measures = (
        _less_person(values[still], examples.person[still])
        for values in (terms, points.measure(shapes))
    )
    biases = _ridge(causes, measures, np.full(terms.shape[1], _TERM_NOISE))
    return FaceModel(neutral, turn_weights, biases, fit_shape_space(examples, neutral))


def fit_shape_space(examples: Examples, neutral: np.ndarray, linear: bool = False) -> ShapeSpace:
    """The sparse spectral model on Procrustes distances, or for comparison the `linear` one."""
    aligned = turned_shapes(examples[~examples.covered], neutral)
    flat = aligned.reshape(len(aligned), -1).astype(np.float32)
    if linear:
        encoder = fit_pca(flat, LATENTS)
        decoder = KernelMap(flat.mean(0), np.asarray(encoder.linear).T)
    else:
        distances = procrustes_distances(aligned[:EMBEDDED])
        encoder, decoder = fit_spectral(flat, LATENTS, "isomap", _CENTRES, distances)
    precision = np.linalg.inv(np.cov(encoder.transform(flat).T) * _CHANGE**2)
    return ShapeSpace(_reference(neutral), encoder, decoder, precision)


def turned_shapes(examples: Examples, neutral: np.ndarray) -> np.ndarray:
    """Shapes [N, P, 3] with everybody's own proportions taken out, so that only changes remain."""
    turns, shapes = unturn(examples.landmarks, neutral)
    seen = (_less_person(shapes, examples.person) + shapes.mean(0)) @ turns.swapaxes(1, 2) @ FACING
    return align(seen, _reference(neutral))[0]


def _reference(neutral: np.ndarray) -> np.ndarray:
    return ((neutral - neutral.mean(0)) @ FACING)[:, :2]


def _mean_face(examples: Examples) -> np.ndarray:
    """[P, 3] millimetres in the head's frame."""
    frontal = examples[(examples.turn[:, 2, 2] > _FRONTAL) & ~examples.covered]
    centres = frontal.landmarks[:, points.RIGID].mean(1, keepdims=True)
    shapes = (frontal.landmarks - centres) @ FACING @ frontal.turn
    eyes = shapes[:, points.named("outer_corner", "inner_corner"), 0] @ [0.5, -0.5, 0.5, -0.5]
    return (shapes * (points.EYE_DISTANCE / eyes)[:, None, None]).mean(0)


def _less_person(values: np.ndarray, person: np.ndarray) -> np.ndarray:
    """`values` [N, ...] less the mean of each row's person."""
    result = values.copy()
    for one in np.unique(person):
        result[person == one] -= values[person == one].mean(0)
    return result


def _ridge(X: np.ndarray, Y: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """The least-squares weights [I, D] if inputs `X` [N, I] had a further `noise` [I]."""
    return np.linalg.solve(X.T @ X + len(X) * np.diag(noise**2), X.T @ Y)
