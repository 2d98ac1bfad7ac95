"""Linear algebra whose results depend neither on the number of threads nor on the batch."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from threading import Lock
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from fastdigits import _core
from fastdigits._arrays import Array, as_samples, kernel_rows

# Floats are re-read as bytes only where that pays, and where the copy stays bounded.
_NARROWED_SIZES = range(1 << 15, 1 << 28)
_CACHED_VALUES = 1 << 17
_CONVERTED_VALUES = 1 << 19

# BLAS has one setting for the whole process, so overlapping fits share the first one's limit.
_blas_holders: list[Any] = []
_blas_lock = Lock()
os.register_at_fork(
    before=_blas_lock.acquire, after_in_parent=_blas_lock.release, after_in_child=_blas_lock.release
)


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """Hold BLAS and LAPACK to one thread: they round differently on more, and fight OpenMP."""
    blas = _blas()
    with _blas_lock:
        _blas_holders.append(_blas_holders[0] if _blas_holders else blas.limit(limits=1))
        _hand_over(blas)
    try:
        yield
    finally:
        with _blas_lock:
            limit = _blas_holders.pop()
            if not _blas_holders:
                limit.restore_original_limits()
                _hand_over(blas)


def _hand_over(blas: Any) -> None:
    """Let another thread set limits: threadpoolctl heeds only one, until its `with` block ends."""
    with blas.limit(limits=None):
        pass


@cache
def _blas() -> Any:
    """Find the libraries once, which takes milliseconds. SciPy brings a BLAS of its own."""
    import_module("scipy.linalg")
    return ThreadpoolController().select(user_api="blas")


def affine_map(X: Array, centre: Array, weights: Array, bias: Array, *, precise: bool) -> Array:
    """Return ``(X - centre) @ weights.T + bias``, as float64 if `precise` and else as float32.

    X is any real matrix. Values that are not finite, in it or in the result, raise ValueError.
    """
    if X.dtype in (np.uint8, np.float32, np.float64) and X.flags.c_contiguous and X.flags.aligned:
        result = _core.affine_map(X, centre, weights, bias, precise)
    else:
        result = np.empty((len(X), len(weights)), np.float64 if precise else np.float32)
        # Converted rows are used while they are in cache, but each call packs the weights.
        step = max(_CONVERTED_VALUES // X.shape[1], len(weights))
        for first in range(0, len(X), step):
            rows = kernel_rows(X[first : first + step])
            result[first : first + step] = _core.affine_map(rows, centre, weights, bias, precise)
    # NaN and infinity show in the result, which saves a pass over X.
    if result.size and (row := _core.first_non_finite_row(result)) is not None:
        as_samples(X[row : row + 1], first_row=row)
        raise ValueError(
            f"Row {row} of X has no finite result in {result.dtype}: its values are too large, "
            "or the model is damaged"
        )
    return result


def compact_samples(X: Array) -> tuple[Array, float]:
    """Return rows for the kernels, and what to multiply them by to get X.

    Floats that are bytes, or bytes divided by 255, come back as those bytes, which multiply
    exactly and are read several times faster.
    """
    if X.dtype in (np.float32, np.float64) and X.size in _NARROWED_SIZES:
        for levels in (1, 255):
            # Most arrays that are not bytes show it in their first row.
            likely = _as_levels(X[:1], levels) is not None
            if likely and (narrowed := _as_levels(X, levels)) is not None:
                return narrowed, 1 / levels
    return as_samples(X), 1.0


def _as_levels(X: Array, levels: int) -> Array | None:
    narrowed = np.empty(X.shape, np.uint8)
    step = max(1, _CACHED_VALUES // X.shape[1])
    with np.errstate(all="ignore"):
        for first in range(0, len(X), step):
            block = _core.as_bytes(np.multiply(X[first : first + step], levels, order="C"))
            if block is None:
                return None
            narrowed[first : first + step] = block
    return narrowed
