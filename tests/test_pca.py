import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.decomposition import PCA as ReferencePCA
from sklearn.utils.estimator_checks import parametrize_with_checks
from threadpoolctl import threadpool_limits

import fastdigits as fd
from fastdigits import _core, _eigen, _principal_axes


def graded(rows, columns, weakest=1e-2):
    """Rotated noise whose deviations fall evenly, on a log scale, from 1 to `weakest`."""
    r = np.random.default_rng(0)
    rank = min(rows, columns)
    rotation = np.linalg.qr(r.standard_normal((columns, rank)))[0]
    return r.standard_normal((rows, rank)) * np.geomspace(1, weakest, rank) @ rotation.T


def true_variances(X):
    X = X.astype(float)
    return np.linalg.svd(X - X.mean(axis=0), compute_uv=False) ** 2 / (len(X) - 1)


@parametrize_with_checks([fd.PCA(), fd.PCA(whiten=True, center="global")])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("shape", [(200, 30), (30, 200)])
@pytest.mark.parametrize("n_components", [1, 12, 0.9])
@pytest.mark.parametrize("options", [{}, {"whiten": True}, {"svd_solver": "full"}])
def test_matches_scikit_learn(isa, shape, n_components, options):
    X = graded(*shape) + 3
    ours = fd.PCA(n_components, **options).fit(X)
    theirs = ReferencePCA(n_components, **options | {"svd_solver": "full"}).fit(X)
    for name in [*ours._fitted_shapes, "noise_variance_", "n_components_", "n_samples_"]:
        assert_allclose(getattr(ours, name), getattr(theirs, name), atol=1e-10, err_msg=name)
    Z = theirs.transform(X)
    assert_allclose(ours.transform(X), Z, atol=1e-9)
    assert_allclose(ours.inverse_transform(Z), theirs.inverse_transform(Z), atol=1e-9)
    assert_array_equal(ours.get_feature_names_out(), theirs.get_feature_names_out())


def test_randomized_solver_follows_its_seed():
    X = graded(200, 60, weakest=0.5)
    first, again, other = (
        fd.PCA(3, svd_solver="randomized", random_state=seed).fit(X) for seed in (0, 0, 1)
    )
    assert_array_equal(first.components_, again.components_)
    assert not np.array_equal(first.components_, other.components_)
    assert_allclose(first.explained_variance_, true_variances(X)[:3], rtol=0.02)


@pytest.mark.parametrize(
    ("scale", "offset", "weakest"),
    [(1, 0, 0.1), (1, 1e5, 0.1), (1, 0, 1e-5), (1e25, 0, 0.1), (1e-25, 0, 0.1)],
)
def test_float32_is_accurate_whatever_the_mean_and_scale(scale, offset, weakest):
    X = (graded(3000, 40, weakest) * scale + offset).astype(np.float32)
    model = fd.PCA(whiten=True).fit(X)
    assert_allclose(model.explained_variance_, true_variances(X), rtol=1e-4)
    Z = model.transform(X)
    assert Z.dtype == np.float32
    assert_allclose(Z.mean(axis=0, dtype=float), 0, atol=1e-4)
    assert_allclose(np.cov(Z.T), np.eye(40), atol=1e-3)


@pytest.mark.parametrize(("offset", "weakest"), [(1e4, 0.1), (0, 1e-5)])
def test_wide_float32_is_accurate(offset, weakest):
    X = (graded(60, 2000, weakest) + offset).astype(np.float32)
    model = fd.PCA(50, whiten=True).fit(X)
    assert_allclose(model.explained_variance_, true_variances(X)[:50], rtol=1e-4)
    assert_allclose(np.cov(model.transform(X).T), np.eye(50), atol=1e-3)


@pytest.mark.parametrize("shape", [(100, 10), (10, 100)])
def test_tiny_variances_are_resolved(shape):
    X = graded(*shape, weakest=1e-10)
    assert_allclose(fd.PCA(9).fit(X).explained_variance_, true_variances(X)[:9], rtol=1e-4)


@pytest.mark.parametrize("shape", [(2000, 10), (10, 2000)])
def test_a_huge_column_does_not_hide_the_others_in_large_data(monkeypatch, shape):
    monkeypatch.setattr(_principal_axes, "_MOST_VALUES_FOR_SVD", 1000)
    X = np.random.default_rng(0).standard_normal(shape)
    X[:, 3] *= 1e10
    assert_allclose(fd.PCA(5).fit(X).explained_variance_, true_variances(X)[:5], rtol=1e-4)


