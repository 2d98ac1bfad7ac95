"""Logistic regression against scikit-learn and intelex. Everyone gets the same float32 rows."""

import numpy as np
import pytest
from sklearn.datasets import load_digits, make_classification
from sklearn.metrics import log_loss
from sklearn.multiclass import OneVsRestClassifier

MODULES = {
    "fastdigits": "fastdigits",
    "scikit-learn": "sklearn.linear_model",
    "intelex": "sklearnex.linear_model",
}


def make(contender, **options):
    # The peers need more than their default 100 iterations to meet their own tolerance.
    if contender == "scikit-learn newton-cg":
        return make("scikit-learn", solver="newton-cg")
    return pytest.importorskip(MODULES[contender]).LogisticRegression(max_iter=1000, **options)


def scaled(images):
    return images.reshape(len(images), -1) / np.float32(255)


def small_table():
    X, y = load_digits(return_X_y=True)
    return X / 16, y


def long_table():
    return make_classification(100_000, 50, n_informative=20, random_state=0)


def wide_table():
    X, y = make_classification(800, 6400, n_informative=200, n_classes=4, random_state=0)
    return X / np.linalg.norm(X, axis=1, keepdims=True), y


@pytest.mark.parametrize("contender", ["fastdigits", "scikit-learn newton-cg", "intelex"])
def test_fit_mnist(race, benchmark, dataset, contender):
    images, y = dataset("mnist")[:2]
    model, X = make(contender), scaled(images)
    race("logistic fit, mnist", contender, lambda: model.fit(X, y), target=12)
    objective = log_loss(y, model.predict_proba(X), normalize=False) + (model.coef_**2).sum() / 2
    benchmark.extra_info["objective"] = float(objective)
    assert contender != "fastdigits" or objective <= 13_966


@pytest.mark.parametrize("contender", MODULES)
def test_fit_one_vs_rest(race, dataset, contender):
    images, y = (part[:10_000] for part in dataset("mnist")[:2])
    ours, X = contender == "fastdigits", scaled(images)
    model = make(contender, strategy="ovr") if ours else OneVsRestClassifier(make(contender))
    race("logistic fit, one-vs-rest, 10,000 of mnist", contender, lambda: model.fit(X, y))


@pytest.mark.parametrize("contender", MODULES)
@pytest.mark.parametrize("table", [small_table, long_table, wide_table])
def test_fit_table(race, contender, table):
    X, y = table()
    model, X = make(contender), X.astype(np.float32)
    race(f"logistic fit, {len(X):,} x {X.shape[1]:,}", contender, lambda: model.fit(X, y), target=1)


@pytest.mark.parametrize("contender", ["fastdigits", "scikit-learn"])
@pytest.mark.parametrize("tolerance", [1e-4, 1e-7])
def test_fit_separable(race, contender, tolerance):
    """The peer's default stops a few percent above the minimum. At 1e-7 it nears ours."""
    r = np.random.default_rng(0)
    y = np.arange(2000) % 10
    X = (
        r.standard_normal((2000, 3000), np.float32)
        + r.standard_normal((10, 3000), np.float32)[y] / 20
    )
    model = make(contender) if contender == "fastdigits" else make(contender, tol=tolerance)
    job = f"logistic fit, separable 2,000 x 3,000, peer's tol = {tolerance:.0e}"
    race(job, contender, lambda: model.fit(X, y))


@pytest.mark.parametrize("contender", MODULES)
@pytest.mark.parametrize("rows", [10_000, 1])
def test_predict(race, dataset, contender, rows):
    images, y = dataset("mnist")[2:]
    X = scaled(images)
    model = make(contender).fit(X[:300], y[:300])
    race(f"logistic predict, {rows:,} x 784", contender, lambda: model.predict(X[:rows]), target=1)
