"""Exact neighbours. Our time includes checks, packing and sketches; peers get float32."""

import functools

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

import fastdigits as fd
from fastdigits import _core
from inputs import SHAPES

FLAT = ["fastdigits", "intelex", "faiss", "scikit-learn"]
SKLEARN_METRIC = {"l2": "euclidean", "l1": "manhattan", "cosine": "cosine"}
PANORAMA = "PCA784,FlatL2Panorama16_512"


def neighbors_module(contender):
    return pytest.importorskip(f"{'sklearnex' if contender == 'intelex' else 'sklearn'}.neighbors")


def as_float32(*arrays):
    return [np.ascontiguousarray(array.reshape(len(array), -1), np.float32) for array in arrays]


def faiss_index(contender, references, metric="l2"):
    faiss = pytest.importorskip("faiss")
    if contender == "faiss Panorama":
        index = faiss.index_factory(784, PANORAMA)
        index.train(references)
    else:
        kinds = {"l2": faiss.METRIC_L2, "l1": faiss.METRIC_L1, "cosine": faiss.METRIC_INNER_PRODUCT}
        index = faiss.IndexFlat(references.shape[1], kinds[metric])
    index.add(references)
    return index


def search_call(contender, queries, references, k, metric="l2"):
    if contender == "fastdigits":
        return lambda: fd.knn_search(queries, references, k, metric=metric)
    queries, references = as_float32(queries, references)
    if contender.startswith("faiss"):
        if metric == "cosine":
            references /= np.linalg.norm(references, axis=1, keepdims=True)
        return lambda: faiss_index(contender, references, metric).search(queries, k)
    model = neighbors_module(contender).NearestNeighbors(
        n_neighbors=k, metric=SKLEARN_METRIC[metric]
    )
    return lambda: model.fit(references).kneighbors(queries)


PIXEL_JOBS = [
    ("mnist", "l2", 25, {"bytes": 10, "float32 / 255": 8, "float64 / 255": 8}),
    ("mnist", "cosine", 25, {"bytes": 10, "float32 / 255": 8, "float64 / 255": 8}),
    ("mnist", "l1", 5, {"bytes": 30, "float32 / 255": 1.5}),
    ("mnist", "l2", 1, {"bytes": 1.5}),
    ("mnist", "l2", 1000, {"bytes": 1.5}),
    ("fashion-mnist", "l2", 25, {"bytes": 7}),
    ("fashion-mnist", "l1", 5, {"bytes": 20}),
]


def pixel_cases():
    for name, metric, k, targets in PIXEL_JOBS:
        peers = ["intelex", "faiss"]
        if (metric, k) == ("l2", 25):
            peers += ["faiss Panorama", "scikit-learn"]
        ours = [("fastdigits", {form: target}) for form, target in targets.items()]
        for contender, forms in ours + [(peer, targets) for peer in peers]:
            label = f"{name}-{metric}-{k}-{contender}-{next(iter(forms)).split()[0]}"
            yield pytest.param(name, metric, k, forms, contender, id=label)


@pytest.mark.parametrize(("name", "metric", "k", "forms", "contender"), list(pixel_cases()))
def test_pixels(race, dataset, name, metric, k, forms, contender):
    X_train, y_train, X, _ = dataset(name)
    title = {"mnist": "MNIST", "fashion-mnist": "Fashion-MNIST"}[name]
    jobs = {form: f"kNN, {title} {form}, {metric}, k = {k}" for form in forms}
    if contender != "fastdigits":
        # L1 peers take minutes, and have no set-up to speak of, so a tenth of the queries is timed.
        share = 0.1 if metric == "l1" else 1
        call = search_call(contender, X[: int(share * len(X))], X_train, k, metric)
        race(list(jobs.values()), contender, call, per=share)
        return
    (form,) = forms
    arrays = (a if form == "bytes" else (a / 255).astype(form[:7]) for a in (X, X_train))
    call = functools.partial(fd.knn_predict, *arrays, y_train, k, metric=metric)
    race(jobs[form], contender, call, target=forms[form])


@pytest.mark.parametrize("contender", ["fastdigits", "faiss", "scikit-learn"])
def test_one_thread(race, dataset, contender):
    X_train, _, X, _ = dataset("mnist")
    call = search_call(contender, X[:2000], X_train, 25)
    pytest.importorskip("faiss")  # loaded first, so that the limit reaches its pools
    with threadpool_limits(1):
        race("kNN, 2,000 MNIST queries, k = 25, one thread", contender, call, target=2)


