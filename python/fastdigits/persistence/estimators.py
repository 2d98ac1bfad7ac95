"""Which estimators a model file may hold, what is kept of each, and the checks on it."""

from collections.abc import Iterator
from importlib import import_module
from inspect import signature
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import BaseEstimator

Shape = tuple[str | int, ...]


class _Borrowed(NamedTuple):
    """What we must know about a scikit-learn class."""

    module: str
    shapes: dict[str, Shape]
    private: tuple[str, ...] = ()  # private attributes that it cannot predict without


_OURS = {
    "Deskew": "fastdigits",
    "DigitClassifier": "fastdigits",
    "Flatten": "fastdigits._flatten",
    "GaussianMixture": "fastdigits",
    "GaussianMixtureClassifier": "fastdigits",
    "GradientFeatures": "fastdigits",
    "KNeighborsClassifier": "fastdigits",
    "LogisticRegression": "fastdigits",
    "NTupleClassifier": "fastdigits",
    "ObjectClassifier": "fastdigits",
    "PCA": "fastdigits",
}

_BORROWED = {
    "Pipeline": _Borrowed("sklearn.pipeline", {}),
    "StandardScaler": _Borrowed(
        "sklearn.preprocessing", {"mean_": ("n_features_in_",), "scale_": ("n_features_in_",)}
    ),
    "LinearDiscriminantAnalysis": _Borrowed(
        "sklearn.discriminant_analysis",
        {
            "classes_": ("classes",),
            "means_": ("classes", "n_features_in_"),
            "coef_": ("outputs", "n_features_in_"),
            "intercept_": ("outputs",),
        },
        ("_max_components", "_n_features_out"),
    ),
    "MLPClassifier": _Borrowed(
        "sklearn.neural_network", {"classes_": ("classes",)}, ("_label_binarizer",)
    ),
    "LabelBinarizer": _Borrowed("sklearn.preprocessing", {"classes_": ("classes",)}),
}

_MODULE_OF = _OURS | {name: borrowed.module for name, borrowed in _BORROWED.items()}


def take_apart(estimator: BaseEstimator) -> tuple[str, dict[str, Any], dict[str, Any]]:
    """Return the name of the estimator's class, its parameters and its fitted attributes."""
    name = type(estimator).__name__
    if name not in _MODULE_OF or type(estimator) is not _class_named(name):
        raise ValueError(
            f"{type(estimator).__module__}.{name} cannot be saved: a model file holds only "
            f"fastdigits' own estimators and scikit-learn's {', '.join(_BORROWED)}"
        )
    parameters = estimator.get_params(deep=False)
    if name in _BORROWED:
        # Parameters come and go between scikit-learn's versions; those never set need not matter.
        declared = signature(type(estimator)).parameters
        parameters = {
            key: value
            for key, value in parameters.items()
            if repr(value) != repr(declared[key].default) and key != "memory"
        }
    fitted = {key: value for key, value in vars(estimator).items() if _is_kept(name, key)}
    if fitted:
        _check_shapes(estimator)
    return name, parameters, fitted


def put_together(name: str, parameters: dict[str, Any], fitted: dict[str, Any]) -> BaseEstimator:
    """Make the estimator that `take_apart` described, trusting nothing."""
    if name not in _MODULE_OF:
        raise ValueError(f"it holds a {name!r:.80}, which is not an estimator that may be loaded")
    # A pipeline's memory is a folder of pickles.
    if strays := [key for key in fitted if not _is_kept(name, key)] or {"memory"} & {*parameters}:
        raise ValueError(f"it sets {', '.join(strays):.80} of {name}, which a file may not")
    estimator = _class_named(name)(**parameters)
    vars(estimator).update(fitted)
    if fitted:
        _check_shapes(estimator)
    return estimator


def _class_named(name: str) -> type[BaseEstimator]:
    return getattr(import_module(_MODULE_OF[name]), name)


def _is_kept(name: str, attribute: str) -> bool:
    if attribute.startswith("_"):
        return name in _BORROWED and attribute in _BORROWED[name].private
    return attribute.endswith("_")


def _check_shapes(estimator: BaseEstimator) -> None:
    """Check that axes of the same name have one size: that of the attribute so named, if any."""
    sizes = {key: value for key, value in vars(estimator).items() if isinstance(value, Integral)}
    for attribute, value, axes in _declared_shapes(estimator):
        if value is None:
            continue
        shape = np.shape(value)
        for axis, size in zip(axes, shape, strict=False):
            if isinstance(axis, str):
                sizes.setdefault(axis, size)
        expected = tuple(sizes.get(axis, axis) for axis in axes)
        if shape != expected:
            raise ValueError(
                f"{type(estimator).__name__}.{attribute} has the shape {shape}, "
                f"but the rest of the model needs {expected}"
            )


def _declared_shapes(estimator: Any) -> Iterator[tuple[str, Any, Shape]]:
    name = type(estimator).__name__
    shapes = _BORROWED[name].shapes if name in _BORROWED else estimator._fitted_shapes
    for attribute, axes in shapes.items():
        if not hasattr(estimator, attribute):
            raise ValueError(f"{name}.{attribute} is missing")
        yield attribute, getattr(estimator, attribute), axes
    yield "feature_names_in_", vars(estimator).get("feature_names_in_"), ("n_features_in_",)
    if name == "MLPClassifier":
        hidden = [f"layer {layer}" for layer in range(1, len(estimator.coefs_))]
        widths = ["n_features_in_", *hidden, "n_outputs_"]
        for layer, weights in enumerate(estimator.coefs_):
            yield f"coefs_[{layer}]", weights, (widths[layer], widths[layer + 1])
            yield f"intercepts_[{layer}]", estimator.intercepts_[layer], (widths[layer + 1],)