@pytest.mark.parametrize(("shape", "count"), [((200, 30), 5), ((200, 30), 30), ((30, 200), 5)])
@pytest.mark.parametrize("whiten", [False, True])
def test_the_probabilistic_model_is_scikit_learns_without_whitening(shape, count, whiten):
    X = graded(*shape) + 3
    ours = fd.PCA(count, whiten=whiten, copy=False).fit(X)
    theirs = ReferencePCA(count, svd_solver="full").fit(X)
    assert_allclose(ours.get_covariance(), theirs.get_covariance(), atol=1e-12)
    assert_allclose(ours.score_samples(X + 0.1), theirs.score_samples(X + 0.1))
    assert_allclose(ours.score(X), theirs.score(X))


def test_a_flat_model_has_no_density():
    with pytest.raises(ValueError, match="lower n_components"):
        fd.PCA().fit(np.eye(3)).score(np.eye(3))


@pytest.mark.parametrize("dtype", [np.uint8, np.float32, np.float64])
@pytest.mark.parametrize("shape", [(50, 12), (12, 50), (1, 4), (4, 1)])
@pytest.mark.parametrize("rank", [0, 3])
def test_low_rank_data_still_gets_a_whole_basis(dtype, shape, rank):
    r = np.random.default_rng(0)
    X = (r.integers(0, 9, (shape[0], rank)) @ r.integers(0, 9, (rank, shape[1]))).astype(dtype)
    X[:, 1::4] = 200
    model = fd.PCA(whiten=True).fit(X)
    rank = min(rank, shape[0] - 1, shape[1])
    assert np.count_nonzero(model.explained_variance_) == rank
    assert_allclose(model.components_ @ model.components_.T, np.eye(min(shape)), atol=1e-12)
    Z = model.transform(X)
    assert not Z[:, rank:].any()
    assert_allclose(model.inverse_transform(Z), X, atol=1e-3)
    assert 1 <= fd.PCA(0.999).fit(X).n_components_ <= max(rank, 1 if rank else min(shape))


@pytest.mark.parametrize(
    ("spectrum", "count", "converges"),
    [
        (0.8 ** np.arange(400), 4, True),
        (np.r_[5, 5, 5, 0.8 ** np.arange(397)], 4, True),
        (np.r_[2, 1, np.zeros(398)], 4, True),
        (np.linspace(2, 1, 400), 4, False),
        (0.7 ** np.arange(400), 12, True),
        (np.r_[5, 5, 5, 0.7 ** np.arange(397)], 12, True),
        (np.r_[2, 1, np.zeros(398)], 12, True),
        (np.r_[np.ones(11), 0.5 ** np.arange(1, 390)], 12, False),
        (np.linspace(2, 1, 400), 12, False),
    ],
)
def test_few_eigenpairs_of_a_large_matrix(spectrum, count, converges):
    rotation = np.linalg.qr(np.random.default_rng(0).standard_normal((400, 400)))[0]
    matrix = rotation * spectrum @ rotation.T
    assert (_eigen.by_lanczos(lambda rows: rows @ matrix, 400, count, 133) is not None) == converges
    values, vectors = _eigen.leading_eigenpairs(matrix.copy(), count)
    assert_allclose(values, spectrum[:count], atol=1e-12)
    assert_allclose(vectors @ matrix, values[:, None] * vectors, atol=1e-9)
    assert_allclose(vectors @ vectors.T, np.eye(count), atol=1e-12)


@pytest.mark.parametrize(("shape", "dtype"), [((500, 777), float), ((900, 850), np.float32)])
def test_few_axes_of_large_data_need_no_gram_matrix(monkeypatch, shape, dtype):
    r = np.random.default_rng(0)
    X = (1000 + r.standard_normal(shape) / np.arange(1, shape[1] + 1)).astype(dtype)
    expected = fd.PCA(3, svd_solver="full").fit(X)
    monkeypatch.delattr(_core, "gram")
    model = fd.PCA(3).fit(X)
    assert_allclose(model.components_, expected.components_, atol=1e-9)
    assert_allclose(model.explained_variance_ratio_, expected.explained_variance_ratio_)


@pytest.mark.parametrize("scale", [1e-130, 1e130])
def test_lanczos_is_as_exact_at_any_scale(scale):
    X = np.random.default_rng(0).standard_normal((700, 600)) / np.arange(1, 601) ** 0.2
    expected = fd.PCA(3, svd_solver="full").fit(X).components_
    assert_allclose(fd.PCA(3).fit(X * scale).components_, expected, atol=1e-8)


@pytest.mark.parametrize("varying_rows", [0, 2, 300])
def test_wide_bytes_on_a_bright_background(varying_rows):
    r = np.random.default_rng(0)
    X = np.tile(r.integers(200, 255, 700, np.uint8), (300, 1))
    X[:varying_rows] += r.random((varying_rows, 700)) < 0.01
    expected = np.linalg.svd(X - X.mean(axis=0), compute_uv=False)
    for count in (3, 300):
        model = fd.PCA(count).fit(X)
        assert_allclose(model.singular_values_, expected[:count], atol=1e-9)
        assert_allclose(model.components_ @ model.components_.T, np.eye(count), atol=1e-9)
        assert_allclose(model.transform(X).std(axis=0) * 300**0.5, expected[:count], atol=1e-3)


