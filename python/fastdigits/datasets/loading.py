"""The entry points: from names and paths to arrays for training, testing and prediction."""

import errno
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from fastdigits._arrays import Array
from fastdigits.datasets import catalogue
from fastdigits.datasets.appearance import background_of, is_framed
from fastdigits.datasets.files import DataError, Source
from fastdigits.datasets.folders import list_pictures
from fastdigits.datasets.labels import spelled_like
from fastdigits.datasets.layout import Part, are_pair, find_parts, format_of, split_of
from fastdigits.datasets.parts import read_part
from fastdigits.datasets.records import Columns, Options, Samples
from fastdigits.datasets.stacking import common_shape
from fastdigits.datasets.tables import read_headings

TEST_FRACTION = 0.2


class TrainTest(NamedTuple):
    """Both parts of a data set. `note` is for the user: how the test part was made, if it was."""

    X_train: Array
    y_train: Array
    X_test: Array
    y_test: Array
    note: str | None = None


def load_dataset(
    source: Source = "sample",
    split: str = "train",
    *,
    label_column: str | int | None = None,
    header: bool | None = None,
    as_paths: bool = False,
    progress: bool = False,
) -> tuple[Array, Array]:
    """Load labelled samples.

    Parameters
    ----------
    source : str or path
        "sample", which ships with the package; "mnist", "fashion-mnist", "kmnist" or "emnist-...",
        which are kept in ``$FASTDIGITS_DATA/<name>/`` and downloaded if missing; or the path of a
        table, an IDX, .npy or .npz file, or a folder of such files or of pictures.
    split : "train" or "test"
        A source that is not divided is all training data.
    label_column : str or int, optional
        Of a table: a name, a position from 0, "first" or "last". Needed only if it is unclear.
    header : bool, optional
        Whether a table's first row holds names. Needed only if it is unclear.
    as_paths : bool
        Return the paths of pictures in place of their pixels.
    progress : bool
        Show a bar on standard error during long work.

    Returns
    -------
    X : ndarray
        One sample a row, in the shape that the source has. Bytes come back as uint8.
    y : ndarray
        Integers or strings.

    Examples
    --------
    >>> X, y = load_dataset("sample", split="test")
    >>> X.shape
    (1000, 28, 28)
    """
    if split not in ("train", "test"):
        raise ValueError(f'split must be "train" or "test", not {split!r}')
    options = Options(label_column, header, as_paths, progress)
    parts = _find(source, [split], options)
    part = parts.get("test") or parts.get("validation") if split == "test" else _training(parts)
    if part is None and split == "test" == split_of(Path(source).name):
        part = parts.get("all")
    if part is None:
        raise DataError(source, f"has no {split} part, only: {', '.join(parts)}")
    if split == "test" and "train" in parts:
        return _like_training(parts["train"], part, options)
    return _labelled(part, options)[:2]


def load_training(sources: Sequence[Source], **options: Any) -> tuple[Array, Array, Columns]:
    """Load every row of the training part of a command's DATA. `options` are those of `Options`."""
    reading = Options(**options)
    return _labelled(_resolve(sources, ["train"], reading)[0], reading)


def load_train_test(sources: Sequence[Source], *, seed: int = 0, **options: Any) -> TrainTest:
    """Load a command's DATA: nothing, a name or path, two paths, or four IDX files.

    If there is no labelled test part, a fifth of each class is held out, chosen by `seed`. Test
    samples come in the shape of the training samples, and their labels in the same spelling.
    `options` are those of `Options`.
    """
    reading = Options(**options)
    train, test = _resolve(sources, ["train", "test"], reading)
    X, y, columns = _labelled(train, replace(reading, frame=None))
    if test is None:
        return _hold_out(X, y, seed, f"{train.path} has no test part")
    if not reading.as_paths:
        reading = replace(
            reading,
            sample_shape=X.shape[1:],
            columns=columns,
            background=background_of(X),
            frame=reading.frame if is_framed(X) else None,
        )
    X_test, y_test, *_ = read_part(test, reading)
    if y_test is None and len(sources) == 1:
        return _hold_out(X, y, seed, f"{test.path} has no labels")
    if y_test is None:
        raise DataError(test.path, "has no labels to test against: use `train`, then `predict`")
    y_test = spelled_like(y_test, y)
    return TrainTest(X, y.astype(str) if y_test.dtype.kind == "U" else y, X_test, y_test)


