"""Loads a command's DATA as its options ask."""

from pathlib import Path
from typing import Any

import numpy as np

from fastdigits import datasets
from fastdigits._arrays import Array
from fastdigits._progress import progress_bar
from fastdigits.cli.terminal import say, shows_progress
from fastdigits.datasets import Samples, TrainTest
from fastdigits.datasets.layout import are_pair
from fastdigits.datasets.records import Columns
from fastdigits.recipes.inputs import Form

Options = dict[str, Any]


def load_training(options: Options, *, photographs: bool = False) -> tuple[Array, Array, Columns]:
    """Return the training part; where there is no test part, that is every sample."""
    X, y, columns = datasets.load_training(options["sources"], **_reading(options, photographs))
    return *_training_samples(X, y, options), columns


def load_for_tuning(options: Options) -> tuple[Array, Array]:
    """Return the samples that `evaluate` would train on."""
    sources = options["sources"]
    if len(sources) != 1 and not (len(sources) == 2 and are_pair(*map(Path, sources))):
        return load_training(options)[:2]
    data = _both_parts(options, photographs=False)
    return _training_samples(data.X_train, data.y_train, options)


def load_train_test(options: Options, *, photographs: bool = False) -> TrainTest:
    """Return both parts in one form, and tell the user what was done to get them."""
    X, y, X_test, y_test, note = _both_parts(options, photographs)
    if not note:
        sources = options["sources"]
        test_source = sources[len(sources) // 2] if sources else "sample"
        _check_classes(y_test, y, test_source)
        X_test, note = _rescaled(X_test, Form.of(X), test_source, options)
    X_test, y_test = X_test[: options["test_size"]], y_test[: options["test_size"]]
    X_test = _framed(X_test) if options["frame"] else X_test
    return TrainTest(*_training_samples(X, y, options), X_test, y_test, note)


def load_input(source: str, form: Form, options: Options) -> Samples:
    """Return the samples of one source, in the form of a model's training set."""
    samples = datasets.load_input(
        source,
        sample_shape=form.shape,
        columns=form.columns,
        background=form.background,
        frame=_frame if form.framed else None,
        **_reading(options, photographs=form.shape is None),
    )
    return samples._replace(X=_rescaled(samples.X, form, source, options)[0])


def _reading(options: Options, photographs: bool) -> Options:
    if photographs and options.get("frame"):
        raise ValueError("--frame is for models of digits, not of photographs")
    return {
        "label_column": options["label_column"],
        "header": options["header"],
        "as_paths": photographs or options.get("frame", False),
        "progress": shows_progress(),
    }


def _both_parts(options: Options, photographs: bool) -> TrainTest:
    reading = _reading(options, photographs)
    data = datasets.load_train_test(
        options["sources"], seed=options["seed"], frame=_frame, **reading
    )
    if data.note:
        say(data.note)
    return data


def _check_classes(y_test: Array, y: Array, source: str) -> None:
    unknown = y_test[~np.isin(y_test, y)]
    if len(unknown) == len(y_test):
        raise ValueError(
            f"{source}: none of the test labels (such as {y_test[0]}) is among the "
            f"training labels (such as {y[0]})"
        )
    if len(unknown):
        say(
            f"{source}: {len(unknown):,} samples have labels that the training set lacks "
            f"(such as {unknown[0]}), and count as errors"
        )


def _training_samples(X: Array, y: Array, options: Options) -> tuple[Array, Array]:
    if options["train_size"]:
        # Sorted, because the order of the samples decides ties.
        shuffled = np.random.default_rng(options["seed"]).permutation(len(X))
        rows = np.sort(shuffled[: options["train_size"]])
        X, y = X[rows], y[rows]
    return _framed(X) if options["frame"] else X, y


def _rescaled(X: Array, form: Form, source: str, options: Options) -> tuple[Array, str | None]:
    if options["keep_scale"]:
        return X, None
    try:
        X, note = form.rescale(X)
    except ValueError as error:
        raise ValueError(f"{source}: {error}") from None
    if note:
        say(note := f"{source}: {note}")
    return X, note


def _frame(picture: Any) -> Array:
    from fastdigits.handwriting import frame_digit

    return frame_digit(picture)


def _framed(paths: Array) -> Array:
    images = []
    with progress_bar("framing", len(paths), shown=shows_progress()) as bar:
        for path in paths.tolist():
            images.append(_frame(path))
            bar.update()
    return np.array(images)
