import numpy as np
import pytest
from numpy.testing import assert_array_equal

import fastdigits as fd
import knn_oracle as oracle

RULES = [("l2", "uniform"), ("l1", "distance"), ("cosine", "similarity"), ("cosine", "distance")]


@pytest.fixture
def crowded():
    """So few distinct points that distances and votes often tie."""
    r = np.random.default_rng(0)
    return r.integers(-1, 2, (150, 4)), r.integers(0, 5, 150)


@pytest.mark.parametrize(("metric", "weights"), RULES)
@pytest.mark.parametrize("tie_break", ["lowest", "nearest"])
@pytest.mark.parametrize("k", [1, 2, 6, 100])
def test_votes_match_a_plain_count(crowded, metric, weights, tie_break, k):
    X, y = crowded
    distances, rows = fd.knn_search(X[100:], X[:100], k, metric=metric)
    expected = [
        oracle.vote(y[near], far, weights, tie_break)
        for near, far in zip(rows, distances, strict=True)
    ]
    rule = {"metric": metric, "weights": weights, "tie_break": tie_break}
    assert_array_equal(fd.knn_predict(X[100:], X[:100], y[:100], k, **rule), expected)


def test_distance_weights_survive_tiny_distances():
    references = np.array([[1], [4], [4]]) * 1e-320
    assert fd.knn_predict([[0]], references, [1, 0, 0], 3, weights="distance") == [1]


@pytest.mark.parametrize(("metric", "weights"), RULES)
def test_sweep_leaves_each_row_out(crowded, metric, weights):
    X, y = (array[:60] for array in crowded)
    ks, rule = [7, 1, 59, 7, 2], {"metric": metric, "weights": weights}

    def misread(i, k):
        return fd.knn_predict(X[[i]], np.delete(X, i, 0), np.delete(y, i), k, **rule)[0] != y[i]

    assert_array_equal(
        fd.sweep_k(X, y, ks, **rule), [sum(misread(i, k) for i in range(60)) for k in ks]
    )


def test_sweep_on_a_test_set_counts_unseen_labels_as_errors(crowded):
    X, y = crowded
    truth = np.where(np.arange(50) < 5, 99, y[100:])
    expected = [(fd.knn_predict(X[100:], X[:100], y[:100], k) != truth).sum() for k in range(1, 9)]
    found = fd.sweep_k(X[:100], y[:100], range(1, 9), X_test=X[100:], y_test=truth)
    assert_array_equal(found, expected)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"ks": []}, "empty"),
        ({"ks": [4]}, r"\b3\b.*\b4"),
        ({"X_test": np.eye(4)}, "together"),
        ({"X_test": np.eye(4), "y_test": list("0123")}, "numbers or both be text"),
    ],
)
def test_sweep_names_bad_arguments(change, message):
    with pytest.raises(ValueError, match=message):
        fd.sweep_k(np.eye(4), range(4), **{"ks": [1]} | change)


@pytest.mark.parametrize(
    ("name", "l2_errors", "l1_errors", "cosine_errors"),
    [
        ("mnist", [309, 295, 312, 367, 391], 382, 270),
        ("fashion-mnist", [1503, 1459, 1446, 1538, 1625], 1377, 1422),
    ],
)
def test_known_error_counts(dataset, name, l2_errors, l1_errors, cosine_errors):
    X_train, y_train, X, y = dataset(name)

    def errors(k, metric):
        return (fd.knn_predict(X, X_train, y_train, k=k, metric=metric) != y).sum()

    assert fd.sweep_k(X_train, y_train, [1, 3, 5, 15, 25], X_test=X, y_test=y).tolist() == l2_errors
    assert errors(25, "l2") == l2_errors[-1]
    assert errors(5, "l1") == l1_errors
    assert errors(5, "cosine") == cosine_errors


def test_the_two_misread_among_the_first_hundred(dataset):
    X_train, y_train, X, y = dataset("mnist")
    predicted = fd.knn_predict(X[:100], X_train, y_train, k=15)
    wrong = predicted != y[:100]
    assert (y[:100][wrong].tolist(), predicted[wrong].tolist()) == ([2, 2], [1, 7])
