import tracemalloc
import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import logsumexp, softmax
from sklearn import mixture as reference
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.utils.estimator_checks import parametrize_with_checks
from threadpoolctl import threadpool_limits

import fastdigits as fd
from fastdigits import _arrays, _core
from fastdigits.mixture.start import METHODS, kmeans

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def blobs(rows=600, features=5, clusters=4, spread=2.0):
    r = np.random.default_rng(0)
    centres = spread * r.standard_normal((clusters, features))
    return centres[r.integers(clusters, size=rows)] + r.standard_normal((rows, features))


def start_at(means, variance=1.0):
    means = np.asarray(means, float)
    return {
        "n_components": len(means),
        "covariance_type": "diag",
        "weights_init": np.full(len(means), 1 / len(means)),
        "means_init": means,
        "precisions_init": np.full(means.shape, 1 / variance),
    }


def plain_log_joint(X, weights, means, variances):
    squares = ((X[:, None, :] - means) ** 2 / variances).sum(axis=2)
    return np.log(weights) - (squares + np.log(2 * np.pi * variances).sum(axis=1)) / 2


def assert_same_fit(first, second, rtol):
    for name in ("weights_", "means_", "covariances_", "precisions_", "precisions_cholesky_"):
        np.testing.assert_allclose(getattr(first, name), getattr(second, name), rtol, err_msg=name)
    np.testing.assert_allclose(first.lower_bounds_, second.lower_bounds_, rtol)


@parametrize_with_checks([fd.GaussianMixture()])
def test_is_a_scikit_learn_estimator(estimator, check):
    check(estimator)


@pytest.mark.parametrize("dtype", [np.uint8, np.float32, np.float64, np.int16])
def test_follows_scikit_learn(isa, dtype):
    X = (100 + 10 * blobs(features=19, clusters=7, spread=0.7)).astype(dtype)
    ours = fd.GaussianMixture(**start_at(X[:7], 100)).fit(X)
    exact = X.astype(float)
    theirs = reference.GaussianMixture(**start_at(X[:7], 100)).fit(exact)
    assert (ours.n_iter_, ours.converged_) == (theirs.n_iter_, True)
    assert_same_fit(ours, theirs, 1e-6)
    for method in ("score_samples", "score", "predict", "predict_proba", "aic", "bic"):
        expected = getattr(theirs, method)(exact)
        np.testing.assert_allclose(getattr(ours, method)(X), expected, 1e-6, 1e-7, err_msg=method)


def test_follows_scikit_learn_on_pixels_and_on_many_rows(dataset):
    pixels = dataset("sample")[0][:500].reshape(500, -1)
    for X, variance in ((pixels, 3000), (blobs(100_000, 3, 6), 1)):
        options = {**start_at(X[:6], variance), "max_iter": 5, "tol": 0}
        theirs = reference.GaussianMixture(**options).fit(X.astype(float))
        ours = fd.GaussianMixture(**options).fit(X)
        np.testing.assert_allclose(ours.lower_bounds_, theirs.lower_bounds_, 1e-5)


def test_scores_are_exact_at_any_scale(isa):
    @settings(derandomize=True, deadline=None, database=None, max_examples=150)
    @given(
        shape=st.tuples(st.integers(1, 300), st.integers(1, 30), st.integers(1, 37)),
        offset=st.sampled_from([0, 1e4, 1e9]),
        separation=st.sampled_from([0.1, 3, 1e5, 1e8]),
        unit=st.sampled_from([1e-50, 1e-21, 1, 1e19, 1e50]),
        contrast=st.sampled_from([0, 1, 6]),
        blank=st.sampled_from([0, 0.95]),
    )
    def check(shape, offset, separation, unit, contrast, blank):
        rows, components, features = shape
        r = np.random.default_rng(shape)
        sites = offset + separation * r.standard_normal((3, features))
        means = unit * (sites[r.integers(3, size=components)] + r.random((components, features)))
        deviations = unit * np.exp(contrast * r.uniform(-1, 1, means.shape))
        owners = r.integers(components, size=rows)
        X = means[owners] + deviations[owners] * r.standard_normal((rows, features))
        X = np.where(r.random(X.shape) < blank, means[0], X)
        mixture = (r.dirichlet(np.ones(components)), means, deviations**2)
        expected = plain_log_joint(X, *mixture)
        scores, labels, shares = _core.mixture_scores(X, mixture, True)
        np.testing.assert_allclose(_core.mixture_log_joint(X, mixture), expected, 1e-12, 1e-10)
        np.testing.assert_allclose(scores, logsumexp(expected, axis=1), 1e-12, 1e-10)
        # Far from every component, the rounding of the distances shows in the shares.
        rtol = np.maximum(1e-9, 1e-14 * np.abs(scores))[:, None]
        assert np.isclose(shares, softmax(expected, axis=1), rtol, 1e-17).all()
        np.testing.assert_array_equal(labels, expected.argmax(axis=1))

    check()


