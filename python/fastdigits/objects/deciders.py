"""The discriminative half: logistic regression, or a network with one hidden layer."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import StratifiedKFold

from fastdigits._arrays import Array
from fastdigits._dense import affine_map, single_threaded_blas
from fastdigits.linear import LogisticRegression

# The weights, with a row for each output, and the biases. A rectifier comes between two layers.
Layer = tuple[Array, Array]

# A hidden layer as wide as a Fisher vector would have 40 million weights.
_WIDEST = 256


def fit_logistic(vectors: Array, codes: Array, seed: int) -> list[Layer]:
    """Return one layer."""
    weights, biases = _logistic_layer(vectors, codes)
    counts = np.bincount(codes)
    if counts.max() > 1.2 * counts.min() and counts.min() > 1:
        biases = biases - _held_out_lean(vectors, codes)
    return [(weights, biases)]


def _logistic_layer(vectors: Array, codes: Array) -> Layer:
    model = LogisticRegression(C=100).fit(vectors, codes)  # for vectors of about unit length
    return model.coef_, model.intercept_


def _held_out_lean(vectors: Array, codes: Array) -> Array:
    """Return each output's mean on held-out images, with every class counting the same.

    Among thousands of dimensions, the few images of a small class are fitted by their own quirks.
    New ones lack those, and would all go to the large class, even under class weights.
    """
    counts = np.bincount(codes)
    lean = np.zeros(1)
    for train, test in StratifiedKFold(min(5, counts.min())).split(vectors, codes):
        scores = _apply(_logistic_layer(vectors[train], codes[train]), vectors[test])
        lean = lean + (scores / counts[codes[test], None]).sum(axis=0)
    return lean / len(counts)


def fit_network(vectors: Array, codes: Array, seed: int) -> list[Layer]:
    """Return two layers, the first as wide as its input."""
    from sklearn.neural_network import MLPClassifier

    width = min(vectors.shape[1], _WIDEST)
    model = MLPClassifier([width], solver="lbfgs", alpha=0.2, max_iter=100, random_state=seed)
    with single_threaded_blas(), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # stopping early is meant
        model.fit(vectors, codes)
    return [(w.T.copy(), b) for w, b in zip(model.coefs_, model.intercepts_, strict=True)]


DECIDERS = {"logistic": fit_logistic, "network": fit_network}


def class_scores(layers: list[Layer], vectors: Array) -> Array:
    """Return each class's log-probability, up to a constant for each row."""
    for layer in layers[:-1]:
        vectors = np.maximum(_apply(layer, vectors), 0)
    return _apply(_for_each_class(layers[-1]), vectors)


def score_gradient(layers: list[Layer], vector: Array, code: int) -> Array:
    """Return the gradient, by the vector, of one class's lead on the mean of all."""
    weights = _for_each_class(layers[-1])[0]
    gradient = weights[code] - weights.mean(axis=0)
    for hidden in layers[:-1]:
        gradient = np.einsum("i,ij", gradient * (_apply(hidden, vector[None])[0] > 0), hidden[0])
    return gradient


def _for_each_class(layer: Layer) -> Layer:
    """A model of two classes has one output, for the second; the first then scores 0."""
    weights, biases = layer
    if len(biases) > 1:
        return layer
    return np.vstack([np.zeros_like(weights), weights]), np.r_[0, biases]


def _apply(layer: Layer, vectors: Array) -> Array:
    weights, bias = (np.ascontiguousarray(part, np.float64) for part in layer)
    return affine_map(vectors, np.zeros(vectors.shape[1]), weights, bias, precise=True)
