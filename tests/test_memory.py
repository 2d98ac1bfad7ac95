"""Memory caps. RLIMIT_DATA counts what a process allocates, but not a file that it maps to read."""

import re
import resource
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from threadpoolctl import threadpool_limits

import fastdigits as fd
from every_method import ESTIMATORS, answer, images, in_child

pytestmark = [pytest.mark.memory, pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")]


def status(field):
    return 1024 * int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1])


@contextmanager
def allowance(megabytes, limit=resource.RLIMIT_DATA):
    before = resource.getrlimit(limit)
    used = status("VmData" if limit == resource.RLIMIT_DATA else "VmSize")
    resource.setrlimit(limit, (used + megabytes * 10**6, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(limit, before)


def sparse_map(path, rows, last_rows):
    """Maps a file of zeros, which take no space, that ends with `last_rows`."""
    shape = (rows, *last_rows.shape[1:])
    np.lib.format.open_memmap(path, "w+", last_rows.dtype, shape)[-len(last_rows) :] = last_rows
    return np.load(path, mmap_mode="r")


def warmed_up(name):
    """Starts our threads, and has BLAS take its buffers: neither can report a failure."""
    threadpool_limits(2, "openmp")
    X, y = images(600)
    fd.pairwise_distances(X / 7)
    rows = 9 if name == "digits" else len(X)
    return ESTIMATORS[name]().fit(X[:rows], y[:rows])


def check_running_out(name):
    model, X = warmed_up(name), images(20)[0]
    expected = answer(model, X)
    sample = X[0] if name == "objects" else X[0].ravel()
    endless = np.broadcast_to(sample, (10**9, *sample.shape))
    with allowance(8, resource.RLIMIT_AS), pytest.raises(MemoryError):
        answer(model, endless)
    assert_array_equal(answer(model, X), expected)


def check_mapped(name, dtype, path):
    model = warmed_up(name)
    rows = 400_000_000 // (784 * np.dtype(dtype).itemsize)
    X = sparse_map(path, rows, images(300, side=28)[0].astype(dtype) * dtype(1.01))
    with allowance(300):
        answer(model.fit(X, np.arange(rows) % 3), X[:10] if name == "knn" else X)


def check_huge_search(path):
    warmed_up("knn")
    query = images(1, side=28)[0]
    X = sparse_map(path, 2_740_000, query)
    assert X.size > 2**31
    with allowance(200):
        assert_array_equal(fd.knn_search(query, X, 1), [[[0]], [[len(X) - 1]]])


def check_mnist(folder):
    warmed_up("knn")
    X, y = fd.load_dataset(folder, split="train")
    queries, truth = fd.load_dataset(folder, split="test")
    with allowance(120):
        assert (fd.knn_predict(queries, X, y, k=25) != truth).sum() == 391


def check_many_pairs():
    warmed_up("knn")
    X, y = images(30_000, side=4)
    with allowance(60):  # a fifteenth of a byte for each pair
        assert_array_equal(fd.knn_predict(X, X, y, k=1), y)


@pytest.mark.parametrize("name", ESTIMATORS)
def test_running_out_raises_memory_error(name):
    in_child(check_running_out, name)


@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
@pytest.mark.parametrize("name", ["knn", "pca", "mixture", "logistic", "ntuple"])
def test_a_memory_map_is_not_copied(name, dtype, tmp_path):
    in_child(check_mapped, name, dtype, tmp_path / "rows.npy")


def test_a_search_of_more_than_2_to_the_31_values(tmp_path):
    in_child(check_huge_search, tmp_path / "rows.npy")


def test_mnist_needs_at_most_120_mb(data_path):
    in_child(check_mnist, data_path("mnist"))


def test_memory_does_not_grow_with_the_pairs():
    in_child(check_many_pairs)
