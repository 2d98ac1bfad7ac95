import copy
import pickle
from unittest.mock import Mock

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import neighbors
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator
from threadpoolctl import threadpool_limits

import fastdigits as fd
from fastdigits import _arrays, _core
from fastdigits.neighbors.searcher import Searcher


@pytest.fixture
def problem():
    r = np.random.default_rng(0)
    y = r.integers(0, 4, 460)
    X = r.standard_normal((460, 12)) + y[:, None] / 2
    return X[:400], y[:400], X[400:]


def test_check_estimator():
    check_estimator(fd.KNeighborsClassifier(), on_skip=None)


@pytest.mark.parametrize("weights", ["uniform", "distance"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"p": 1},
        {"metric": "minkowski", "p": 1},
        {"metric": "cosine"},
        {"metric": "l2", "p": 1},
        {"algorithm": "brute", "n_jobs": -1},
    ],
)
def test_agrees_with_scikit_learn(problem, weights, options):
    X, y, queries = problem
    ours = fd.KNeighborsClassifier(6, weights=weights, **options).fit(X, y)
    theirs = neighbors.KNeighborsClassifier(6, weights=weights, **options).fit(X, y)
    assert_array_equal(ours.predict(queries), theirs.predict(queries))
    assert_allclose(ours.predict_proba(queries), theirs.predict_proba(queries))
    assert_allclose(ours.kneighbors(queries), theirs.kneighbors(queries))
    assert_array_equal(ours.kneighbors(None, 3, False), theirs.kneighbors(None, 3, False))


@pytest.mark.parametrize("weights", ["uniform", "distance"])
@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_sample_weights_are_repeated_rows(problem, weights, class_weight):
    X, y, queries = problem
    counts = np.random.default_rng(1).choice([0, 0, 0, 1, 3], len(X))
    queries = np.vstack([queries, X[:30]])
    model = fd.KNeighborsClassifier(7, weights=weights, class_weight=class_weight)
    repeated = model.fit(X.repeat(counts, 0), y.repeat(counts)).predict_proba(queries)
    assert_allclose(model.fit(X, y, counts).predict_proba(queries), repeated)


def test_the_last_neighbour_counts_in_part():
    model = fd.KNeighborsClassifier(2).fit([[0], [1], [2]], [0, 1, 2], [0.5, 1, 5])
    assert_allclose(model.predict_proba([[0]]), [[0.25, 0.5, 0.25]])
    with pytest.raises(ValueError, match="weights total 1"):
        model.fit([[0], [1]], [0, 1], [0.5, 0.5]).predict([[0]])


def test_class_weights_multiply_votes():
    model = fd.KNeighborsClassifier(3, class_weight={"a": 1, "b": 6})
    model.fit([[0], [1], [2], [9]], ["a", "a", "b", "b"])
    assert_allclose(model.predict_proba([[0]]), [[0.25, 0.75]])


def test_class_weights_find_digits_that_are_text():
    model = fd.KNeighborsClassifier(2, class_weight={"7": 3}).fit([[0], [1]], ["1", "7"])
    assert_allclose(model.predict_proba([[0]]), [[0.25, 0.75]])


@pytest.mark.parametrize(("n_jobs", "threads"), [(None, 7), (-1, 7), (-2, 6), (2, 2), (99, 7)])
def test_n_jobs_limits_the_threads(problem, monkeypatch, n_jobs, threads):
    X, y, queries = problem
    seen, search = set(), Searcher._search_chunk

    def watched(*arguments):
        seen.add(fd.info()["threads"])
        return search(*arguments)

    monkeypatch.setattr(Searcher, "_search_chunk", watched)
    with threadpool_limits(7, "openmp"):
        if fd.info()["threads"] == 1:
            pytest.skip("built without OpenMP")
        model = fd.KNeighborsClassifier(n_jobs=n_jobs).fit(X, y)
        for method in (model.predict, model.predict_proba, model.kneighbors):
            method(queries)
        assert (seen, fd.info()["threads"]) == ({threads}, 7)


