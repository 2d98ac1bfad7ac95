"""The mistake-driven N-tuple classifier as one would write it for speed in Numba.

Sizes are compile-time constants, counters are 16 bits with the classes side by side, and all
that does not depend on earlier updates runs in parallel.
"""

import numba
import numpy as np

TUPLES, BITS, CLASSES = 500, 10, 10


@numba.njit(inline="always")
def address(on, pixels):
    value = 0
    for bit in range(BITS):
        value = 2 * value + on[pixels[bit]]
    return value


@numba.njit(inline="always")
def best_class(tables, addresses):
    scores = np.zeros(CLASSES, np.int32)
    for table in range(TUPLES):
        for label in range(CLASSES):
            scores[label] += tables[table, addresses[table], label]
    return scores.argmax()


@numba.njit(parallel=True)
def all_addresses(X, pixels):
    addresses = np.empty((len(X), TUPLES), np.uint16)
    for i in numba.prange(len(X)):
        on = np.empty(X.shape[1], np.uint8)
        for pixel in range(len(on)):
            on[pixel] = X[i, pixel] >= 128
        for table in range(TUPLES):
            addresses[i, table] = address(on, pixels[table])
    return addresses


@numba.njit
def train(tables, addresses, y):
    for i in range(len(y)):
        if best_class(tables, addresses[i]) != y[i]:
            for table in range(TUPLES):
                tables[table, addresses[i, table], y[i]] += 1


@numba.njit(parallel=True)
def classify(tables, addresses):
    labels = np.empty(len(addresses), np.int64)
    for i in numba.prange(len(addresses)):
        labels[i] = best_class(tables, addresses[i])
    return labels


class NumbaNTuple:
    def fit(self, X, y):
        self.pixels = np.random.default_rng(0).integers(X.shape[1], size=(TUPLES, BITS), dtype="u2")
        self.tables = np.zeros((TUPLES, 1 << BITS, CLASSES), np.int16)
        train(self.tables, all_addresses(X, self.pixels), y)
        return self

    def predict(self, X):
        return classify(self.tables, all_addresses(X, self.pixels))
