import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize

from kinemix.core.solving import points
from kinemix.core.solving.problem import Linearised, Problem, derivative
from kinemix.core.solving.term import EYE, ONE, Term


def random_problem(rng, knots, **kind):
    time, terms = np.cumsum(rng.uniform(0.03, 0.2, knots)), {}
    for order in range(3):
        weights = rng.normal(size=(knots if order else 1, 4, EYE + 1))
        weights *= rng.random(weights.shape) < 0.3
        arrays = rng.normal(size=(knots, 4, 3)), rng.normal(size=(knots, 4, 3, 3)) / 10**order
        terms[str(order)] = Term.of(weights, *arrays, rng.random((knots, 4)), order=order, **kind)
    return Problem(time, rng.normal(size=(knots, EYE + 1, 3)), points.link(2, True), terms)


def plain_residuals(problem, shifts):
    """Each term by its definition, without kernels or bands."""
    joints, found = problem.joints + problem.link @ shifts.reshape(len(problem.time), -1, 3), []
    time = problem.time
    for term in problem.terms.values():
        for k in range(min(term.order, 1), len(time) - (term.order == 2)):
            weights = term.weights[k % len(term.weights)]
            near = range(k - min(term.order, 1), k + 1 + (term.order == 2))
            values = (weights @ joints[near]).reshape(len(near), -1)
            top = np.polyfit(time[near] - time[k], values, term.order)[0] * max(term.order, 1)
            miss = top.reshape(-1, 3) - term.targets[k]
            found += [
                np.sqrt(s) * a @ m
                for s, a, m in zip(term.shares[k], term.axes[k], miss, strict=True)
            ]
    return np.ravel(found)


@given(st.integers(0, 2**16), st.integers(1, 5))
def test_one_step_is_the_dense_least_squares_answer(seed, knots):
    problem, size = random_problem(np.random.default_rng(seed), knots), 9 * knots
    start = plain_residuals(problem, np.zeros(size))
    design = np.array([plain_residuals(problem, column) - start for column in np.eye(size)]).T
    hessian = design.T @ design + 1e-2 * np.eye(size)
    shifts = np.linalg.solve(hessian, -design.T @ start).reshape(knots, -1, 3)
    assert problem.solve((1,)) == pytest.approx(problem.joints + problem.link @ shifts, abs=1e-5)
    assert problem.costs(problem.joints).sum() == pytest.approx(start @ start)
    assert Linearised(problem, problem.joints).blocks(knots)[0] == pytest.approx(hessian, abs=1e-6)


@pytest.mark.parametrize("kind", [{"robust": 1.5}, {"one_sided": True}])
def test_the_gradient_is_that_of_the_cost(kind):
    rng = np.random.default_rng(0)
    problem = random_problem(rng, 5, **kind)
    nudge = 1e-6 * rng.normal(size=(5, 3, 3))
    up, down = (problem.costs(problem.joints + problem.link @ n).sum() for n in (nudge, -nudge))
    gradient = Linearised(problem, problem.joints).gradient
    assert (up - down) / 4 == pytest.approx(np.vdot(gradient, nudge), rel=1e-4)


def test_a_robust_term_ends_at_the_minimum_that_ignores_an_outlier():
    targets = np.array([[0, 0, 0], [0.1, 0, 0], [0, 0.1, 0], [5, 5, 0.0]])
    term = Term.of(ONE[[0] * 4], targets, np.eye(3) / 0.1, np.ones((1, 1)), robust=2.0)
    problem = Problem(np.zeros(1), np.ones((1, EYE + 1, 3)), points.link(1), {"near": term})
    best = minimize(lambda x: np.log1p(((x - targets) ** 2).sum(1) / 0.04).sum(), np.zeros(3)).x
    assert problem.solve((5, 2) + (1,) * 8)[0, 0] == pytest.approx(best, abs=1e-3)


def test_held_knots_stay():
    problem = random_problem(np.random.default_rng(1), 5)
    problem.held = [0, 3]
    moved = np.abs(problem.solve((1,)) - problem.joints).max((1, 2))
    assert moved[[0, 3]].max() < 1e-6 and moved[[1, 2, 4]].min() > 0.01


def test_derivatives_are_exact_for_a_parabola_on_uneven_knots():
    time = np.array([0, 0.1, 0.13, 0.3, 0.35])
    values = np.multiply.outer(3 * time**2, np.ones((1, 3)))
    assert derivative(time, values, 2)[1:-1] == pytest.approx(6)


@pytest.mark.parametrize("count", [12, 15])
def test_each_point_moves_alone(count):
    read = np.vstack([ONE[EYE], points.POINTS[:count]])
    assert read @ points.link(count, True) == pytest.approx(np.eye(count + 1))
