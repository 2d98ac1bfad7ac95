import numpy as np
import pytest
from sklearn.svm import LinearSVC

from fastdigits import _core


def products(rows):
    i, j = np.tril_indices(rows.shape[1])
    return rows[:, i].astype(float) * rows[:, j]


@pytest.mark.parametrize(("count", "width", "classes"), [(1, 1, 1), (49, 16, 7), (100, 37, 13)])
def test_scores_are_weighted_sums_of_products(count, width, classes, isa):
    rng = np.random.default_rng(0)
    rows = rng.standard_normal((count, width), np.float32)
    forms = rng.standard_normal((classes, width * (width + 1) // 2), np.float32)
    np.testing.assert_allclose(
        _core.score_quadratic(rows, forms), products(rows) @ forms.T, atol=1e-4
    )


@pytest.mark.parametrize("cost", [0.2, 3])
def test_fit_agrees_with_liblinear_on_explicit_products(cost, isa):
    rows = np.random.default_rng(0).standard_normal((300, 32), np.float32) / 5
    labels = (rows[:, :3] ** 2).argmax(axis=1)
    # These weights make the dot product of two rows of products equal (x . y)^2.
    weights = np.sqrt(2 - np.equal(*np.tril_indices(32)))
    peer = LinearSVC(C=cost, fit_intercept=False, tol=1e-8).fit(products(rows) * weights, labels)
    forms = _core.fit_quadratic(rows, labels, 3, cost, 1e-6)
    np.testing.assert_allclose(forms, peer.coef_ * weights, atol=2e-3)


@pytest.mark.parametrize(
    ("shape", "labels"), [((0, 16), 0), ((4, 0), 4), ((4, 17), 4), ((4, 16), 3)]
)
def test_fit_checks_shapes(shape, labels):
    with pytest.raises(ValueError, match="expected"):
        _core.fit_quadratic(np.ones(shape, np.float32), np.zeros(labels, np.int64), 2, 1, 0.1)


def test_scoring_checks_shapes():
    with pytest.raises(ValueError, match="each pair"):
        _core.score_quadratic(np.ones((2, 4), np.float32), np.ones((2, 9), np.float32))
