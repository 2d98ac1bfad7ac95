import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import log_softmax, softmax
from sklearn.datasets import load_breast_cancer, load_digits, load_wine
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression as Reference
from sklearn.multiclass import OneVsRestClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks
from threadpoolctl import threadpool_limits

import fastdigits as fd
from fastdigits import _core
from fastdigits.linear import preconditioner
from fastdigits.linear.line_search import search_line
from fastdigits.linear.objective import Objective

pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")


def noisy_rule(rows=300, features=8, classes=3):
    r = np.random.default_rng(0)
    X = r.standard_normal((rows, features))
    scores = X @ r.standard_normal((features, classes)) + r.gumbel(size=(rows, classes))
    return X, scores.argmax(axis=1)


def with_zero_score(scores):
    return np.c_[np.zeros(len(scores)), scores] if scores.shape[1] == 1 else scores


def objective(model, X, y, C=1.0):
    scores = with_zero_score(X.astype(float) @ model.coef_.T + model.intercept_)
    return -log_softmax(scores, axis=1)[np.arange(len(y)), y].sum() + (model.coef_**2).sum() / 2 / C


def newton(X, y, sample_weight=None, **options):
    model = Reference(solver="newton-cholesky", tol=1e-12, max_iter=200, **options)
    return model.fit(X.astype(float), y, sample_weight)


def assert_optimal(X, y, C=1.0, tolerance=1e-6):
    best = objective(newton(X, y, C=C), X, y, C)
    assert objective(fd.LogisticRegression(C=C).fit(X, y), X, y, C) <= best * (1 + tolerance)


@parametrize_with_checks([fd.LogisticRegression(), fd.LogisticRegression(strategy="ovr")])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("dtype", [np.uint8, np.float32, np.float64])
@pytest.mark.parametrize("precise", [False, True])
@pytest.mark.parametrize(
    ("rows", "features", "outputs"), [(1, 1, 1), (999, 70, 1), (1700, 15, 3), (99, 40, 17)]
)
def test_loss_and_gradient_match_numpy(isa, dtype, precise, rows, features, outputs):
    r = np.random.default_rng(0)
    X = r.integers(0, 256, (rows, features)).astype(dtype)
    y = r.integers(0, max(outputs, 2), rows, dtype=np.int32)
    weights, centre = r.random(rows), r.integers(0, 256, features).astype(float)
    coef, bias = r.normal(0, 0.01, (outputs, features)), r.standard_normal(outputs)
    loss, gradient = _core.logistic_loss(X, y, weights, centre, coef, bias, precise)

    scores = with_zero_score((X - centre) @ coef.T + bias)
    truth = np.eye(scores.shape[1])[y]
    residuals = ((softmax(scores, axis=1) - truth) * weights[:, None])[:, -outputs:]
    expected = residuals.T @ np.c_[X - centre, np.ones(rows)]
    tolerance = 1e-13 if precise else 1e-5
    assert loss == pytest.approx(-weights @ log_softmax(scores, axis=1)[truth > 0], rel=tolerance)
    assert_allclose(gradient, expected, rtol=0, atol=tolerance * np.abs(expected).max())


@pytest.mark.parametrize("precise", [False, True])
def test_loss_takes_extreme_scores(isa, precise):
    def loss(*scores):
        zeros = np.zeros((1, 1))
        labels, coef = np.zeros(1, np.int32), np.zeros((len(scores), 1))
        value, gradient = _core.logistic_loss(zeros, labels, None, [0], coef, scores, precise)
        return [value, *gradient[:, -1]]

    assert loss(0, 1e30, -1e30) == pytest.approx([1e30, -1, 1, 0])
    assert loss(1e30) == pytest.approx([1e30, 1])
    assert loss(-40) == pytest.approx([0, np.exp(-40)], rel=1e-6, abs=1e-30)
    assert loss(0, -np.inf, 0) == pytest.approx([np.log(2), -0.5, 0, 0.5])
    assert loss(0, -40)[1:] == pytest.approx([-np.exp(-40), np.exp(-40)], rel=1e-6, abs=0)
    assert np.isnan(loss(0, np.nan, 1)).all()