def load_input(source: Source, **options: Any) -> Samples:
    """Load samples to predict, labelled or not, from a file, a folder or the test part of a set.

    `options` are those of `Options`; pass what the model was trained on, or `as_paths`.
    """
    reading = Options(**options)
    return read_part(_testing(source, reading), reading, unsorted=True)


def _find(source: Source, splits: Sequence[str], options: Options) -> dict[str, Part]:
    path, name = Path(source).expanduser(), os.fspath(source).lower()
    if name in catalogue.NAMES and (isinstance(source, str) or not path.exists()):
        path = catalogue.locate(name, splits, progress=options.progress)
    elif not path.exists():
        cause = f"No such file, folder or data set ({', '.join(catalogue.NAMES)})"
        raise FileNotFoundError(errno.ENOENT, cause, os.fspath(source))
    return find_parts(path)


def _like_training(train: Part, test: Part, options: Options) -> tuple[Array, Array]:
    """Read the test part in the form of the training part, reading as little as it can of that."""
    if train.path.is_dir():
        pictures, classes = list_pictures(train.path)
        shape = None if options.as_paths else common_shape(pictures)
        X, y, _ = _labelled(test, replace(options, sample_shape=shape))
        return X, y if classes is None else spelled_like(y, classes)
    if test.path.is_file() and format_of(train.path) == format_of(test.path) == "table":
        ours, theirs = (read_headings(part.path, options.header) for part in (train, test))
        if ours != theirs:
            options = replace(options, columns=read_part(train, options).columns)
    return _labelled(test, options)[:2]


def _training(parts: dict[str, Part]) -> Part | None:
    return parts.get("train") or parts.get("all")


def _testing(source: Source, options: Options) -> Part:
    parts = _find(source, ["test"], options)
    return next(parts[split] for split in ("test", "validation", "all", "train") if split in parts)


def _resolve(
    sources: Sequence[Source], splits: Sequence[str], options: Options
) -> tuple[Part, Part | None]:
    """Return the training part and, if there is one, the test part."""
    paths = [Path(source).expanduser() for source in sources]
    if len(paths) == 4:
        return Part(paths[0], paths[1]), Part(paths[2], paths[3])
    if len(paths) > 2:
        raise ValueError(
            "give one name or path, two paths (train, test) or four files (train images, train "
            f"labels, test images, test labels), not {len(paths)}"
        )
    if len(paths) == 2 and are_pair(*paths):
        return Part(paths[0], paths[1]), None
    parts = _find(sources[0] if sources else "sample", splits, options)
    if (train := _training(parts)) is None:
        raise DataError(sources[0], f"has no train part, only: {', '.join(parts)}")
    if len(paths) == 2:
        return train, _testing(sources[1], options)
    return train, parts.get("test") or parts.get("validation")


def _labelled(part: Part, options: Options) -> tuple[Array, Array, Columns]:
    X, y, _, columns = read_part(part, options)
    if y is None:
        raise DataError(
            part.path,
            "found no labels. Pictures need a folder for each class, and arrays a labels file "
            "beside them; if a table has labels, name them with label_column= (--label-column)",
        )
    return X, y, columns


def _hold_out(X: Array, y: Array, seed: int, reason: str) -> TrainTest:
    """Hold out a fraction of each class, leaving every class some training samples."""
    shuffled = np.random.default_rng(seed).permutation(len(y))
    by_class = shuffled[np.argsort(y[shuffled], kind="stable")]
    held = np.zeros(len(y), bool)
    for rows in np.split(by_class, np.unique(y[by_class], return_index=True)[1][1:]):
        held[rows[: max(round(len(rows) * TEST_FRACTION), min(1, len(rows) - 1))]] = True
    if not held.any():
        raise ValueError(f"{reason}, and no class has two samples to split")
    # The test rows stay shuffled, so that the first N are a fair sample of a sorted source.
    test = shuffled[held[shuffled]]
    note = f"{reason}: split at random, holding out {len(test)} of {len(y)} samples"
    return TrainTest(X[~held], y[~held], X[test], y[test], f"{note} (stratified, seed {seed})")
