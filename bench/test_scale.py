"""Each method on MNIST and on ten times as many rows, and how soon it can answer Ctrl-C."""

import functools
import signal
import time

import numpy as np
import pytest

import fastdigits as fd

JOBS = {
    "kNN, 1,000 queries": lambda X, y, queries: fd.knn_predict(queries[:1000], X, y),
    "PCA": lambda X, y, _: fd.PCA(50).fit_transform(X),
    "mixture": lambda X, y, _: fd.GaussianMixture(16, tol=0, max_iter=5, random_state=0).fit(X),
    "mixture classifier": lambda X, y, _: fd.GaussianMixtureClassifier(random_state=0).fit(X, y),
    "logistic": lambda X, y, _: fd.LogisticRegression(C=1e-6).fit(X, y),
    "N-tuple": lambda X, y, _: fd.NTupleClassifier(n_epochs=1).fit(X, y),
    "deskew": lambda X, y, _: fd.Deskew().fit_transform(X),
    "digits": lambda X, y, _: fd.DigitClassifier().fit(X, y),
    "gradients": lambda X, y, _: fd.GradientFeatures().fit_transform(X),
}

pytestmark = pytest.mark.filterwarnings("ignore:EM did not converge")


@pytest.fixture(scope="module")
def tenfold(dataset):
    """MNIST in ten positions, so that no row is repeated."""
    X, y, queries, _ = dataset("mnist")
    shifts = [(i % 3 - 1, i // 3 - 1) for i in range(10)]
    moved = np.concatenate([np.roll(X, shift, (1, 2)) for shift in shifts])
    return moved, np.tile(y, len(shifts)), queries


@pytest.mark.parametrize("contender", ["fastdigits", "fastdigits on a tenth, times ten"])
@pytest.mark.parametrize("job", JOBS)
def test_growth(race, tenfold, job, contender):
    X, y, queries = tenfold
    share = 1 if contender == "fastdigits" else 0.1
    part = slice(int(share * len(X)))
    call = functools.partial(JOBS[job], X[part], y[part], queries)
    race(f"{job}, 600,000 rows", contender, call, target=0.5, per=share)


@pytest.mark.parametrize("job", JOBS)
def test_ctrl_c_latency(benchmark, dataset, job):
    """The longest that the main thread goes without running a signal handler."""
    X, y, queries, _ = dataset("mnist")
    JOBS[job](X[:100], y[:100], queries)  # imports
    handled = [time.perf_counter()]
    before = signal.signal(signal.SIGALRM, lambda *_: handled.append(time.perf_counter()))
    signal.setitimer(signal.ITIMER_REAL, 0.005, 0.005)
    try:
        benchmark.pedantic(JOBS[job], (X, y, queries), rounds=1)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
    benchmark.extra_info["ctrl_c"] = float(np.diff([*handled, time.perf_counter()]).max())
