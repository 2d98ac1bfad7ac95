"""The leading eigenvalues and eigenvectors of a symmetric positive semi-definite matrix."""

import numpy as np
from scipy.linalg import eigh_tridiagonal, lapack

from fastdigits import _core
from fastdigits._arrays import Array

_SPARE_VECTORS = 8
_FEWEST_KRYLOV_STEPS = 10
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
    return (wanted >= 1 and _by_krylov(matrix, int(wanted))) or _by_reduction(matrix, wanted)


def _by_reduction(matrix: Array, wanted: float) -> tuple[Array, Array]:
    """LAPACK's usual three steps, but only the wanted vectors go through the last one."""
    work = 64 * len(matrix) + 8192
    reflectors, diagonal, beside, factors, _ = lapack.dsytrd(
        matrix.T, lower=True, lwork=work, overwrite_a=True
    )
    values, vectors = eigh_tridiagonal(diagonal, beside, check_finite=False)
    count = component_count(values[::-1], wanted)
    vectors = vectors[:, ::-1][:, :count]
    vectors[1:] = lapack.dormqr("L", "N", reflectors[1:, :-1], factors, vectors[1:], work)[0]
    return values[::-1][:count], vectors.T


def _by_krylov(matrix: Array, count: int) -> tuple[Array, Array] | None:
    """Block Lanczos, for a few vectors of a large matrix. Gives up before it costs too much.

    A block wider than `count` finds every copy of a repeated eigenvalue.
    """
    size, width = len(matrix), count + _SPARE_VECTORS
    steps = size // (3 * width)
    if steps < _FEWEST_KRYLOV_STEPS:
        return None
    basis = images = np.empty((0, size))
    block = np.random.default_rng(0).standard_normal((width, size))
    for step in range(1, steps + 1):
        for _ in range(2):  # the second round removes what rounding left of the basis
            block = np.linalg.qr((block - block @ basis.T @ basis).T)[0].T
        basis = np.vstack([basis, block])
        block = _core.affine_map(matrix, np.zeros(size), block, np.zeros(width), True).T
        images = np.vstack([images, block])
        if step % max(2, steps // 8) == 0 or step == steps:
            values, mixes = _by_reduction(basis @ images.T, count)
            vectors = mixes @ basis
            residuals = np.linalg.norm(mixes @ images - values[:, None] * vectors, axis=1)
            if residuals.max() <= _RESIDUAL_TOLERANCE * values[-1] + 1e-14 * values[0]:
                return values, vectors
    return None
