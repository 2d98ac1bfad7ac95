import functools

import numpy as np
import pytest
from sklearn.mixture import GaussianMixture

import fastdigits as fd
import vlfeat

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

MIXTURES = {
    "fastdigits": fd.GaussianMixture,
    "scikit-learn": functools.partial(GaussianMixture, covariance_type="diag"),
}


@pytest.fixture(scope="module")
def problem(dataset):
    """Returns a data set in so many dimensions, as float32, and a start from k-means."""

    @functools.cache
    def make(dimensions, name="mnist"):
        X = dataset(name)[0].reshape(-1, 784)
        X = X / np.float32(255) if dimensions == 784 else fd.PCA(dimensions).fit_transform(X)
        # The default floor is too low for a peer that sums squares in float32.
        return X, fd.GaussianMixture(50, reg_covar=1e-3, max_iter=0, random_state=0).fit(X)

    return make


def from_start(contender, start, iterations):
    # A start in float64 would make scikit-learn compute in float64 throughout.
    return MIXTURES[contender](
        50,
        weights_init=start.weights_.astype(np.float32),
        means_init=start.means_.astype(np.float32),
        precisions_init=start.precisions_.astype(np.float32),
        reg_covar=start.reg_covar,
        max_iter=iterations,
        tol=0,
    )


@pytest.mark.parametrize("contender", [*MIXTURES, "VLFeat"])
@pytest.mark.parametrize(
    ("name", "dimensions", "iterations", "target"),
    [("mnist", 100, 20, 8), ("mnist", 784, 5, 8), ("fashion-mnist", 784, 5, 2)],
)
def test_iteration(race, problem, contender, name, dimensions, iterations, target):
    X, start = problem(dimensions, name)
    job = f"EM iteration, {name}, 60,000 x {dimensions}, 50 components"
    if contender == "VLFeat":
        parameters = (start.weights_, start.means_, start.covariances_)
        call = functools.partial(vlfeat.em, X, *parameters, iterations)
    else:
        call = functools.partial(from_start(contender, start, iterations).fit, X)
    # Both peers end on one more E-step, which is about half an iteration.
    race(job, contender, call, target=target, per=iterations + 0.5 * (contender != "fastdigits"))


@pytest.mark.parametrize("contender", MIXTURES)
@pytest.mark.parametrize("rows", [1, 60_000])
def test_score(race, problem, contender, rows):
    X, start = problem(100)
    model = from_start(contender, start, 1).fit(X)
    race(f"mixture scores, {rows:,} x 100", contender, lambda: model.score_samples(X[:rows]))


@pytest.mark.parametrize("contender", MIXTURES)
def test_sample(race, problem, contender):
    X, start = problem(100)
    model = from_start(contender, start, 1).fit(X)
    race("mixture samples, 60,000 x 100", contender, lambda: model.sample(60_000))


@pytest.fixture(scope="module")
def sift(data_path):
    pytest.importorskip("cv2")
    from fastdigits.objects import extract_features

    paths, _ = fd.load_dataset(data_path("caltech4"), as_paths=True)
    images = extract_features(paths[::8], "sift")
    return np.concatenate([image.descriptors["sift"] for image in images]).astype(np.float32)


@pytest.mark.parametrize("contender", MIXTURES)
def test_default_fit_on_sift(race, sift, contender):
    model = MIXTURES[contender](50, random_state=0)
    race("mixture fit, SIFT of 100 photographs", contender, lambda: model.fit(sift), target=5)


@pytest.mark.parametrize("contender", MIXTURES)
def test_small_fit(race, contender):
    r = np.random.default_rng(0)
    X = 4 * r.standard_normal((5, 3))[r.integers(5, size=1000)] + r.standard_normal((1000, 3))
    model = MIXTURES[contender](5, random_state=0)
    race("mixture fit, 1,000 x 3", contender, lambda: model.fit(X))
