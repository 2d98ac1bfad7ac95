import os
import signal
from importlib import import_module

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fastdigits as fd

da = pytest.importorskip("dask.array")
dask = pytest.importorskip("dask")
LocalCluster = pytest.importorskip("distributed").LocalCluster
distributed = import_module("fastdigits.distributed")  # a fault in it must fail, and not skip


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            local_directory=str(tmp_path_factory.mktemp("dask")),
        ) as cluster,
        cluster.get_client() as client,
    ):
        yield client


@pytest.fixture
def no_cluster():
    with dask.config.set(scheduler="synchronous"):
        yield


@pytest.fixture(scope="module")
def blobs():
    """More rows than the start of EM samples."""
    r = np.random.default_rng(0)
    return r.standard_normal((9000, 6)) + 3 * r.standard_normal((4, 6))[r.integers(4, size=9000)]


def assert_same_mixture(found, expected):
    assert found.n_iter_ == expected.n_iter_
    for name in ("weights_", "means_", "covariances_", "lower_bounds_"):
        assert_allclose(getattr(found, name), getattr(expected, name), rtol=1e-6, atol=1e-7)


def fatal_once(array, log, reading):
    """Returns the array, with a last chunk that kills its worker at the given reading."""

    def read(block, block_id=None):
        if block_id[0] == last:
            with log.open("a") as file:
                file.write(".")
            if log.stat().st_size == reading:
                os.kill(os.getpid(), signal.SIGKILL)
        return block

    last = array.numblocks[0] - 1
    return array.map_blocks(read, meta=np.empty((0, 0)))


@pytest.mark.parametrize("metric", ["l2", "l1", "cosine"])
def test_workers_find_the_same_neighbours(client, dataset, metric):
    X, y, queries, _ = dataset("sample")
    X, y, queries, chunked = X[:1500], y[:1500], queries[:50], da.from_array(X[:1500], chunks=400)
    found = distributed.knn_search(queries, chunked, 7, metric=metric)
    assert_array_equal(found, fd.knn_search(queries, X, 7, metric=metric))
    options = {"metric": metric, "weights": "distance", "tie_break": "nearest"}
    assert_array_equal(
        distributed.knn_predict(queries, chunked, y.astype(str), 4, **options),
        fd.knn_predict(queries, X, y.astype(str), 4, **options),
    )


def test_workers_fit_the_same_mixture(client, blobs):
    model = distributed.fit_mixture(
        fd.GaussianMixture(4, random_state=0), da.from_array(blobs, chunks=(2500, -1)).persist()
    )
    expected = fd.GaussianMixture(4, random_state=0).fit(blobs)
    assert_same_mixture(model, expected)
    assert_array_equal(model.predict(blobs), expected.predict(blobs))


@pytest.mark.filterwarnings("ignore:EM did not converge")
def test_a_killed_worker_changes_no_bit(client, blobs, tmp_path):
    def search(X):
        return distributed.knn_search(blobs[:20], X)

    def fit(X):
        model = fd.GaussianMixture(4, max_iter=4, tol=0, means_init=blobs[:4])
        return distributed.fit_mixture(model, X).means_

    chunked = da.from_array(blobs, chunks=(2500, -1))
    for job, reading in [(search, 1), (fit, 3)]:
        log = tmp_path / job.__name__
        assert_array_equal(job(fatal_once(chunked, log, reading)), job(chunked))
        assert log.stat().st_size > reading


@pytest.mark.parametrize("dtype", [np.uint8, np.float32, ">i4"])
@pytest.mark.parametrize("chunks", [-1, 3, (16, 2), ((0, 40, 0, 1, 19), -1)])
@pytest.mark.parametrize("k", [5, 60])
def test_any_chunks_keep_ties_in_order(no_cluster, dtype, chunks, k):
    X = np.random.default_rng(0).integers(2, size=(60, 5)).astype(dtype)
    squares = ((X[:9, None].astype(int) - X) ** 2).sum(axis=2)
    distances, rows = distributed.knn_search(X[:9], da.from_array(X, chunks=chunks), k)
    assert_array_equal(rows, np.argsort(squares, kind="stable")[:, :k])
    assert_array_equal(distances, np.sqrt(np.sort(squares)[:, :k]))


def test_no_queries(no_cluster):
    X = da.ones((9, 2), chunks=4)
    assert distributed.knn_search(np.ones((0, 2)), X)[1].shape == (0, 5)
    assert distributed.knn_predict(np.ones((0, 2)), X, da.arange(9)).shape == (0,)


@pytest.mark.parametrize("start", ["kmeans", "k-means++", "random", "random_from_data"])
def test_every_start_with_weights_and_then_a_warm_start(no_cluster, blobs, start):
    images, weights = blobs.reshape(-1, 2, 3), np.arange(len(blobs)) % 13
    found, expected = (
        fd.GaussianMixture(3, init_params=start, warm_start=True, random_state=1) for _ in range(2)
    )
    for rows in (9000, 500):
        distributed.fit_mixture(found, da.from_array(images[:rows], chunks=950), weights[:rows])
        assert_same_mixture(found, expected.fit(images[:rows], sample_weight=weights[:rows]))


def test_bad_input_is_named(no_cluster):
    X = np.ones((30, 2))
    X[27, 1] = np.nan
    chunked, model = da.from_array(X, chunks=10), fd.GaussianMixture()
    for message, call in {
        "X_train contains NaN .* row 27": lambda: distributed.knn_search(X[:1], chunked),
        "X contains NaN .* row 27": lambda: distributed.fit_mixture(model, chunked),
        "3 features.* 2": lambda: distributed.knn_search([[1, 2, 3]], chunked),
        "30.* 31": lambda: distributed.knn_search(X[:1], chunked, 31),
        "metric must": lambda: distributed.knn_search(X[:1], chunked, metric="l3"),
        "2 labels": lambda: distributed.knn_predict(X[:1], chunked, [0, 1]),
        "n_samples=0": lambda: distributed.fit_mixture(model, chunked[:0]),
        "compute_chunk_sizes": lambda: distributed.knn_search(X[:1], chunked[chunked[:, 0] > 0]),
    }.items():
        with pytest.raises(ValueError, match=message):
            call()
    assert not hasattr(model, "n_features_in_")
    with pytest.raises(TypeError, match="must be a Dask array"):
        distributed.knn_search(X[:1], X)
    with pytest.raises(TypeError, match="GaussianMixture"):
        distributed.fit_mixture(fd.PCA(), chunked)
