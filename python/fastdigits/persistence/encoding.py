"""Estimators and their values as JSON, with the arrays kept beside it.

None, booleans, numbers, strings and lists stand for themselves. Anything else is a JSON object
whose keys say what it is.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from fastdigits._arrays import Array
from fastdigits.persistence import estimators


def encode(value: Any, where: str, arrays: dict[str, Array]) -> Any:
    """Describe `value`, and add its arrays to `arrays` under names that start with `where`."""

    def each(items: Any) -> list[Any]:
        return [encode(item, f"{where}.{index}", arrays) for index, item in enumerate(items)]

    def named(items: dict[str, Any]) -> dict[str, Any]:
        return {name: encode(item, f"{where}.{name}", arrays) for name, item in items.items()}

    match value:
        case np.number() | np.bool_():
            return {"scalar": value.item(), "dtype": value.dtype.name}
        case None | bool() | int() | float() | str():
            return value
        case list():
            return each(value)
        case tuple() | set():
            return {"tuple": each(value)}
        case dict():
            return {"dict": each(map(list, value.items()))}
        case np.ndarray() if value.dtype == object and value.ndim == 1:
            return {"objects": each(value)}
        case np.ndarray() if value.dtype.kind in "buifSU":
            _check_values(value, where)
            arrays[where] = value
            return {"array": where, "dtype": value.dtype.str[1:], "shape": list(value.shape)}
        case np.random.RandomState() | np.random.Generator():
            return None  # fitting has moved the stream on, so it would not repeat the fit anyway
        case BaseEstimator():
            name, parameters, fitted = estimators.take_apart(value)
            return {"estimator": name, "parameters": named(parameters), "fitted": named(fitted)}
    raise ValueError(f"{where} cannot be saved: a model file holds no {type(value).__name__}")


def decode(description: Any, read_array: Callable[[str], Array]) -> Any:
    """Rebuild the value that `encode` described."""

    def each(items: list[Any]) -> list[Any]:
        return [decode(item, read_array) for item in items]

    def named(items: dict[str, Any]) -> dict[str, Any]:
        return {name: decode(item, read_array) for name, item in items.items()}

    match description:
        case None | bool() | int() | float() | str():
            return description
        case list():
            return each(description)
        case {"scalar": int(number) | float(number), "dtype": str(dtype)} if dtype in _NUMBER_TYPES:
            return np.dtype(dtype).type(number)
        case {"tuple": list(items)}:
            return tuple(each(items))
        case {"dict": list(items)}:
            return dict(each(items))
        case {"objects": list(items)}:
            return np.fromiter(each(items), object, len(items))
        case {"array": str(name), "dtype": str(dtype), "shape": list(shape)}:
            array = read_array(name)
            if (array.dtype.str[1:], list(array.shape)) != (dtype, shape):
                raise ValueError(
                    f"the array {name} has the type {array.dtype.str[1:]} and the shape "
                    f"{array.shape}, but the manifest says {dtype} and {tuple(shape)}"
                )
            _check_values(array, name)
            return array
        case {"estimator": str(name), "parameters": dict(parameters), "fitted": dict(fitted)}:
            return estimators.put_together(name, named(parameters), named(fitted))
    raise ValueError(f"its manifest has an entry that means nothing: {description!r:.80}")


_NUMBER_TYPES = {np.dtype(code).name for code in "?bBhHiIqQefd"}


def _check_values(array: Array, name: str) -> None:
    # The maximum is NaN if any value is, and needs no temporary array.
    if array.dtype.kind == "f" and np.isnan(array.max(initial=0)):
        raise ValueError(f"the array {name} contains NaN")
