"""What Dask adds: the same jobs in one process, and on local workers that share the same cores."""

import pytest

import fastdigits as fd

da = pytest.importorskip("dask.array")
LocalCluster = pytest.importorskip("distributed").LocalCluster
distributed = pytest.importorskip("fastdigits.distributed")

CONTENDERS = pytest.mark.parametrize("contender", ["fastdigits", "on Dask"])


@pytest.fixture(scope="module")
def chunked(dataset):
    workers = fd.info()["threads"]
    with (
        LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        ) as cluster,
        cluster.get_client(),
    ):
        X = dataset("mnist")[0]
        yield da.from_array(X, chunks=(len(X) // workers + 1, -1, -1)).persist()


@CONTENDERS
def test_search(race, dataset, chunked, contender):
    X, _, queries, _ = dataset("mnist")
    module, references = (fd, X) if contender == "fastdigits" else (distributed, chunked)
    race("Dask overhead, kNN", contender, lambda: module.knn_search(queries, references, 25))


@CONTENDERS
@pytest.mark.filterwarnings("ignore:EM did not converge")
def test_em(race, dataset, chunked, contender):
    model = fd.GaussianMixture(50, reg_covar=100, tol=0, max_iter=10, random_state=0)
    here = contender == "fastdigits"
    fit, X = (
        (fd.GaussianMixture.fit, dataset("mnist")[0])
        if here
        else (distributed.fit_mixture, chunked)
    )
    race("Dask overhead, 10 iterations of EM", contender, lambda: fit(model, X))
