"""Damaged arguments and attributes may raise anything, but the interpreter must survive."""

import copy
import faulthandler
import warnings
from contextlib import suppress
from unittest import mock

import numpy as np
import pytest

import fastdigits as fd
from every_method import ESTIMATORS, answer, images, in_child
from fastdigits import _core

X, y = images(40)
SETTINGS = {"select_isa", "set_cpu_quota"}


def damaged(value):
    """Yields wrong versions of a value."""
    yield from (None, "text")
    if isinstance(value, np.ndarray) and value.ndim and value.dtype.kind in "uif":
        yield from (value[:0], value[:1], value[:-1], value[::-1], value.T, value[None])
        yield from (value[..., :0].copy(), value[..., :-1].copy(), np.concatenate([value, value]))
        yield from (np.zeros_like(value), value.astype(np.uint8), value.astype(np.float32))
        yield np.frombuffer(b"." + value.tobytes(), value.dtype, offset=1).reshape(value.shape)
        floats = value.dtype.kind == "f"
        limits = (np.finfo if floats else np.iinfo)(value.dtype)
        for extreme in (limits.min, limits.max, *((np.nan, np.inf, -1) if floats else ())):
            yield np.full_like(value, extreme)
            one = value.copy()
            one.flat[-1:] = extreme
            yield one
    elif isinstance(value, int | np.integer):
        yield from (0, -1, value + 1, 2**62, 2**63 - 1, 2**64 - 1)
    elif isinstance(value, float):
        yield from (0.0, -1.0, np.nan, np.inf)
    elif isinstance(value, tuple | list):
        yield value[:-1]
        for i, item in enumerate(value[:3]):
            yield from (type(value)((*value[:i], bad, *value[i + 1 :])) for bad in damaged(item))
    elif hasattr(value, "get_params"):
        for name in [name for name in vars(value) if name.endswith("_")]:
            for bad in damaged(copy.deepcopy(getattr(value, name))):
                model = copy.deepcopy(value)
                setattr(model, name, bad)
                yield model


def survive(function, arguments):
    for position in range(len(arguments)):
        for bad in damaged(arguments[position]):
            with suppress(Exception):
                function(*arguments[:position], bad, *arguments[position + 1 :])


def check_estimator(name):
    faulthandler.enable()
    warnings.simplefilter("ignore")
    calls = {}

    def recording(function):
        def record(*arguments, **options):
            # NamedTuples become plain ones, and tables are copied before training changes them.
            kept = [tuple(x) if isinstance(x, tuple) else copy.copy(x) for x in arguments]
            calls[function] = kept
            return function(*arguments, **options)

        return record

    functions = {
        key: recording(function)
        for key, function in vars(_core).items()
        if isinstance(function, type(len)) and key not in SETTINGS
    }
    rows = 6 if name == "digits" else len(X)
    with mock.patch.multiple(_core, **functions):
        model = ESTIMATORS[name]().fit(X[:rows] / 7, y[:rows])
        answer(model, X[:5] / 7)
    assert calls
    for function, arguments in calls.items():
        survive(function, arguments)
    survive(answer, [model, X[:5]])


def check_search(metric):
    faulthandler.enable()
    warnings.simplefilter("ignore")
    rows = images(300, side=8)[0].reshape(300, -1)

    def search(references, queries, k, route):
        _core.build_index(references, _core.Metric[metric], 1000, k, route).search(queries, k)

    for samples in (rows, rows / 7):
        for route in _core.Route:
            survive(search, [samples, samples[:9], 3, route])
        survive(search, [samples[:, 30:33].copy(), samples[:9, 30:33].copy(), 3, _core.Route.tree])
        survive(_core.columns_to_rows, [np.asfortranarray(samples).view(f"u{samples.itemsize}")])
        survive(_core.gram_product, [samples, np.zeros(64), np.ones((3, 64))])
        survive(_core.pairwise_distances, [samples[:13], samples[:13], _core.Metric[metric]])
    survive(lambda *given: fd.knn_predict(*given, metric=metric), [X[:5] / 7, X, y, 3])
    survive(lambda *given: fd.sweep_k(*given, metric=metric), [X, y, [1, 3]])


@pytest.mark.parametrize("name", ESTIMATORS)
def test_kernel_arguments_and_fitted_attributes(name):
    in_child(check_estimator, name)


@pytest.mark.parametrize("metric", ["l2", "l1", "cosine"])
def test_search_arguments(metric):
    in_child(check_search, metric)