@pytest.mark.parametrize("labels", [[0, 3], [0, -1], [0]])
def test_binding_checks_labels(labels):
    X, coef = np.ones((2, 1)), np.ones((3, 1))
    with pytest.raises(ValueError, match="label"):
        _core.logistic_loss(X, np.int32(labels), None, np.zeros(1), coef, np.zeros(3), True)


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"C": 0.01},
        {"C": np.inf},
        {"fit_intercept": False},
        {"class_weight": "balanced"},
        {"class_weight": {1: 5}},
    ],
)
def test_matches_a_newton_solver(classes, options):
    X, y = noisy_rule(classes=classes)
    X, weights = X + 1, np.arange(len(y)) % 3
    ours = fd.LogisticRegression(tol=1e-9, **options).fit(X, y, weights)
    theirs = newton(X, y, weights, **options)
    assert_allclose(ours.coef_, theirs.coef_, atol=1e-5)
    assert_allclose(ours.intercept_, theirs.intercept_, atol=1e-5)
    for method in ("decision_function", "predict", "predict_proba", "predict_log_proba"):
        assert_allclose(getattr(ours, method)(X), getattr(theirs, method)(X), atol=1e-4)


def test_one_vs_rest_is_a_binary_model_for_each_class():
    X, y = noisy_rule(classes=4)
    ours = fd.LogisticRegression(strategy="ovr", tol=1e-8).fit(X, y)
    theirs = OneVsRestClassifier(Reference(solver="newton-cholesky", tol=1e-12)).fit(X, y)
    assert_allclose(ours.decision_function(X), theirs.decision_function(X), atol=1e-5)
    assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-5)
    assert ours.n_iter_.shape == (4,)
    assert_allclose(ours.predict_proba(X * 1e6).sum(axis=1), 1)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(("rows", "dtype"), [(1000, float), (1000, "f4"), (53_000, "f4")])
def test_defaults_reach_the_optimum_on_unscaled_features(classes, rows, dtype):
    Z, y = noisy_rule(rows, 20, classes)
    assert_optimal(((Z + 5) * np.logspace(0, 3, 20)).astype(dtype), y)


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("wild", [np.s_[:3], np.s_[:3, 0]], ids=["rows", "cells"])
def test_defaults_reach_the_optimum_past_wild_values(classes, wild):
    X, y = noisy_rule(1500, 12, classes)
    clean = newton(X[3:], y[3:])
    # Rows that the optimum already gets right, by a vast margin, do not move it.
    X[wild] = 99_999_999
    y[:3] = clean.predict(X[:3])
    assert_allclose(fd.LogisticRegression().fit(X, y).coef_, clean.coef_, atol=1e-3)


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("options", [{}, {"fit_intercept": False}, {"class_weight": {0: 0.1}}])
def test_defaults_find_a_signal_in_the_differences_of_large_features(classes, options):
    Z, y = noisy_rule(1500, 12, classes)
    shared = np.random.default_rng(1).standard_normal((1500, 1))
    X = Z + 1e7 * shared
    # The penalty is negligible along the shared part, so the oracle may have it scaled down.
    rotated = X @ np.linalg.qr(np.c_[np.ones(12), np.eye(12)[:, 1:]])[0]
    rotated[:, 0] /= 1e4
    expected = newton(rotated, y, **options).predict_proba(rotated)
    found = fd.LogisticRegression(**options).fit(X, y).predict_proba(X)
    assert_allclose(found, expected, atol=1e-4)


@pytest.mark.parametrize("load", [load_breast_cancer, load_wine, load_digits])
def test_defaults_reach_the_optimum_on_real_tables(load):
    assert_optimal(*load(return_X_y=True), tolerance=1e-5)


def test_defaults_reach_the_optimum_on_raw_pixels(dataset):
    images, labels = dataset("sample")[:2]
    assert_optimal(images[:, ::2, ::2].reshape(len(images), -1), (labels == 8) * 1, tolerance=1e-4)


