"""The ways to find principal axes, and the choice among them."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np
from scipy.linalg import qr, svd
from sklearn.utils.extmath import randomized_svd

from fastdigits import _core
from fastdigits._arrays import Array, kernel_rows, row_chunks
from fastdigits._dense import affine_map
from fastdigits._eigen import by_lanczos, component_count, leading_eigenpairs

# Down to these fractions of the largest, a sum of squares from a Gram matrix has four good digits.
_RESOLVED_IN_FLOAT32 = 1e-4
_RESOLVED_IN_FLOAT64 = 1e-11
_MOST_VALUES_FOR_SVD = 1 << 22
_MOST_BASIS_VALUES = 1 << 24
_FEWEST_SINGLE_PRODUCTS = 1 << 22
# Forming a Gram matrix takes as long as multiplying one vector by it, unformed, for each this many
# of its rows.
_SIDE_FOR_EACH_VECTOR = {"uint8": 10, "float32": 7, "float64": 4}
_EPSILON = np.finfo(np.float64).eps
_LEAST_TOTAL = 1e-290  # for each value; squares far below it have lost digits


class Axes(NamedTuple):
    mean: Array
    vectors: Array  # orthonormal rows
    squares: Array  # the summed squares of the centred samples along each vector, descending
    total: float  # the same along all directions

    def resolved(self, fraction: float, n_samples: int) -> bool:
        """Whether each axis has this fraction of the first. Centring empties the n-th anyway."""
        squares = self.squares[: n_samples - 1]
        return bool((squares >= fraction * squares[:1]).all())


def exact_axes(X: Array, wanted: float, advance: Callable[[], object]) -> Axes:
    """Use the smaller Gram matrix, in the cheapest precision that resolves the wanted axes.

    `advance` is called when a Gram matrix is ready.
    """
    rows, columns = X.shape
    find = _from_rows if rows < columns else _from_columns
    single = X.dtype == np.float32 and X.size * min(X.shape) > _FEWEST_SINGLE_PRODUCTS
    if (axes := _without_gram(X, wanted)) is None:
        axes = find(X, wanted, advance, precise=not single)
        if single and not axes.resolved(_RESOLVED_IN_FLOAT32, rows):
            axes = find(X, wanted, advance, precise=True)
    # The columns of bytes cannot differ in scale enough to need more.
    if X.dtype != np.uint8 and not axes.resolved(_RESOLVED_IN_FLOAT64, rows):
        # In large data that is usually low rank, unless a column is dwarfed by the others.
        squares = _core.column_moments(X)[1] * rows
        dwarfed = (squares > 0) & (squares < _RESOLVED_IN_FLOAT64 * axes.squares[0])
        if X.size <= _MOST_VALUES_FOR_SVD or dwarfed.any():
            return svd_axes(X, wanted)
    return _completed(axes, wanted, X.shape)


def svd_axes(X: Array, wanted: float) -> Axes:
    """Decompose a centred copy: slow, but it resolves variances down to 1e-24 of the largest."""
    mean, total = _mean_and_total(X)
    _, values, vectors = svd(X - mean, full_matrices=False, overwrite_a=True, check_finite=False)
    count = component_count(values**2, wanted)
    values[values < values[0] * max(X.shape) * _EPSILON] = 0
    return Axes(mean, vectors[:count], values[:count] ** 2, total)


def randomized_axes(X: Array, count: int, **options: object) -> Axes:
    """Approximate the axes of a centred copy, with `options` for scikit-learn's randomized_svd."""
    mean, total = _mean_and_total(X)
    _, values, vectors = randomized_svd(X - mean, count, **options)
    return Axes(mean, vectors, _without_noise(values**2, X.shape), total)


def _without_gram(X: Array, wanted: float) -> Axes | None:
    """Find a few axes by passes over X, if those cost less than forming a Gram matrix."""
    budget = min(
        min(X.shape) // _SIDE_FOR_EACH_VECTOR[X.dtype.name], _MOST_BASIS_VALUES // X.shape[1]
    )
    if not 1 <= wanted <= (budget - 100) / 5:  # else a slow start would use it up
        return None
    mean, total = _mean_and_total(X)
    pairs = by_lanczos(partial(_core.gram_product, X, mean), len(mean), wanted, budget)
    return pairs and Axes(mean, pairs[1], pairs[0], total)