@pytest.mark.parametrize("dtype", [np.uint8, np.float32, np.float64])
@pytest.mark.parametrize("blank", [0, 0.9])
@pytest.mark.parametrize("contrast", [0.1, 2, 8])
def test_screens_change_nothing(isa, dtype, blank, contrast):
    r = np.random.default_rng(0)
    X = np.where(r.random((1500, 70)) < blank, 200, r.normal(120, 30, (1500, 70))).clip(0, 255)
    X = X.astype(dtype)
    # Small changes to two components put many pairs at the edge of what is left out.
    means = X.mean(axis=0) + r.normal(0, 9, (24, 70))
    variances = 900 * np.exp(contrast * r.uniform(-1, 0.2, (2, 70))).repeat(12, axis=0)
    mixture = (r.dirichlet(np.ones(24)), means, variances)

    alone = [_core.mixture_scores(few, mixture, True) for few in np.split(X, 100)]  # unscreened
    for part, pieces in zip(
        _core.mixture_scores(X, mixture, True), zip(*alone, strict=True), strict=True
    ):
        np.testing.assert_array_equal(part, np.concatenate(pieces))

    joint = plain_log_joint(X, *mixture)
    least = joint.max(axis=1, keepdims=True) + np.log(1e-2 * mixture[0])
    joint[joint < least] = -np.inf
    weights, origins = r.random(len(X)), means + 1
    shares, gaps = weights[:, None] * softmax(joint, axis=1), X[:, None] - origins
    expected = [weights @ logsumexp(joint, axis=1), shares.sum(axis=0)]
    expected += [np.einsum("nk,nkd->kd", shares, gaps**power) for power in (1, 2)]
    sums = _core.mixture_moments(X, weights, mixture, origins, 1e-2)
    for ours, plain in zip(sums, expected, strict=True):
        np.testing.assert_allclose(ours, plain, 1e-8, 1e-7)


@pytest.mark.parametrize("rows", [200, 30_000])
def test_likelihood_never_falls(rows):
    model = fd.GaussianMixture(5, reg_covar=0, tol=0, max_iter=150, random_state=0)
    assert np.diff(model.fit(blobs(rows, 3)).lower_bounds_).min() > -1e-10


@pytest.mark.parametrize("method", METHODS)
def test_threads_and_batches_change_nothing(method):
    X = blobs(9000, 40, 8, 0.5).astype(np.float32)
    models = []
    for threads in (1, 2, 7):
        with threadpool_limits(threads):
            model = fd.GaussianMixture(8, init_params=method, max_iter=3, random_state=0)
            models.append(model.fit(X))
    assert_same_fit(models[0], models[1], 0)
    assert_same_fit(models[0], models[2], 0)
    parts = [model.predict_proba(part) for part in np.split(X, [0, 1, 66, 400])]
    np.testing.assert_array_equal(np.concatenate(parts), model.predict_proba(X))


@pytest.mark.parametrize("centres", [[1e9, 1e9 + 1, 1e9 + 2], [-1e9, 0, 1e9], [0, 1, 1e9]], ids=str)
def test_tight_far_clusters_do_not_cancel(isa, centres):
    clusters = np.array(centres)[:, None, None] + 1e-3 * blobs(300, 4, spread=0).reshape(3, 100, 4)
    model = fd.GaussianMixture(3, reg_covar=0, random_state=0).fit(clusters.reshape(300, 4))
    order = model.means_[:, 0].argsort()
    variances = (clusters - clusters[:, :1]).var(axis=1)
    np.testing.assert_allclose(model.covariances_[order], variances, 1e-6)


def test_a_long_move_does_not_cancel():
    X = 1e9 + blobs()
    model = fd.GaussianMixture(**start_at(np.zeros((1, 5))), reg_covar=0, max_iter=1).fit(X)
    np.testing.assert_allclose(model.covariances_[0], (X - 1e9).var(axis=0), 1e-9)