def test_global_centre_subtracts_one_scalar():
    X = graded(50, 6) + np.arange(6)
    model = fd.PCA(3, center="global").fit(X)
    assert_array_equal(model.components_, fd.PCA(3).fit(X).components_)
    assert_allclose(model.transform(X), (X - X.mean()) @ model.components_.T)


def test_pixels_give_one_answer_in_any_form(dataset):
    images = dataset("sample")[0]
    expected = fd.PCA(20).fit(images)
    assert_allclose(expected.explained_variance_, true_variances(images.reshape(-1, 784))[:20])
    for X, unit in [(images / 255, 255), (images.astype(">i4"), 1), (images / np.float32(7), 7)]:
        found = fd.PCA(20).fit(X)
        assert_allclose(found.components_, expected.components_, atol=1e-5)
        assert_allclose(found.singular_values_ * unit, expected.singular_values_, rtol=1e-6)
        assert_allclose(found.transform(X) * unit, expected.transform(images), atol=0.02)


@pytest.mark.parametrize("shape", [(1500, 400), (300, 900)])
def test_threads_change_nothing(shape):
    X = graded(*shape).astype(np.float32)
    results = []
    for threads in (1, 2, 7):
        with threadpool_limits(threads):
            results.append([fd.PCA(count).fit_transform(X)[:, :2] for count in (2, 30)])
    assert_array_equal(results[1:], [results[0]] * 2)


def test_wide_data_needs_no_square_matrix():
    X = graded(20, 30_000)
    tracemalloc.start()
    model = fd.PCA(5).fit(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10 * X.nbytes
    assert_allclose(model.explained_variance_, true_variances(X)[:5])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        *(({"n_components": n}, "n_components") for n in (0, -1, 6, 1.0, 2.5, "mle", np.nan)),
        ({"n_components": 0.5, "svd_solver": "randomized"}, "whole number"),
        ({"center": None}, "center"),
        ({"svd_solver": "arpack"}, "svd_solver"),
    ],
)
def test_bad_options_raise(options, message):
    with pytest.raises(ValueError, match=message):
        fd.PCA(**options).fit(graded(20, 5))


@pytest.mark.parametrize(("value", "message"), [(np.nan, "row 7"), (1e200, "too large")])
def test_a_failed_fit_keeps_the_model(value, message):
    X = graded(20, 5)
    model = fd.PCA(2).fit(X)
    expected = model.transform(X)
    bad = graded(20, 8)
    bad[7, 1] = value
    with pytest.raises(ValueError, match=message):
        model.fit(bad)
    assert_array_equal(model.transform(X), expected)
    with pytest.raises(ValueError, match="5 columns, but PCA has 2"):
        model.inverse_transform(X)


def test_saved_model_gives_the_same_result(tmp_path):
    X = graded(20, 5)
    model = fd.PCA(0.9, whiten=True).fit(X)
    fd.save_model(model, tmp_path / "pca.npz")
    assert_array_equal(fd.load_model(tmp_path / "pca.npz").transform(X), model.transform(X))


def test_mnist(dataset):
    model = fd.PCA(100).fit(dataset("mnist")[0])
    assert model.explained_variance_ratio_.sum() == pytest.approx(0.9146, abs=1e-4)


@pytest.mark.parametrize("shape", [(30, 5), (5, 30)])
@pytest.mark.parametrize("solver", ["auto", "full", "randomized"])
def test_variances_too_small_to_represent_are_refused(shape, solver):
    X = np.random.default_rng(0).standard_normal(shape)
    model = fd.PCA(2, svd_solver=solver, random_state=0)
    expected = model.fit(X).components_
    np.testing.assert_allclose(model.fit(X * 1e-140).components_, expected, atol=1e-9)
    with pytest.raises(ValueError, match="too small"):
        model.fit(X * 1e-170)


@pytest.mark.parametrize("scale", [1e-100, 1e73, 1e100])
def test_a_few_components_at_any_scale(scale):
    X = np.random.default_rng(0).standard_normal((300, 60))
    expected = np.linalg.eigvalsh(np.cov(X.T))[:-3:-1]
    np.testing.assert_allclose(fd.PCA(2).fit(X * scale).explained_variance_ / scale**2, expected)


def test_one_of_many_equal_variances():
    np.testing.assert_allclose(fd.PCA(1).fit(np.eye(18)).explained_variance_, 1 / 17)
