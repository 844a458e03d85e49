import numpy as np
from sklearn.linear_model import LogisticRegression

from kinemix.models.gates import fit_gates
from kinemix.models.mixture import softmax


def labelled(rows):
    rng = np.random.default_rng(0)
    design = rng.standard_normal((rows, 10))
    chances = softmax(design[:, :2] @ np.array([[2, -2, 0], [0, 1, -2]]))
    return design, (chances.cumsum(1) < rng.random((rows, 1))).sum(1), chances


def test_fixed_precisions_give_penalised_logistic_regression():
    design, labels, _ = labelled(300)
    gates = fit_gates(design, np.eye(3)[labels], ard=False)
    expected = LogisticRegression(C=1, fit_intercept=False, tol=1e-9).fit(design, labels)
    np.testing.assert_allclose(gates.weights, expected.coef_.T, atol=1e-5)


def test_irrelevant_inputs_are_pruned():
    design, labels, chances = labelled(1000)
    gates = fit_gates(design, np.eye(3)[labels], steps=40)
    assert np.isfinite(gates.precisions[:2]).all()
    assert np.isinf(gates.precisions[2:]).sum() >= 4
    assert np.abs(softmax(design @ gates.weights) - chances).mean() < 0.03
