"""Turns whatever users pass as samples into the arrays that the kernels read."""

from collections import deque
from collections.abc import Iterator
from math import prod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastdigits import _core

Array = NDArray[Any]

# Large inputs are converted and packed this many values at a time, so that a memory-mapped array
# is never copied whole.
CHUNK_VALUES = 1 << 26


def as_matrix(samples: ArrayLike, name: str = "X") -> Array:
    """Return the samples as rows of real numbers, in the dtype and layout that they came in."""
    if hasattr(samples, "toarray"):
        raise TypeError(f"{name} is sparse, which is not supported: pass {name}.toarray()")
    if np.ma.is_masked(samples):
        raise ValueError(f"{name} has masked values: fill them in first")
    try:
        array = np.asarray(samples)
        if array.dtype == object:
            array = array.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} is not a rectangular array of numbers: {error}") from None
    if array.dtype.kind not in "buif":
        raise ValueError(f"{name} must hold real numbers, not {array.dtype}")
    if not 2 <= array.ndim <= 4:
        raise ValueError(
            f"{name} must have the shape (n, features), (n, height, width) or "
            f"(n, height, width, channels), not {array.shape}; "
            f"for a single sample, pass {name}[None]"
        )
    features = prod(array.shape[1:])
    if features == 0:
        raise ValueError(f"{name} has no features: its shape is {array.shape}")
    return array.reshape(len(array), features)


def as_samples(
    samples: ArrayLike, name: str = "X", *, prefer_bytes: bool = False, first_row: int = 0
) -> Array:
    """Return finite, C-ordered rows of uint8, float32 or float64, copying only if needed.

    Integers that all lie in 0..255 become bytes; with `prefer_bytes`, so do such floats.
    `first_row` is added to the row number in an error, for a chunk of a larger array.
    """
    matrix = as_matrix(samples, name)
    rows = kernel_rows(matrix, prefer_bytes=prefer_bytes)
    is_float = matrix.dtype.kind == rows.dtype.kind == "f"
    if is_float and (row := _core.first_non_finite_row(rows)) is not None:
        raise ValueError(f"{name} contains NaN or infinity in row {first_row + row}")
    return rows


def kernel_rows(matrix: Array, *, prefer_bytes: bool = False) -> Array:
    """Convert as `as_samples` does, for a caller in whose result NaN and infinity will show."""
    kind, size = matrix.dtype.kind, matrix.dtype.itemsize
    if kind == "b" or matrix.dtype == np.uint8:
        return _native(matrix, np.uint8)
    if kind == "f":
        matrix = _native(matrix, np.float32 if size <= 4 else np.float64)
    elif kind == "u" and size == 8:
        matrix = _native(matrix, np.float64)
    else:
        matrix = _native(matrix, np.int32 if np.can_cast(matrix.dtype, np.int32) else np.int64)
    if (prefer_bytes or kind != "f") and (narrowed := _core.as_bytes(matrix)) is not None:
        return narrowed
    return matrix if kind == "f" else _native(matrix, np.float64)


def row_chunks(rows: int, values_per_row: int) -> Iterator[slice]:
    """Cut `rows` rows into nearly equal slices of at most about CHUNK_VALUES values."""
    count = min(rows, -(-rows * values_per_row // CHUNK_VALUES))
    for chunk in range(count):
        yield slice(rows * chunk // count, rows * (chunk + 1) // count)


def sample_chunks(matrix: Array) -> Iterator[tuple[slice, Array]]:
    """Yield slices of a matrix's rows, each with those rows as `as_samples` returns them."""
    for chunk in row_chunks(*matrix.shape):
        yield chunk, as_samples(matrix[chunk], first_row=chunk.start)


def require_finite(matrix: Array) -> None:
    """Raise, naming the row, if one holds NaN or infinity. Holds one chunk at a time."""
    deque(sample_chunks(matrix), maxlen=0)


def _native(matrix: Array, dtype: type) -> Array:
    by_columns = matrix.strides[0] == matrix.itemsize and not matrix.flags.c_contiguous
    if by_columns and matrix.dtype == dtype and matrix.flags.aligned:
        return _core.columns_to_rows(matrix.view(f"u{matrix.itemsize}")).view(dtype)
    converted: Array = np.ascontiguousarray(matrix, dtype)
    return converted if converted.flags.aligned else converted.copy()
