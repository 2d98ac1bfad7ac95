"""Saving and loading fitted models without pickle.

Loading a pickle runs whatever code it names. A model file here holds only arrays and a JSON
description, and can make only the estimators on a fixed list, so it is safe to pass around.
`archive` reads and writes the file, `encoding` turns estimators into descriptions and back, and
`estimators` says which estimators may be saved and what a sound one looks like.
"""

import os
from pathlib import Path
from typing import Any

from sklearn.utils.validation import check_is_fitted

from fastdigits._arrays import Array
from fastdigits.persistence.archive import DAMAGE, open_archive, write_archive
from fastdigits.persistence.encoding import decode, encode

__all__ = ["load_model", "save_model"]


def save_model(model: Any, path: str | os.PathLike[str]) -> None:
    """Write a fitted model to one compressed ``.npz`` file.

    Parameters
    ----------
    model : estimator
        A fitted fastdigits estimator, or a scikit-learn ``Pipeline`` of them. A pipeline may also
        hold ``StandardScaler``, ``LinearDiscriminantAnalysis`` and ``MLPClassifier``.
    path : str or path-like
        The file, named exactly so. One that exists is replaced only once the new one is complete.

    Raises
    ------
    ValueError
        If the model is not fitted, or holds something that the format cannot.
    """
    check_is_fitted(model)
    arrays: dict[str, Array] = {}
    write_archive(path, encode(model, "model", arrays), arrays)


def load_model(path: str | os.PathLike[str]) -> Any:
    """Read a model that `save_model` or ``fastdigits train`` wrote.

    Parameters
    ----------
    path : str or path-like

    Returns
    -------
    estimator
        The fitted model, which predicts as the saved one did.

    Raises
    ------
    ValueError
        If the file is no model, is damaged or inconsistent, or has a newer format.
    OSError
        If the file cannot be opened.
    """
    with Path(path).open("rb") as file:
        try:
            description, read_array = open_archive(file)
            model = decode(description, read_array)
            check_is_fitted(model)
        except DAMAGE as error:
            cause = error if type(error) is ValueError else f"it is damaged ({error!r})"
            raise ValueError(f"Cannot load the model {os.fspath(path)}: {cause}") from None
    return model
