"""Reads one part of a data set, in any format, and checks its samples against its labels."""

from dataclasses import replace
from math import prod
from pathlib import Path

import numpy as np

from fastdigits._arrays import Array
from fastdigits.datasets import emnist
from fastdigits.datasets.files import DataError
from fastdigits.datasets.folders import list_pictures
from fastdigits.datasets.idx import read_idx
from fastdigits.datasets.labels import checked_labels
from fastdigits.datasets.layout import Part, format_of
from fastdigits.datasets.npz import array_names, read_npy, read_npz
from fastdigits.datasets.records import Options, Samples
from fastdigits.datasets.stacking import read_pictures
from fastdigits.datasets.tables import read_label_table, read_table


def read_part(part: Part, options: Options, *, unsorted: bool = False) -> Samples:
    """Return the samples of a part, in `options.sample_shape` if that is set.

    With `unsorted`, pictures that lie beside class folders count too, and then none has a label.
    """
    path = part.path
    if path.is_dir():
        return read_pictures(*list_pictures(path, unsorted=unsorted), options)
    kind = format_of(path)
    if kind == "picture":
        return read_pictures([path], None, options)
    if options.as_paths:
        raise DataError(path, "not pictures, which --frame and --model objects need")

    X, y, names, columns = samples = _read_file(part, kind, options)
    X = _checked_samples(path, X, options.sample_shape)
    if part.labels and y is None:
        is_table = format_of(part.labels) == "table"
        y = read_label_table(part.labels, samples) if is_table else _read_array(part.labels)
    if y is not None:
        y = checked_labels(part.labels or path, y)
        if len(X) != len(y):
            where = f" in {part.labels}" if part.labels else ""
            raise DataError(path, f"{len(X)} images but {len(y)} labels{where}")
    X, y = emnist.correct(path, X, y)
    return Samples(X.reshape(len(X), *(options.sample_shape or X.shape[1:])), y, names, columns)


def _read_file(part: Part, kind: str, options: Options) -> Samples:
    if kind == "table":
        if part.labels and options.label_column is None:
            options = replace(options, label_column="none")
        return read_table(part.path, options)
    if part.arrays:
        samples, labels = part.arrays
        y = read_npz(part.path, labels) if labels else None
        return Samples(read_npz(part.path, samples), y)
    return Samples(_read_array(part.path))


def _read_array(path: Path) -> Array:
    match format_of(path):
        case "npy":
            return read_npy(path)
        case "npz":
            return read_npz(path, array_names(path)[0])
        case _:
            return read_idx(path)


def _checked_samples(path: Path, X: Array, shape: tuple[int, ...] | None) -> Array:
    if shape and X.size == prod(shape) and X.shape[:1] != (1,):  # one sample, saved on its own
        X = X[None]
    if X.ndim == 4 and X.shape[1] == 1:  # PyTorch puts the channels first
        X = X[:, 0]
    elif X.ndim == 4 and X.shape[1] == 3 and X.shape[3] > 4:
        X = np.moveaxis(X, 1, -1)
    if X.ndim == 1:
        raise DataError(path, "holds labels, not images: are the images and labels swapped?")
    if not 2 <= X.ndim <= 4 or X.dtype.kind not in "buif" or X.size == 0:
        raise DataError(path, f"holds no samples, but {X.dtype} values of shape {X.shape}")
    if shape and X[0].size != prod(shape):
        raise DataError(
            path, f"has {X[0].size} values a sample, but the training data has {prod(shape)}"
        )
    if shape and _image_axes(shape) and _image_axes(X.shape[1:]) not in ([], _image_axes(shape)):
        raise DataError(path, f"has samples of shape {X.shape[1:]}, but training had {shape}")
    if X.dtype.kind == "f" and not (finite := np.isfinite(X)).all():
        row = np.argmin(finite) // X[0].size
        raise DataError(path, f"sample {row} contains NaN or infinity")
    return X


def _image_axes(shape: tuple[int, ...]) -> list[int]:
    axes = [size for size in shape if size > 1]
    return axes if len(axes) > 1 else []