@pytest.mark.parametrize("method", METHODS)
def test_constant_columns_and_duplicates_stay_at_the_floor(method):
    X = np.repeat(np.float32([[0, 255, 3], [0, 255, 200], [0, 255, 90]]), 20, axis=0)
    model = fd.GaussianMixture(8, init_params=method, random_state=0).fit(X)
    np.testing.assert_array_equal(model.covariances_[:, :2], 1e-6)
    assert model.covariances_.min() == 1e-6
    assert np.isfinite(model.score_samples(X + 1)).all()
    with pytest.raises(ValueError, match="increase reg_covar"):
        model.set_params(reg_covar=0).fit(X)


def test_a_starved_component_recovers_and_an_empty_one_stays_put():
    X = blobs(20_000, 1, spread=0)
    options = {**start_at([[0], [8.5]]), "max_iter": 3, "tol": 0}
    theirs = reference.GaussianMixture(**options).fit(X)
    assert_same_fit(fd.GaussianMixture(**options).fit(X), theirs, 1e-3)
    model = fd.GaussianMixture(**start_at([[0], [1000]]), reg_covar=0).fit(X)
    assert (model.means_[1, 0], model.covariances_[1, 0]) == (1000, 1)
    assert 0 < model.weights_[1] < 1e-15


@pytest.mark.parametrize("scale", [1, 1e-30])
def test_weights_count_as_repeats(scale):
    X = blobs()
    repeats = np.random.default_rng(0).integers(4, size=len(X))
    weighted = fd.GaussianMixture(**start_at(X[:4])).fit(X, sample_weight=scale * repeats)
    assert_same_fit(weighted, fd.GaussianMixture(**start_at(X[:4])).fit(X.repeat(repeats, 0)), 1e-6)


@pytest.mark.parametrize("method", METHODS)
def test_the_start_ignores_rows_without_weight(method):
    X = np.concatenate([blobs(), 1000 + blobs()])
    model = fd.GaussianMixture(4, init_params=method, max_iter=0, random_state=0)
    assert model.fit(X, sample_weight=X[:, 0] < 500).means_.max() < 10


def test_the_start_finds_a_small_far_cluster_among_many_rows():
    X = blobs(200_000, 2, spread=0)
    X[1000:1002] += 1e4
    for seed in range(3):
        model = fd.GaussianMixture(2, max_iter=0, random_state=seed).fit(X)
        np.testing.assert_allclose(model.weights_.min(), 1e-5)


def test_kmeans_ends_at_the_weighted_means_of_its_cells(isa):
    X = blobs(333, 7, 9)
    weights = np.random.default_rng(1).random(len(X))
    centres = kmeans(X, weights, 11, np.random.RandomState(0))
    cells = ((X[:, None] - centres) ** 2).sum(axis=2).argmin(axis=1)
    means = [np.average(X[cells == k], axis=0, weights=weights[cells == k]) for k in range(11)]
    np.testing.assert_allclose(centres, means, atol=1e-12)


def test_part_of_the_start_can_be_given():
    X = blobs()
    for name, value in start_at([X[0], X[1], X[2] + 1000], 4).items():
        if name.endswith("_init"):
            model = fd.GaussianMixture(3, max_iter=0, **{name: value}).fit(X)
            np.testing.assert_allclose(getattr(model, name.removesuffix("init")), value)
            assert model.weights_.min() > 0.01


def test_warm_start_continues_and_n_init_keeps_the_best():
    X = blobs(clusters=12)
    warm = fd.GaussianMixture(5, max_iter=2, tol=0, warm_start=True, random_state=0)
    once = fd.GaussianMixture(5, max_iter=4, tol=0, random_state=0).fit(X)
    np.testing.assert_array_equal(warm.fit(X).fit(X).means_, once.means_)
    with pytest.raises(ValueError, match="from 5 components to 6"):
        warm.set_params(n_components=6).fit(X)

    random = np.random.RandomState(0)
    singles = [fd.GaussianMixture(5, random_state=random).fit(X).lower_bound_ for _ in range(5)]
    assert fd.GaussianMixture(5, n_init=5, random_state=0).fit(X).lower_bound_ == max(singles)


def test_fit_predict_labels_rows_by_the_fitted_model():
    X = np.random.default_rng(0).standard_normal((200, 3))
    model = fd.GaussianMixture(4, random_state=0)
    labels = model.fit_predict(X)
    assert len(set(labels)) == 4
    np.testing.assert_array_equal(labels, model.predict(X))


