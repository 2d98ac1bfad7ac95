"""Each estimator that scikit-learn also has, on inputs that nothing was tuned on."""

import functools
import importlib
import warnings

import numpy as np
import pytest
from sklearn.datasets import make_classification

import fastdigits as fd
from inputs import colour_patches


def usps(data_path):
    X, y = fd.load_dataset(data_path("usps"))
    return np.asfortranarray(X.reshape(len(X), -1), np.float64), np.char.add(
        "digit ", y.astype(str)
    )


def patches(data_path):
    X = colour_patches(data_path)[1][:12_000]
    return X.reshape(len(X), -1), X[:, 5, 5].argmax(axis=1)  # the centre's strongest colour


def many_classes(_):
    X, y = make_classification(
        20_000, 77, n_informative=40, n_classes=100, class_sep=2, random_state=0
    )
    return X.astype(np.float32), y


def few_features(_):
    X, y = make_classification(100_000, 8, n_informative=6, random_state=0)
    return pytest.importorskip("pandas").DataFrame(X), y


def wide(_):
    X, y = make_classification(300, 5001, n_informative=30, n_classes=3, random_state=0)
    return X.astype(np.float32), y


TABLES = {
    "USPS, float64, Fortran order, string labels": usps,
    "12,000 x 363 bytes of colour patches": patches,
    "20,000 x 77, 100 classes": many_classes,
    "a DataFrame of 100,000 x 8": few_features,
    "300 x 5,001": wide,
}
# name: (scikit-learn's module, parameters, the method that uses a fitted model)
MODELS = {
    "KNeighborsClassifier": ("neighbors", {}, "predict"),
    "LogisticRegression": ("linear_model", {}, "predict_proba"),
    "PCA": ("decomposition", {}, "transform"),
    "GaussianMixture": (
        "mixture",
        {"n_components": 20, "covariance_type": "diag", "random_state": 0},
        "predict_proba",
    ),
}


@functools.cache
def load(table, data_path):
    return TABLES[table](data_path)


@pytest.mark.parametrize("contender", ["fastdigits", "scikit-learn"])
@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize("name", MODELS)
def test_fit_and_use(race, data_path, name, table, contender):
    module, parameters, method = MODELS[name]
    library = importlib.import_module(
        "fastdigits" if contender == "fastdigits" else f"sklearn.{module}"
    )
    X, y = load(table, data_path)
    if name == "PCA":
        parameters = {"n_components": min(30, X.shape[1] // 2)}

    def call():
        with warnings.catch_warnings():
            warnings.simplefilter(
                "ignore"
            )  # scikit-learn's default often stops before it converges
            return getattr(getattr(library, name)(**parameters).fit(X, y), method)(X)

    race(f"{name} fit + {method}, {table}", contender, call)