def test_partial_fit_equals_one_fit(problem):
    X, y, queries = problem
    order = np.argsort(y, kind="stable")[::-1]  # each part brings a class that sorts first
    X, y, weights = X[order], y[order], np.repeat([1, 2], 200)
    X[:20] = np.abs(X[:20]).round()  # so the first part is held as bytes
    model = fd.KNeighborsClassifier()
    for start in range(0, 400, 20):
        part = slice(start, start + 20)
        model.partial_fit(X[part], y[part], sample_weight=weights[part] if start >= 200 else None)
        model.predict(queries)
    whole = fd.KNeighborsClassifier().fit(X, y, weights)
    assert_array_equal(model.predict_proba(queries), whole.predict_proba(queries))


def test_copies_grow_apart(problem):
    X, y, _ = problem
    model = fd.KNeighborsClassifier().partial_fit(X[:99], y[:99]).partial_fit(X[99:100], y[99:100])
    twin = copy.copy(model)
    model.partial_fit(X[100:101], y[100:101])
    twin.partial_fit(X[200:201], y[200:201])
    assert_array_equal(model.references_, X[:101])


@pytest.mark.parametrize("dtype", [np.uint8, np.float64])
def test_overwriting_the_input_changes_nothing(problem, dtype):
    X, y, queries = (np.abs(20 * array).astype(dtype) for array in problem)
    model = fd.KNeighborsClassifier().fit(X, y)
    before = model.predict(queries)
    X[:], y[:] = 0, 0
    assert_array_equal(model.predict(queries), before)


def test_borrowing_a_memory_map(problem, tmp_path):
    X, y, queries = problem
    np.save(tmp_path / "X.npy", X)
    mapped = np.load(tmp_path / "X.npy", mmap_mode="r")
    model = fd.KNeighborsClassifier(copy=False).fit(mapped, y)
    assert np.shares_memory(model.references_, mapped)
    assert_array_equal(model.predict(queries), fd.knn_predict(queries, X, y))


def test_borrowed_chunks_are_prepared_only_for_the_queries_at_hand(problem, monkeypatch):
    X, y, queries = problem
    monkeypatch.setattr(_arrays, "CHUNK_VALUES", 128 * 100)
    build = Mock(wraps=_core.build_index)
    monkeypatch.setattr(_core, "build_index", build)
    fd.KNeighborsClassifier(copy=False).fit(X, y).predict(queries[:1])
    assert [call.args[2] for call in build.call_args_list] == [1] * 4


def test_pickles_and_follows_new_parameters(problem):
    X, y, queries = problem
    model = pickle.loads(pickle.dumps(fd.KNeighborsClassifier().fit(X, y)))
    assert_array_equal(model.predict(queries), fd.knn_predict(queries, X, y))
    model.set_params(metric="cosine", n_neighbors=9)
    assert_array_equal(model.predict(queries), fd.knn_predict(queries, X, y, 9, metric="cosine"))


def test_grid_search_matches_scikit_learn(problem):
    X, y, _ = problem
    grid = {"kneighborsclassifier__n_neighbors": [1, 9], "kneighborsclassifier__p": [1, 2]}
    ours, theirs = (
        GridSearchCV(make_pipeline(StandardScaler(), library.KNeighborsClassifier()), grid, cv=3)
        .fit(X, y)
        .cv_results_["mean_test_score"]
        for library in (fd, neighbors)
    )
    assert_array_equal(ours, theirs)


def test_a_failed_fit_leaves_the_model_as_it_was(problem):
    X, y, queries = problem
    model = fd.KNeighborsClassifier().fit(X, y)
    with pytest.raises(ValueError, match="row 0"):
        model.fit([[np.nan]], [0])
    assert_array_equal(model.predict(queries), fd.knn_predict(queries, X, y))


@pytest.mark.parametrize(
    "options",
    [
        {"p": 3},
        {"weights": np.ones_like},
        {"n_neighbors": 0},
        {"algorithm": "kd_tree"},
        {"n_jobs": 0},
        {"class_weight": "even"},
        {"class_weight": {9: 2}},
        {"class_weight": {0: -1}},
    ],
)
def test_unsupported_options_raise(problem, options):
    with pytest.raises(ValueError, match=next(iter(options))):
        fd.KNeighborsClassifier(**options).fit(*problem[:2])
