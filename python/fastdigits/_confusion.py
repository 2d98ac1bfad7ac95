"""Counts of right and wrong answers, without the second that importing scikit-learn takes."""

import numpy as np
from numpy.typing import ArrayLike

from fastdigits._arrays import Array

MAX_CLASSES = 10_000


def confusion(y_true: ArrayLike, y_predicted: ArrayLike, *others: Array) -> tuple[Array, Array]:
    """Return the sorted labels, and how often each (row) was read as each (column).

    Labels in `others` get a row and a column too.
    """
    truth, predicted = np.asarray(y_true), np.asarray(y_predicted)
    if truth.ndim != 1 or truth.shape != predicted.shape or len(truth) == 0:
        raise ValueError(
            "The true and predicted labels must be two lists of one length, "
            f"not of the shapes {truth.shape} and {predicted.shape}"
        )
    labels, codes = np.unique(np.concatenate([truth, predicted, *others]), return_inverse=True)
    if (classes := len(labels)) > MAX_CLASSES:
        raise ValueError(f"{classes:,} classes are past a confusion matrix's {MAX_CLASSES:,}")
    cells = codes[: len(truth)] * classes + codes[len(truth) : 2 * len(truth)]
    return labels, np.bincount(cells, minlength=classes**2).reshape(classes, classes)