@pytest.mark.parametrize("isa", fd.info()["available_isas"][:-1])
def test_older_instruction_sets(race, dataset, isa):
    X_train, _, X, _ = dataset("mnist")
    best = fd.info()["isa"]
    _core.select_isa(isa)
    try:
        race(
            f"kNN, MNIST bytes, l2, k = 25, {isa} forced",
            "fastdigits",
            search_call("fastdigits", X, X_train, 25),
        )
    finally:
        _core.select_isa(best)


@pytest.mark.parametrize("contender", FLAT)
@pytest.mark.parametrize("shape", SHAPES)
def test_other_shapes(race, data_path, shape, contender):
    make, target = SHAPES[shape]
    queries, references = make(data_path)
    if contender == "faiss" and references.shape[1] < 16:
        pytest.skip("a flat index is no rival to a k-d tree here")
    race(
        f"kNN, {shape}, k = 10",
        contender,
        search_call(contender, queries, references, 10),
        target=target,
    )


@pytest.mark.parametrize("contender", ["fastdigits", "faiss Panorama", "faiss", "intelex"])
def test_one_query_at_a_time(race, dataset, contender):
    X_train, y_train, X, _ = dataset("mnist")
    if contender == "fastdigits":
        answer = fd.KNeighborsClassifier(25).fit(X_train, y_train).predict
    else:
        X_train, X = as_float32(X_train, X)
        if contender == "intelex":
            answer = (
                neighbors_module(contender).KNeighborsClassifier(25).fit(X_train, y_train).predict
            )
        else:
            answer = functools.partial(faiss_index(contender, X_train).search, k=25)
    count = 100

    def call():
        for i in range(count):
            answer(X[i : i + 1])

    race("kNN, one query on a fitted MNIST model, k = 25", contender, call, target=2, per=count)


@pytest.mark.parametrize("contender", FLAT)
def test_one_query_from_scratch(race, dataset, contender):
    X_train, _, X, _ = dataset("mnist")
    race(
        "kNN, one query on raw MNIST arrays", contender, search_call(contender, X[:1], X_train, 25)
    )


@pytest.mark.parametrize("contender", ["fastdigits", "intelex"])
def test_leave_one_out(race, dataset, contender):
    X, y = (array[:20_000] for array in dataset("mnist")[:2])
    call = search_call(contender, X, X, 51)
    if contender == "fastdigits":
        call = functools.partial(fd.sweep_k, X, y, range(1, 51))
    race(
        "sweep_k to 50, leave-one-out, 20,000 of MNIST (peer: search only)",
        contender,
        call,
        target=2,
    )


@pytest.mark.parametrize("contender", ["fastdigits", "scikit-learn"])
@pytest.mark.parametrize("step", ["fit", "predict_proba"])
def test_estimator(race, dataset, step, contender):
    X_train, y_train, X, _ = dataset("mnist")
    X, names = X[:1000], y_train.astype(str)
    model = fd.KNeighborsClassifier()
    if contender != "fastdigits":
        model = neighbors_module(contender).KNeighborsClassifier()
        X_train, X = as_float32(X_train, X)
    model.fit(X_train, names)
    calls = {
        "fit": lambda: model.fit(X_train, names),
        "predict_proba": lambda: model.predict_proba(X),
    }
    size = "60,000" if step == "fit" else "1,000"
    race(f"KNeighborsClassifier.{step}, {size} of MNIST, string labels", contender, calls[step])


@pytest.mark.parametrize("contender", ["fastdigits", "scikit-learn"])
@pytest.mark.parametrize("form", ["bytes", "float32 / 255"])
@pytest.mark.parametrize("metric", ["l2", "l1", "cosine"])
def test_pairwise(race, dataset, metric, form, contender):
    X_train, _, X, _ = dataset("mnist")
    pair = X[:1000], X_train[:4000]
    if form != "bytes":
        pair = [array / np.float32(255) for array in pair]
    measure = fd.pairwise_distances
    if contender != "fastdigits":
        pair, measure = as_float32(*pair), pytest.importorskip("sklearn.metrics").pairwise_distances
    job = f"pairwise_distances, 1,000 x 4,000 of MNIST {form}, {metric}"
    race(job, contender, lambda: measure(*pair, metric=metric))


@pytest.mark.parametrize("contender", ["fastdigits", "fastdigits with no sketch tried"])
def test_failed_sketch_costs_little(race, contender):
    """The smallest search that tries a sketch, on data that has no use for one."""
    r = np.random.default_rng(0)
    queries, references = (r.integers(0, 256, (n, 784), np.uint8) for n in (1050, 40_000))
    route = _core.Route.automatic if contender == "fastdigits" else _core.Route.all_features

    def call():
        _core.build_index(references, _core.Metric.l2, len(queries), 10, route).search(queries, 10)

    race("kNN, random bytes, 1,050 x 40,000 x 784", contender, call, target=0.91)