def test_warns_only_without_convergence():
    with pytest.warns(ConvergenceWarning):
        assert not fd.GaussianMixture(4, max_iter=1).fit(blobs()).converged_
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        fd.GaussianMixture(4, random_state=0, verbose=1, verbose_interval=1).fit(blobs())


def test_samples_follow_the_model():
    model = fd.GaussianMixture(2, random_state=0).fit(blobs() * [1, 2, 3, 4, 5])
    X, components = model.sample(40_000)
    np.testing.assert_allclose(np.bincount(components) / len(X), model.weights_, atol=0.01)
    np.testing.assert_allclose(X[components == 1].mean(axis=0), model.means_[1], atol=0.3)
    np.testing.assert_allclose(X[components == 1].var(axis=0), model.covariances_[1], 0.05)
    with pytest.raises(NotFittedError):
        fd.GaussianMixture().sample()


def test_a_memory_map_is_read_in_chunks(tmp_path, monkeypatch):
    X = (100 * blobs(60_000, 50)).astype(">i2")
    np.save(tmp_path / "X.npy", X)
    options = {**start_at(X[:40], 1e4), "max_iter": 2}
    whole = fd.GaussianMixture(**options).fit(X)
    monkeypatch.setattr(_arrays, "CHUNK_VALUES", 100_000)
    tracemalloc.start()
    chunked = fd.GaussianMixture(**options).fit(np.load(tmp_path / "X.npy", mmap_mode="r"))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 2
    assert_same_fit(chunked, whole, 1e-8)
    np.testing.assert_array_equal(chunked.predict(X), whole.predict(X))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"covariance_type": "full"}, "only be 'diag'"),
        ({"n_components": 0}, "n_components"),
        ({"n_components": 601}, "601.*600"),
        ({"tol": np.nan}, "tol"),
        ({"reg_covar": -1}, "reg_covar"),
        ({"reg_covar": np.nan}, "reg_covar"),
        ({"reg_covar": [1, 2]}, "reg_covar"),
        ({"init_params": "best"}, "init_params"),
        ({"weights_init": [0.5]}, "sum to 1"),
        ({"means_init": [[0, 0]]}, r"shape \(1, 5\)"),
        ({"precisions_init": np.zeros((1, 5))}, "positive"),
    ],
)
def test_a_bad_option_is_named_and_leaves_the_model_as_it_was(options, message):
    X = blobs()
    model = fd.GaussianMixture().fit(X[:, :2])
    before = model.score(X[:, :2])
    with pytest.raises(ValueError, match=message):
        model.set_params(**options).fit(X)
    assert model.score(X[:, :2]) == before


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("components", [1, 9])
@pytest.mark.parametrize("blank", [0, 0.9])
def test_a_row_that_is_not_finite_is_named_on_every_route(bad, components, blank):
    X = blobs(300, 41) * (np.random.default_rng(0).random((300, 41)) > blank)
    model = fd.GaussianMixture(**start_at(X[:components])).fit(X)
    X[70, 0] = bad
    weights = np.arange(300) != 70
    for call in (model.fit, model.predict, lambda X: model.fit(X, sample_weight=weights)):
        with pytest.raises(ValueError, match="NaN or infinity in row 70"):
            call(X)


def test_bad_values_are_named():
    X = blobs()
    model = fd.GaussianMixture().fit(X)
    X[7, 0] = 1e200
    with pytest.raises(ValueError, match="Row 7"):
        model.predict(X)
    with pytest.raises(ValueError, match="too large"):
        model.fit(X)
    X[7, 0] = np.nan
    with pytest.raises(ValueError, match="row 7"):
        model.fit(X)


@pytest.mark.parametrize("name", ["weights_", "means_", "covariances_"])
def test_altered_attributes_raise(name):
    model = fd.GaussianMixture(3).fit(blobs())
    value = getattr(model, name)
    for altered in (value[:2], value[..., None], value * np.nan, value[:0]):
        setattr(model, name, altered)
        with pytest.raises(ValueError, match=r"expected|not valid"):
            model.predict(blobs())


def test_kmeans_survives_any_numbers():
    for bad in (np.nan, np.inf, -1.0, 7.0):
        assert _core.kmeans(blobs(70), np.full(70, bad), np.full((3, 2), bad), 5).shape == (3, 5)
    with pytest.raises(ValueError, match="a weight for each row"):
        _core.kmeans(blobs(), np.ones(3), np.zeros((3, 2)), 5)