@pytest.mark.parametrize("scale", [1e-100, 1e100])
def test_units_do_not_matter_without_a_penalty(scale):
    X, y = noisy_rule()
    expected = fd.LogisticRegression(C=np.inf).fit(X, y).predict_proba(X)
    odd = np.c_[X, X[:, 0], np.ones(len(X))] * scale  # with a repeated and a constant column
    model = fd.LogisticRegression(penalty=None).fit(odd, y)
    assert_allclose(model.predict_proba(odd), expected, atol=1e-3)
    assert not model.coef_[:, -1].any()


@pytest.mark.parametrize("scale", [1e-37, 1e37])
def test_large_float32_input_may_have_any_scale(scale):
    X, y = noisy_rule(53_000, 20, 2)
    expected = fd.LogisticRegression(C=np.inf).fit(X, y).coef_
    model = fd.LogisticRegression(C=np.inf).fit((X * scale).astype(np.float32), y)
    assert_allclose(model.coef_ * scale, expected, atol=1e-3)


@pytest.mark.parametrize("features", [2, 200])
def test_separable_data_needs_no_penalty(features):
    X = noisy_rule(60, features)[0]
    y = np.digitize(X[:, 0], [-0.5, 0.5])
    assert fd.LogisticRegression(C=np.inf).fit(X, y).predict_proba(X)[np.arange(60), y].min() > 0.99


def test_a_loss_that_rounds_to_zero_ends_the_fit():
    X = noisy_rule(30, 100)[0]
    assert fd.LogisticRegression(C=1e42).fit(X, np.arange(30) % 2).n_iter_ < 20


def test_a_wide_row_of_no_weight_may_hold_anything():
    X, y = noisy_rule(30, 100, 2)
    X[0, 0] = 1e160
    with np.errstate(over="ignore"):
        model = fd.LogisticRegression().fit(X, y, np.arange(30) > 0)
    assert_allclose(model.coef_, newton(X[1:], y[1:]).coef_, atol=1e-3)


def test_wide_separable_data_takes_few_passes(monkeypatch):
    r = np.random.default_rng(0)
    y = np.arange(200) % 2
    X = r.standard_normal((200, 8000)) + 0.05 * r.standard_normal((2, 8000))[y]
    passes, evaluate = [], Objective.__call__
    monkeypatch.setattr(Objective, "__call__", lambda *both: passes.append(1) or evaluate(*both))
    fd.LogisticRegression().fit(X, y)
    assert len(passes) < 35


@pytest.mark.parametrize("reach", [1e-4, 1, 30, 1e4, 1e12])
def test_a_line_search_recovers_from_any_step(reach):
    def bowl(point):
        with np.errstate(over="ignore"):
            return 1000 + np.cosh(point[0]), np.sinh(point)

    start, direction = np.array([-3.0]), np.array([reach])
    value, gradient = bowl(start)
    length, lower, end = search_line(bowl, start, direction, value, gradient @ direction)
    assert lower == bowl(start + length * direction)[0] < value
    assert end[0] >= 0.9 * gradient[0]


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("scales", [0.01, 100, np.logspace(-2, 3, 30_000)])
def test_wide_data_needs_no_square_matrix(classes, scales):
    X, y = noisy_rule(24, 30_000, classes)
    X *= scales
    tracemalloc.start()
    model = fd.LogisticRegression(C=0.01).fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20 * X.nbytes
    within_span = np.linalg.qr(X.T, mode="r").T  # the penalty keeps the optimum there
    best = objective(newton(within_span, y, C=0.01), within_span, y, 0.01)
    assert objective(model, X, y, 0.01) == pytest.approx(best, rel=1e-5, abs=1e-8)


@pytest.mark.parametrize(("factor", "values"), [(4096, 20_000), (40, 1 << 25)])
def test_converges_within_the_memory_bounds(monkeypatch, factor, values):
    monkeypatch.setattr(preconditioner, "_LARGEST_FACTOR", factor)
    monkeypatch.setattr(preconditioner, "_MOST_VALUES", values)
    X, y = load_digits(return_X_y=True)
    assert_optimal(X / 16, y, tolerance=1e-5)


