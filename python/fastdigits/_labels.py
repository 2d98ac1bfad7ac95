"""Turns whatever users pass as labels into an array, without importing scikit-learn."""

from itertools import repeat
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from fastdigits._arrays import Array


def label_array(y: ArrayLike, name: str = "y") -> Array:
    """As `np.asarray`, but never merges labels by turning numbers into text or rounding them."""
    if np.ma.is_masked(y):
        raise ValueError(f"{name} has masked values, which are not class labels")
    labels = np.asarray(y)
    if labels.dtype.kind in "OT" or (isinstance(y, list | tuple) and labels.dtype.kind in "Uf"):
        given = np.asarray(y, object)
        text_or_not = {issubclass(kind, str) for kind in set(map(type, given.flat))}
        if len(text_or_not) > 1:
            row = next(i for i, label in enumerate(given.flat) if not isinstance(label, str))
            raise ValueError(f"{name} holds {given.flat[row]} in row {row}, among labels of text")
        if labels.dtype.kind == "f" and (np.abs(labels) >= 2**53).any():
            return given
    return labels


def as_labels(y: ArrayLike, n_samples: int, name: str) -> Array:
    """Return one label for each sample: a whole number, a string or a boolean."""
    labels = label_array(y, name)
    if labels.ndim == 2 and labels.shape[1] == 1:
        labels = labels[:, 0]
    if labels.ndim != 1:
        raise ValueError(f"{name} must be one label for each sample, not of shape {labels.shape}")
    if len(labels) != n_samples:
        raise ValueError(f"{name} has {len(labels)} labels, but there are {n_samples} samples")
    if labels.dtype.kind == "f":
        bad = ~np.isfinite(labels) | (labels != np.floor(labels))
    elif labels.dtype == object:
        bad = np.array([not _is_label(label) for label in labels])
    else:
        return labels
    if bad.any():
        row = bad.argmax()
        raise ValueError(f"{name} holds {labels[row]} in row {row}, which is not a class label")
    return labels


def encode_labels(labels: Array) -> tuple[Array, Array]:
    """Return the distinct labels, sorted, and the position of each label among them."""
    if not is_text(labels):
        return np.unique(labels, return_inverse=True)
    classes = np.array(sorted(set(labels.tolist())), labels.dtype)  # thrice as fast as np.unique
    return classes, label_positions(labels, classes)


def label_positions(labels: Array, classes: Array) -> Array:
    """Return where each label stands among the sorted `classes`, or -1 if it is not there."""
    if is_text(labels) or is_text(classes):  # searchsorted misplaces long StringDType values
        places = {label: place for place, label in enumerate(classes.tolist())}
        return np.fromiter(map(places.get, labels.tolist(), repeat(-1)), np.intp, len(labels))
    slots = np.searchsorted(classes, labels).clip(max=len(classes) - 1)
    return np.where(classes[slots] == labels, slots, -1)


def is_text(labels: Array) -> bool:
    return len(labels) > 0 and isinstance(labels[0], str)


def _is_label(value: object) -> bool:
    if isinstance(value, float | np.floating):
        return value.is_integer()
    return isinstance(value, str | Integral | np.bool_)
