import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import log_softmax, softmax
from threadpoolctl import threadpool_limits

from every_method import blas_threads
from fastdigits import _core
from fastdigits._arrays import kernel_rows
from fastdigits._dense import affine_map, compact_samples, single_threaded_blas

DTYPES = [np.uint8, np.float32, np.float64]


def pixels(rows, columns, dtype=np.uint8):
    """Random bytes in which a third of the columns are nearly always zero, and two are constant."""
    r = np.random.default_rng(rows + columns)
    X = r.integers(0, 256, (rows, columns))
    X[:, 1::3] *= r.random(X[:, 1::3].shape) < 0.01
    X[:, 2:3], X[:, 5:6] = 255, 0
    return X.astype(dtype)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(
    "shape", [(1, 1), (3, 50), (257, 97), (2500, 75), (17_000, 7), (2100, 230)]
)
@pytest.mark.parametrize("weighted", [False, True])
def test_gram_matches_numpy(isa, dtype, shape, weighted):
    X = pixels(*shape, dtype)
    weights = (np.arange(len(X)) + 1.0) % 4 if weighted else None
    mean = np.average(X.astype(float), axis=0, weights=weights)
    single = dtype == np.float32 or (dtype == np.uint8 and weighted)
    for centre, precise in [(None, False), (np.arange(shape[1]), False), (None, True)]:
        centred = X - (mean if centre is None else centre.astype(float))
        expected = centred.T * (weights if weighted else 1) @ centred
        tolerance = 1e-6 if single and not precise else 1e-13
        found_mean, found = _core.gram(X, centre, weights, precise)
        assert_allclose(found_mean, mean, atol=1e-11)
        assert_allclose(found, expected, rtol=0, atol=tolerance * expected.max())
        assert_array_equal(found, found.T)


@pytest.mark.parametrize("dtype", DTYPES)
def test_gram_spans_several_chunks(dtype):
    X = pixels(17_000, 230, dtype)
    expected = np.cov(X.T) * (len(X) - 1)
    assert_allclose(_core.gram(X)[1], expected, rtol=0, atol=1e-6 * expected.max())


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("shape", [(1, 1), (2100, 75), (61, 3001)])
def test_gram_product_matches_numpy(isa, dtype, shape):
    X, centre = pixels(*shape, dtype), np.arange(shape[1]) % 200.0
    vectors = np.random.default_rng(0).integers(-9, 9, (7, shape[1])).astype(float)
    expected = vectors @ (X - centre).T @ (X - centre)
    assert_array_equal(_core.gram_product(X, centre, vectors), expected)


def test_constant_columns_have_exactly_no_spread():
    X = np.c_[np.full(999, 0.1), np.arange(999.0)]
    X[0, 0] = 1e9
    weights = np.arange(999) / 7
    mean, variance = _core.column_moments(X, weights)
    assert (mean[0], variance[0]) == (0.1, 0)
    assert variance[1] == pytest.approx(np.cov(X[:, 1], aweights=weights, ddof=0))
    assert not _core.gram(X, weights=weights)[1][0].any()


@pytest.mark.parametrize(("scale", "offset"), [(1, 1e6), (1e30, 0), (1e-30, 0)])
def test_float32_gram_survives_any_mean_and_scale(scale, offset):
    X = (np.random.default_rng(0).standard_normal((500, 4)) * scale + offset).astype(np.float32)
    assert_allclose(_core.gram(X)[1], np.cov(X.T.astype(float)) * 499, atol=1e-3 * scale**2)


def test_byte_gram_does_not_wrap():
    X = np.full((70_000, 2), 255, np.uint8)
    X[0] = 254
    assert_allclose(_core.gram(X)[1], np.full((2, 2), 1 - 1 / 70_000), rtol=1e-14)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("precise", [False, True])