def test_pixels_give_one_answer_in_any_form_and_on_any_threads(dataset):
    images, labels = (part[:1400] for part in dataset("sample")[:2])
    labels = np.array(["low", "middle", "high"])[labels // 4]
    fits = []
    for threads in (1, 2, 7):
        with threadpool_limits(threads):
            fits.append(fd.LogisticRegression(C=0.1 / 255**2).fit(images, labels))
        assert_array_equal(fits[-1].coef_, fits[0].coef_)
    expected = fits[0].predict_proba(images)
    assert_array_equal(fits[0].predict_proba(images[5:6]), expected[5:6])
    for unit in (255, np.float32(256)):
        model = fd.LogisticRegression(C=0.1 * (unit / 255) ** 2).fit(images / unit, labels)
        assert_allclose(model.predict_proba(images / unit), expected, atol=0.01)


@pytest.mark.parametrize("strategy", ["multinomial", "ovr"])
def test_warm_start_goes_on_from_an_unfinished_fit(strategy):
    X, y = load_wine(return_X_y=True)
    model = fd.LogisticRegression(max_iter=1, warm_start=True, strategy=strategy)
    with pytest.warns(ConvergenceWarning, match="max_iter=1"):
        model.fit(X, y)
    cold = fd.LogisticRegression(strategy=strategy).fit(X, y)
    model.set_params(max_iter=100).fit(X, y).fit(X, y)
    assert model.n_iter_.sum() < cold.n_iter_.sum()
    assert_allclose(model.predict_proba(X), cold.predict_proba(X), atol=1e-3)


def test_a_class_of_zero_weight_is_never_predicted():
    X, y = noisy_rule()
    assert fd.LogisticRegression(class_weight={0: 0}).fit(X, y).predict_proba(X)[:, 0].max() < 1e-6


@pytest.mark.parametrize(
    "options",
    [
        *({"C": C} for C in (0, -1, np.nan, "1")),
        {"penalty": "l1"},
        {"l1_ratio": 0.5},
        {"solver": "saga"},
        {"strategy": "ovo"},
        {"tol": -1},
        {"max_iter": 0},
    ],
)
def test_bad_options_raise(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        fd.LogisticRegression(**options).fit(*noisy_rule())


def test_a_failed_fit_keeps_the_model(monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    X, y = noisy_rule()
    model = fd.LogisticRegression().fit(X, y)
    expected = model.predict(X)
    with pytest.raises(ValueError, match="one class"):
        model.fit(X[:, :2], y * 0)
    with pytest.raises(ValueError, match="too large"):
        model.fit(X * 1e200, y)
    monkeypatch.setattr(_core, "logistic_loss", interrupt)
    with pytest.raises(KeyboardInterrupt):
        model.fit(X[:, :2], y + 5)
    assert_array_equal(model.predict(X), expected)


def test_saved_model_gives_the_same_result(tmp_path):
    X, y = noisy_rule()
    model = fd.LogisticRegression(C=np.inf, strategy="ovr").fit(X, y)
    fd.save_model(model, tmp_path / "model.npz")
    assert_array_equal(
        fd.load_model(tmp_path / "model.npz").predict_proba(X), model.predict_proba(X)
    )


def test_mnist_multinomial_reaches_the_optimum(dataset):
    images, labels = dataset("mnist")[:2]
    X = images / np.float32(255)
    model = fd.LogisticRegression().fit(X, labels)
    loss = -model.predict_log_proba(X)[np.arange(len(X)), labels].sum()
    assert loss + (model.coef_**2).sum() / 2 == pytest.approx(13_927, abs=0.5)


def test_mnist_one_vs_rest_makes_the_published_errors(dataset):
    images, labels, test_images, test_labels = dataset("mnist")
    model = fd.LogisticRegression(strategy="ovr").fit(images / np.float32(255), labels)
    assert (model.predict(test_images / 255) != test_labels).sum() == pytest.approx(802, abs=3)
