"""Every estimator with cheap settings, and a way to run a check in a process of its own."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import numpy as np

import fastdigits as fd
from fastdigits._dense import _blas

ESTIMATORS = {
    "knn": lambda: fd.KNeighborsClassifier(copy=False),
    "pca": lambda: fd.PCA(8),
    "mixture": lambda: fd.GaussianMixture(3, tol=1e9, random_state=0),
    "mixtures": lambda: fd.GaussianMixtureClassifier(2, tol=1e9, random_state=0),
    "logistic": lambda: fd.LogisticRegression(C=1e-6, tol=0.01),
    "ntuple": lambda: fd.NTupleClassifier(40, 6, n_epochs=1),
    "bleaching": lambda: fd.NTupleClassifier(8, 16, rule="bleaching"),
    "deskew": lambda: fd.Deskew(),
    "gradients": lambda: fd.GradientFeatures(),
    "digits": lambda: fd.DigitClassifier(),
    "objects": lambda: fd.ObjectClassifier(sift_components=2, lab_components=2, random_state=0),
}

# Children are forked from a server that has paid for the imports once.
_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(["pytest", "fastdigits.digits", "fastdigits.mixture"])


def images(count, seed=0, side=12):
    r = np.random.default_rng(seed)
    return r.integers(256, size=(count, side, side), dtype=np.uint8), np.arange(count) % 3


def answer(model, X):
    names = ("predict_proba", "decision_function", "transform")
    return next(getattr(model, name) for name in names if hasattr(model, name))(X)


def blas_threads():
    """Of NumPy's and SciPy's BLAS. Other packages may load one later, or one with no threads."""
    pools = _blas().info()
    return {pool["num_threads"] for pool in pools if pool.get("threading_layer") != "disabled"}


def in_child(check, *arguments):
    """Returns or raises what `check` does. A crash or a hang fails the test, and not the run."""
    with ProcessPoolExecutor(1, _CONTEXT) as pool:
        future = pool.submit(check, *arguments)
        try:
            return future.result(timeout=300)
        finally:
            if not future.done():
                for process in pool._processes.values():
                    process.kill()