def _from_columns(X: Array, wanted: float, advance: Callable[[], object], precise: bool) -> Axes:
    mean, gram = _core.gram(X, precise=precise)
    advance()
    total = _checked_total(np.trace(gram), X)
    varying = np.flatnonzero(np.diag(gram))
    squares, found = leading_eigenpairs(gram[varying].take(varying, axis=1), wanted)
    vectors = np.zeros((len(found), len(mean)))
    vectors[:, varying] = found
    return Axes(mean, vectors, squares, total)


def _from_rows(X: Array, wanted: float, advance: Callable[[], object], precise: bool) -> Axes:
    """Each axis is a mix of the rows, so wide data needs only their products with each other."""
    mean, total = _mean_and_total(X)
    parts = list(row_chunks(len(mean), 8 * len(X)))

    @lru_cache(maxsize=1)  # most data has one part, which both passes then share
    def columns(part: int) -> Array:
        """Bytes stay as they are, to be multiplied exactly. Anything else is centred."""
        values = kernel_rows(X[:, parts[part]].T)
        if X.dtype == np.uint8:
            return values
        centred = np.empty(values.shape, np.float64 if precise else np.float32)
        return np.subtract(values, mean[parts[part], None], out=centred)

    zeros = np.zeros(len(X))
    gram = np.asarray(sum(_core.gram(columns(part), zeros)[1] for part in range(len(parts))))
    if X.dtype == np.uint8:
        _centre_whole_products(gram)
    advance()
    squares, mixes = leading_eigenpairs(gram, wanted)
    if X.dtype == np.uint8:
        mixes = mixes - mixes.mean(axis=1, keepdims=True)  # the same as centring the rows
    mix = partial(affine_map, centre=zeros, weights=mixes, bias=zeros[: len(mixes)], precise=True)
    vectors = np.vstack([mix(columns(part)) for part in range(len(parts))]).T
    if precise and squares[-1] > 1e-6 * squares[0]:
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    else:  # rounding errors have tilted the weaker axes towards the stronger
        vectors = qr(vectors.T, mode="economic", check_finite=False)[0].T
    return Axes(mean, vectors, squares, total)


def _centre_whole_products(gram: Array) -> None:
    """Measure the rows from the first, which is exact, so that their mean has little to cancel."""
    np.rint(gram, out=gram)
    for axis in (0, 1):
        gram -= gram.take([0], axis)
    for axis in (0, 1):
        gram -= gram.mean(axis, keepdims=True)


def _completed(axes: Axes, wanted: float, shape: tuple[int, ...]) -> Axes:
    """Add axes along constant columns, if there are too few others."""
    missing = max(int(wanted), 1) - len(axes.vectors)
    vectors, squares = axes.vectors, axes.squares
    if missing > 0:
        units = np.zeros((missing, shape[1]))
        units[np.arange(missing), np.flatnonzero(~vectors.any(axis=0))[:missing]] = 1
        vectors, squares = np.vstack([vectors, units]), np.r_[squares, np.zeros(missing)]
    return axes._replace(vectors=vectors, squares=_without_noise(squares, shape))


def _without_noise(squares: Array, shape: tuple[int, ...]) -> Array:
    return np.where(squares > squares[0] * (min(shape) + 8) * _EPSILON, squares, 0)


def _mean_and_total(X: Array) -> tuple[Array, float]:
    mean, variance = _core.column_moments(X)
    return mean, _checked_total(variance.sum() * len(X), X)


def _checked_total(total: float, X: Array) -> float:
    if not np.isfinite(total):
        raise ValueError("X is too large: its variance overflows float64")
    if total < _LEAST_TOTAL * X.size and np.ptp(X, axis=0).any():
        raise ValueError("X is too small: its variance underflows float64")
    return float(total)
