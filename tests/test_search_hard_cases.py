"""Inputs on which other libraries go wrong."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from threadpoolctl import threadpool_limits

import fastdigits as fd
import knn_oracle as oracle
from fastdigits import _arrays

METRICS = ["l2", "l1", "cosine"]


@pytest.fixture
def r():
    return np.random.default_rng(0)


@pytest.mark.parametrize(
    "convert", [np.uint8, np.float32, lambda a: np.float32(a) / 255], ids=["u8", "f32", "scaled"]
)
def test_no_cancellation_between_bright_rows(isa, r, convert):
    queries = r.integers(200, 250, (200, 784))
    references = np.vstack([queries + (np.arange(784) < 2), queries + (np.arange(784) < 1)])
    _, rows = fd.knn_search(convert(queries), convert(references), 1)
    assert_array_equal(rows[:, 0], 200 + np.arange(200))


@pytest.mark.parametrize("metric", METRICS)
def test_no_cancellation_far_from_the_origin(r, metric):
    points = 1e9 + r.random((200, 32))
    distances, rows = fd.knn_search(points, points, 1, metric=metric)
    assert_array_equal(rows[:, 0], np.arange(200))
    assert not distances.any()


@pytest.mark.parametrize("metric", METRICS)
def test_batch_size_changes_nothing(r, metric):
    references = (1000 + r.random((300, 784))).astype(np.float32)
    queries = (references + r.normal(0, 0.01, references.shape)).astype(np.float32)
    whole = fd.knn_search(queries, references, 5, metric=metric)
    assert_array_equal(whole[1][:, 0], np.arange(300))
    for size in (1, 163, 164):
        part = fd.knn_search(queries[:size], references, 5, metric=metric)
        assert_array_equal(part, (whole[0][:size], whole[1][:size]))


@pytest.mark.parametrize("metric", METRICS)
def test_a_fractional_query_does_not_change_its_companions(r, metric):
    references = r.integers(0, 3, (500, 20))
    queries = r.integers(0, 3, (30, 20))
    alone = fd.knn_search(queries, references, 9, metric=metric)
    together = fd.knn_search(np.vstack([queries, np.full(20, 0.5)]), references, 9, metric=metric)
    assert_array_equal(alone, (together[0][:30], together[1][:30]))


@pytest.mark.parametrize("dtype", [bool, "u1", "i1", "i2", "u4", "i8", "u8", "f2", "f4", "f8", "g"])
@pytest.mark.parametrize("threads", [1, 2, 7])
def test_ties_go_to_the_lowest_row(isa, r, dtype, threads):
    bits = r.integers(0, 2, (5000, 32))
    expected = oracle.nearest(oracle.distances(bits[:20], bits, "l2"), 5)
    with threadpool_limits(threads, "openmp"):
        assert_array_equal(fd.knn_search(bits[:20].astype(dtype), bits.astype(dtype), 5), expected)


@pytest.mark.parametrize("metric", ["l2", "l1", "euclidean", "manhattan", "cityblock"])
def test_differences_do_not_wrap(metric):
    assert_array_equal(
        fd.knn_search(np.uint8([[0]]), np.uint8([[16], [3]]), 1, metric=metric), ([[3]], [[1]])
    )
    assert_array_equal(fd.pairwise_distances(np.int8([[-128]]), np.int8([[127]]), metric), [[255]])


def test_more_than_2_to_the_31_values():
    references = np.zeros((2_740_000, 784), np.uint8)  # untouched pages take no memory
    references[-1] = 9
    assert_array_equal(fd.knn_search(references[-1:], references, 1), ([[0]], [[2_739_999]]))


@pytest.mark.parametrize("metric", METRICS)
def test_chunking_changes_nothing(r, monkeypatch, metric):
    references = r.integers(0, 3, (700, 9)) + 0.5 * (np.arange(700) > 600)[:, None]
    labels = r.integers(0, 4, 700)
    whole = fd.knn_search(references, references, 120, metric=metric)
    errors = fd.sweep_k(references, labels, metric=metric)
    monkeypatch.setattr(_arrays, "CHUNK_VALUES", 128 * 100)
    assert_array_equal(fd.knn_search(references, references, 120, metric=metric), whole)
    assert_array_equal(fd.sweep_k(references, labels, metric=metric), errors)
    references[650, 3] = np.nan
    with pytest.raises(ValueError, match=r"X_train .* row 650"):
        fd.knn_search(references[:1], references, 1)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"k": 11}, r"10\b.*\b11"),
        ({"k": 0}, r"10\b.*\b0"),
        ({"X_train": np.ones((0, 4)), "y_train": []}, r"\b0\b.*\b5"),
        ({"X": np.ones((2, 3))}, "X has 3 features, but X_train has 4"),
        ({"y_train": range(9)}, "9 labels, but there are 10"),
        ({"y_train": np.arange(10) / 2}, "0.5 in row 1"),
        ({"y_train": ["a"] * 9 + [None]}, "None in row 9"),
        ({"X": np.ones(4)}, r"X\[None\]"),
        ({"X": [[1, 2, 3, 4], [1]]}, "rectangular"),
        ({"X": np.ones((2, 4), complex)}, "real numbers"),
        ({"X": np.ma.masked_equal(np.eye(4), 1)}, "masked"),
        ({"metric": "hamming"}, "metric must be one of"),
        ({"weights": "similarity"}, "needs metric='cosine'"),
        ({"weights": "rank"}, "weights must be one of"),
        ({"tie_break": "random"}, "tie_break must be one of"),
    ],
)
def test_bad_arguments_are_named(change, message):
    good = {"X": np.ones((2, 4)), "X_train": np.ones((10, 4)), "y_train": range(10), "k": 5}
    with pytest.raises(ValueError, match=message):
        fd.knn_predict(**good | change)


def test_no_queries_give_an_empty_result():
    references = np.ones((10, 2, 2))
    distances, rows = fd.knn_search(references[:0], references, 3)
    assert (distances.shape, distances.dtype) == ((0, 3), np.float64)
    assert (rows.shape, rows.dtype) == ((0, 3), np.int64)
    assert fd.knn_predict(references[:0], references, ["a"] * 10).shape == (0,)
    assert fd.pairwise_distances(references[:0], references).shape == (0, 10)


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("name", ["X", "X_train"])
def test_non_finite_values_are_located(isa, value, dtype, name):
    arrays = {"X": np.ones((20, 5), dtype), "X_train": np.ones((20, 5), dtype)}
    arrays[name][7, 4] = value
    with pytest.raises(ValueError, match=f"^{name} contains NaN or infinity in row 7"):
        fd.knn_search(**arrays)


@pytest.mark.parametrize("scale", [1, 0.37])
def test_cosine_edges(r, scale):
    rows = r.integers(1, 80, (50, 30)) * scale
    blank = np.zeros((1, 30))
    assert_array_equal(fd.pairwise_distances(blank, np.vstack([rows, blank]), "cosine"), 1)
    same_way = fd.pairwise_distances(3 * rows, rows, "cosine").diagonal()
    opposite = fd.pairwise_distances(-3 * rows, rows, "cosine").diagonal()
    assert 0 <= same_way.min() <= same_way.max() < 1e-15
    assert_allclose(opposite, 2)
    assert opposite.max() <= 2


def read_only(array):
    return np.frombuffer(array.tobytes(), array.dtype).reshape(array.shape)


def unaligned(array):
    return np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


LAYOUTS = {
    "fortran": np.asfortranarray,
    "strided": lambda a: np.repeat(a, 2, axis=1)[:, ::2],
    "reversed": lambda a: a[::-1, ::-1].copy()[::-1, ::-1],
    "read-only": read_only,
    "big-endian": lambda a: a.astype(a.dtype.newbyteorder(">")),
    "unaligned": unaligned,
    "images": lambda a: a.reshape(-1, 3, 4),
    "colour images": lambda a: a.reshape(-1, 2, 2, 3),
    "list": np.ndarray.tolist,
    "data frame": pd.DataFrame,
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", ["u1", "i2", "i8", "f4", "f8"])
def test_layout_changes_nothing(r, layout, dtype):
    rows = (r.random((90, 12)) * (255 if dtype == "u1" else 999)).astype(dtype)
    change = LAYOUTS[layout]
    assert_array_equal(
        fd.knn_search(change(rows[:20]), change(rows), 4), fd.knn_search(rows[:20], rows, 4)
    )


@pytest.mark.parametrize(
    "labels", [["b", "a", "ccc"], [-5, 7, 10**9], [4, 4, 4], [True, False, True], [2.0, -1.0, 0.0]]
)
def test_labels_come_back_as_given(labels):
    predicted = fd.knn_predict(np.eye(3), np.eye(3), labels, k=1)
    assert predicted.tolist() == labels
    assert predicted.dtype == np.asarray(labels).dtype
