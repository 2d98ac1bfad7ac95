"""Labels in the forms that files hold them, and one label spelled differently in two files."""

import re
from decimal import Decimal
from pathlib import Path

import numpy as np

from fastdigits._arrays import Array
from fastdigits.datasets.files import DataError

_QMNIST_COLUMNS = 8  # the class, then facts about the writer


def checked_labels(path: Path, y: Array) -> Array:
    """Return a vector of integers, booleans or text."""
    if y.ndim == 2 and y.dtype.kind in "buif" and y.shape[1] > 1:
        if np.isin(y, (0, 1)).all() and (y.sum(axis=1) == 1).all():
            y = y.argmax(axis=1)
        elif y.shape[1] == _QMNIST_COLUMNS and y.dtype == np.int32:
            y = y[:, 0]
    if y.ndim == 2 and 1 in y.shape:
        y = y.ravel()
    if y.ndim != 1:
        raise DataError(
            path, f"labels cannot have the shape {y.shape}: are the images and labels swapped?"
        )
    if y.dtype.kind in "SU":
        return y.astype(str)
    if y.dtype.kind == "b" or y.dtype == np.uint64:
        return y
    if y.dtype.kind in "ui" or (y.dtype.kind == "f" and (abs(y) < 2**63).all() and not any(y % 1)):
        return y.astype(np.int64)
    raise DataError(path, "labels must be whole numbers or text")


def spelled_like(labels: Array, known: Array) -> Array:
    """Respell labels as `known` has them: 7, "7", "07" and "7.0" are one, as are 1 and "True".

    If some are still of another type than `known`, they all come back as text.
    """
    classes = np.unique(known).tolist()
    exact, alike = {str(c): c for c in classes}, {_meaning(c): c for c in classes}
    distinct, codes = np.unique(labels, return_inverse=True)
    spelled = [exact.get(str(d), alike.get(_meaning(d), d)) for d in distinct.tolist()]
    is_text = any(isinstance(label, str) for label in (classes[0], *spelled))
    return np.array([str(label) for label in spelled] if is_text else spelled)[codes]


def _meaning(label: object) -> Decimal | str:
    text = str(label)
    if re.fullmatch(r"[-+]?[0-9]+(\.0*)?", text):
        return Decimal(text)
    return {"true": Decimal(1), "false": Decimal(0)}.get(text.lower(), text)
