"""The leading eigenvalues and eigenvectors of a symmetric positive semi-definite matrix."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import eigh_tridiagonal, lapack

from fastdigits import _core
from fastdigits._arrays import Array

_BLOCK = 8  # vectors; fewer converge sooner, but cost more passes over the matrix
_RESIDUAL_TOLERANCE = 1e-10


def component_count(values: Array, wanted: float) -> int:
    """Return how many descending `values` are wanted: that many, or that share of their sum."""
    if wanted >= 1:
        return min(int(wanted), len(values))
    sums = np.cumsum(values)
    return min(int(np.searchsorted(sums, wanted * sums[-1], side="right")) + 1, len(values))


def leading_eigenpairs(matrix: Array, wanted: float) -> tuple[Array, Array]:
    """Return the largest eigenvalues, descending, and their eigenvectors as rows.

    `wanted` is as for `component_count`. The matrix may be overwritten.
    """
    if len(matrix) <= 1:
        return matrix.ravel(), np.ones_like(matrix)
    size = len(matrix)

    def multiply(block: Array) -> Array:
        return _core.affine_map(matrix, np.zeros(size), block, np.zeros(len(block)), True).T

    return by_lanczos(multiply, size, wanted, size // 3) or _by_reduction(matrix, wanted)


def _by_reduction(matrix: Array, wanted: float) -> tuple[Array, Array]:
    """LAPACK's usual three steps, but only the wanted vectors go through the last one.

    Reads the upper triangle alone.
    """
    work = 64 * len(matrix) + 8192
    reflectors, diagonal, beside, factors, _ = lapack.dsytrd(
        matrix.T, lower=True, lwork=work, overwrite_a=True
    )
    values, vectors = eigh_tridiagonal(diagonal, beside, check_finite=False)
    count = component_count(values[::-1], wanted)
    vectors = vectors[:, ::-1][:, :count]
    vectors[1:] = lapack.dormqr("L", "N", reflectors[1:, :-1], factors, vectors[1:], work)[0]
    return values[::-1][:count], vectors.T


def by_lanczos(
    multiply: Callable[[Array], Array], size: int, wanted: float, budget: int
) -> tuple[Array, Array] | None:
    """Find a few eigenpairs of a large matrix, by which `multiply` multiplies rows.

    Returns None if that would take more than `budget` rows.
    """
    most, next_check = budget // _BLOCK * _BLOCK, 3 * wanted + 6 * _BLOCK
    if wanted < 1 or most < 1.2 * next_check:
        return None
    basis, images, small = np.empty((most, size)), np.empty((most, size)), np.zeros((most, most))
    block = np.random.default_rng(0).standard_normal((_BLOCK, size))
    for end in range(_BLOCK, most + 1, _BLOCK):
        old, new = basis[: end - _BLOCK], slice(end - _BLOCK, end)
        for _ in range(2):  # the second round removes what rounding left of the basis
            block = np.linalg.qr((block - block @ old.T @ old).T)[0].T
        basis[new] = block
        block = images[new] = multiply(block)
        small[:end, new] = basis[:end] @ block.T
        if end < min(next_check, most):
            continue
        next_check = 1.2 * end
        values, mixes = _by_reduction(small[:end, :end].copy(), wanted)
        vectors = mixes @ basis[:end]
        unit = values[0] or 1  # so that no square leaves the range of float64
        residuals = (mixes @ images[:end] - values[:, None] * vectors) / unit
        worst, least = np.linalg.norm(residuals, axis=1).max(), values[-1] / unit
        if worst <= _RESIDUAL_TOLERANCE * least + 1e-14:
            return None if _may_lack_copies(values) else (values, vectors)
        if 3 * end > most and worst > 0.01 * least:
            break  # the spectrum is too flat
    return None


def _may_lack_copies(values: Array) -> bool:
    """A block finds no more copies of a repeated eigenvalue than it has vectors."""
    first, last = values[:-_BLOCK], values[_BLOCK - 1 : -1]
    margin = 1e-6 * first + 1e-13 * values[0]
    return bool(((first - last <= margin) & (first > 1e-13 * values[0])).any())
