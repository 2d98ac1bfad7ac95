"""Each method on MNIST and on ten times as many rows, and how soon it can answer Ctrl-C."""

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
    "gradients": lambda X, y, _: fd.GradientFeatures().fit_transform(X),
}

pytestmark = pytest.mark.filterwarnings("ignore:EM did not converge")


@pytest.fixture(scope="module", params=[1, 10])
def copies(request, dataset):
    """MNIST in that many positions, so that no row is repeated."""
    X, y, queries, _ = dataset("mnist")
    shifts = [(i % 3 - 1, i // 3 - 1) for i in range(request.param)]
    moved = np.concatenate([np.roll(X, shift, (1, 2)) for shift in shifts])
    return moved, np.tile(y, len(shifts)), queries


@pytest.mark.parametrize("job", JOBS)
def test_growth(race, copies, job):
    race(f"Scale: {job}, {len(copies[0]):,} rows", "fastdigits", lambda: JOBS[job](*copies))


@pytest.mark.parametrize("job", JOBS)
def test_ctrl_c_latency(dataset, capsys, job):
    """The longest that the main thread works without running a signal handler."""
    X, y, queries, _ = dataset("mnist")
    JOBS[job](X[:100], y[:100], queries)  # imports
    handled = [time.thread_time()]
    before = signal.signal(signal.SIGALRM, lambda *_: handled.append(time.thread_time()))
    signal.setitimer(signal.ITIMER_REAL, 0.005, 0.005)
    try:
        JOBS[job](X, y, queries)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
    with capsys.disabled():
        print(
            f"\n{job}: Ctrl-C waits at most {np.diff([*handled, time.thread_time()]).max():.3f} s"
        )
