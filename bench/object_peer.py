"""ObjectClassifier's steps for two classes, with its settings, on OpenCV and scikit-learn."""

from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.mixture import GaussianMixture
from sklearn.neural_network import MLPClassifier

import fastdigits as fd
from fastdigits.objects.encodings import root_sift
from fastdigits.objects.features import N_COLOURS, lab_pixels


def main_colours(pixels):
    until = (cv2.TERM_CRITERIA_EPS | cv2.TERM_CRITERIA_MAX_ITER, 100, 0.1)
    return cv2.kmeans(lab_pixels(pixels), N_COLOURS, None, until, 1, cv2.KMEANS_PP_CENTERS)[2]


def describe(paths):
    def one(path):
        pixels = cv2.imread(path, cv2.IMREAD_COLOR_RGB)
        grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
        return cv2.SIFT_create().detectAndCompute(grey, None)[1], main_colours(pixels)

    with ThreadPoolExecutor(fd.info()["threads"]) as pool:
        return zip(*pool.map(one, paths), strict=True)


def sample(sets):
    return np.random.default_rng(0).permutation(np.concatenate(sets))[:50_000]


def fit_mixture(rows, components, floor):
    options = {"reg_covar": floor, "tol": 1e-2, "max_iter": 500, "random_state": 0}
    return GaussianMixture(components, covariance_type="diag", **options).fit(rows)


def fisher_vector(rows, mixture):
    shares = mixture.predict_proba(rows)
    counts, first, second = shares.sum(axis=0)[:, None], shares.T @ rows, shares.T @ rows**2
    means, variances = mixture.means_, mixture.covariances_
    by_mean = (first - counts * means) / np.sqrt(variances)
    by_deviation = ((second - 2 * means * first + counts * means**2) / variances - counts) / 2**0.5
    sums = (np.stack([by_mean, by_deviation]) / np.sqrt(mixture.weights_)[:, None]).ravel()
    return np.sign(sums) * np.sqrt(np.abs(sums) / np.abs(sums).sum())


def fit_fisher(sift, lab, y):
    pca = PCA(64)
    shapes = fit_mixture(pca.fit_transform(root_sift(sample(sift))), 50, 1e-5)
    colours = fit_mixture(sample(lab), 10, 1)
    vectors = np.hstack(
        [
            [fisher_vector(pca.transform(root_sift(rows)), shapes) for rows in sift],
            [0.3 * fisher_vector(rows, colours) for rows in lab],
        ]
    )
    return LogisticRegression(C=100).fit(vectors - vectors.mean(axis=0), y)


def fit_max(sift, lab, y):
    parts = []
    for sets, components, floor in ((sift, 50, 200), (lab, 10, 1)):
        mixture = fit_mixture(sample([sets[i] for i in np.flatnonzero(y)]), components, floor)
        part = np.array([mixture._estimate_weighted_log_prob(rows).max(axis=0) for rows in sets])
        parts.append((part - part.mean(axis=0)) / part.std(axis=0) / components**0.5)
    network = MLPClassifier([60], solver="lbfgs", alpha=0.2, max_iter=100, random_state=0)
    return network.fit(np.hstack(parts), y)


FIT = {"fisher": fit_fisher, "max": fit_max}
