"""The N-tuple classifier against a Numba version and wisardpkg.

wisardpkg does not declare what it needs to build, so it is not in the bench group:

    pip install pybind11 setuptools wheel && pip install --no-build-isolation wisardpkg
"""

import numpy as np
import pytest

import fastdigits as fd

SIZES = pytest.mark.parametrize(("n_train", "n_test"), [(1000, 100), (60_000, 10_000)])


@pytest.fixture
def mnist(dataset, n_train, n_test):
    X, y, X_test, y_test = dataset("mnist")
    X, X_test = X.reshape(-1, 784), X_test.reshape(-1, 784)
    return X[:n_train], y[:n_train], X_test[:n_test], y_test[:n_test]


@pytest.fixture
def race_step(race, benchmark, step, n_train, n_test):
    """Times `fit` or `predict`, and records the accuracy beside the time."""

    def run(name, contender, fit, predict, y_test, target=None):
        job = f"N-tuple {name}, {step} {n_train if step == 'fit' else n_test:,}"
        target = target if n_train == 60_000 else None
        model = race(job, contender, fit, target=target) if step == "fit" else fit()
        if step == "predict":
            race(job, contender, lambda: predict(model), target=target)
        accuracy = np.mean(np.array(predict(model), int) == y_test)
        benchmark.extra_info["accuracy"] = accuracy
        assert accuracy > (0.89 if n_train == 60_000 else 0.6)

    return run


@SIZES
@pytest.mark.parametrize("step", ["fit", "predict"])
@pytest.mark.parametrize("contender", ["fastdigits", "numba"])
def test_mistakes(race_step, mnist, contender):
    X, y, X_test, y_test = mnist
    if contender == "fastdigits":
        model = fd.NTupleClassifier(500, 10, rule="mistakes", threshold=127, shuffle=False)
    else:
        model = pytest.importorskip("numba_ntuple").NumbaNTuple()
        model.fit(X[:9], y[:9]).predict(X_test[:9])  # compiles
    fit, predict = lambda: model.fit(X, y), lambda model: model.predict(X_test)
    race_step("mistakes", contender, fit, predict, y_test, target=3)


@SIZES
@pytest.mark.parametrize("step", ["fit", "predict"])
@pytest.mark.parametrize("contender", ["fastdigits", "wisardpkg"])
def test_bleaching(race_step, mnist, contender):
    """Both have 28 tuples of 28 bits, on above 0. wisardpkg gets its bits ready in lists."""
    X, y, X_test, y_test = mnist
    if contender == "fastdigits":
        model = fd.NTupleClassifier(28, 28, rule="bleaching", threshold=0)
        fit, predict = lambda: model.fit(X, y), lambda model: model.predict(X_test)
    else:
        wisardpkg = pytest.importorskip("wisardpkg")
        bits, test_bits = ((images > 0).astype(np.uint8).tolist() for images in (X, X_test))
        names = y.astype(str).tolist()

        def fit():
            model = wisardpkg.Wisard(28)
            model.train(bits, names)
            return model

        def predict(model):
            return model.classify(test_bits)

    race_step("bleaching", contender, fit, predict, y_test, target=30)


@SIZES
@pytest.mark.parametrize("step", ["fit", "predict"])
def test_margin(race_step, mnist):
    X, y, X_test, y_test = mnist
    model = fd.NTupleClassifier()
    fit, predict = lambda: model.fit(X, y), lambda model: model.predict(X_test)
    race_step("margin", "fastdigits", fit, predict, y_test)