@pytest.mark.parametrize(("features", "outputs"), [(1, 1), (16, 7), (3, 8), (40, 139), (131, 26)])
def test_affine_map_matches_numpy_in_any_batch(isa, dtype, precise, features, outputs):
    r = np.random.default_rng(0)
    X = pixels(403, features, dtype)
    centre, weights, bias = r.random(features), r.random((outputs, features)), r.random(outputs)
    found = affine_map(X, centre, weights, bias, precise=precise)
    assert found.dtype == (np.float64 if precise else np.float32)
    expected = (X - centre) @ weights.T + bias
    assert_allclose(found, expected, atol=(1e-14 if precise else 1e-6) * expected.max(), rtol=0)
    for rows in (slice(0), slice(5, 6), slice(7, 200), slice(None, None, -2)):
        assert_array_equal(affine_map(X[rows], centre, weights, bias, precise=precise), found[rows])


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("columns", [60, 230])
def test_threads_change_nothing(dtype, columns):
    X = pixels(5000, columns, dtype)
    results = []
    for threads in (1, 2, 7):
        with threadpool_limits(threads, "openmp"):
            mean, gram = _core.gram(X)
            results.append([mean, gram, _core.affine_map(X, mean, gram, mean, False)])
    for other in results[1:]:
        for found, expected in zip(other, results[0], strict=True):
            assert_array_equal(found, expected)


@pytest.mark.parametrize(
    ("value", "message"),
    [(np.nan, "NaN or infinity in row 7"), (np.inf, "infinity in row 7"), (3e38, "Row 7.*large")],
)
def test_affine_map_names_the_bad_row(value, message):
    X = np.ones((9, 2), np.float32)
    X[7, 1] = value
    with pytest.raises(ValueError, match=message):
        affine_map(X, np.zeros(2), np.array([[1.0, 0], [0, 2]]), np.zeros(2), precise=False)


@pytest.mark.parametrize(
    "call",
    [
        lambda X: _core.gram(X[:0]),
        lambda X: _core.gram(X, centre=np.zeros(2)),
        lambda X: _core.gram(X, weights=np.ones(3)),
        lambda X: _core.column_moments(X[:0]),
        lambda X: _core.affine_map(X, np.zeros(2), np.ones((2, 3)), np.zeros(2), True),
        lambda X: _core.affine_map(X, np.zeros(3), np.ones((2, 4)), np.zeros(2), True),
        lambda X: _core.affine_map(X, np.zeros(3), np.ones((2, 3)), np.zeros(1), True),
    ],
)
def test_bindings_check_shapes(call):
    with pytest.raises(ValueError, match="expected"):
        call(np.ones((4, 3)))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("levels", [1, 255])
def test_only_true_pixels_are_compacted(dtype, levels):
    original = pixels(3000, 100)
    X = original.astype(dtype) / levels
    samples, unit = compact_samples(X)
    assert (samples.dtype, unit) == (np.uint8, 1 / levels)
    assert_array_equal(samples, original)
    X[-1, -1] += 1e-4
    samples, unit = compact_samples(X)
    assert (samples.dtype, unit) == (dtype, 1)


def test_blas_is_held_to_one_thread_and_restored():
    if not blas_threads():
        pytest.skip("this BLAS has no thread control")
    with threadpool_limits(2, "blas"):
        with single_threaded_blas():
            assert blas_threads() == {1}
        assert blas_threads() == {2}


@pytest.mark.parametrize("dtype", [np.uint8, np.int32, np.float32, np.float64])
@pytest.mark.parametrize("shape", [(2, 2), (9000, 11), (70, 1030)])
def test_columns_become_rows(dtype, shape):
    matrix = np.asfortranarray(np.random.default_rng(0).uniform(0, 255, shape), dtype)
    repeated = np.broadcast_to(matrix[:, :1], shape)
    for view in (matrix, matrix[1:], matrix[:, ::-2], repeated):
        rows = kernel_rows(view)
        assert rows.flags.c_contiguous
        np.testing.assert_array_equal(rows, view)


@pytest.mark.parametrize("classes", [1, 2, 7, 100])
def test_softmax(isa, classes):
    scores = 50 * np.random.default_rng(0).standard_normal((3000, classes))
    scores[0] = 1e17
    np.testing.assert_allclose(_core.softmax(scores), softmax(scores, axis=1), 1e-13, 1e-250)
    logarithms = _core.softmax(scores, logarithms=True)
    np.testing.assert_allclose(logarithms, log_softmax(scores, axis=1), 1e-13, 1e-13)
