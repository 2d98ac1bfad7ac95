"""Loads a command's DATA as its options ask."""

from typing import Any

import numpy as np

from fastdigits import datasets
from fastdigits._arrays import Array
from fastdigits.cli.terminal import say, shows_progress
from fastdigits.recipes.inputs import Form


def reading_options(options: dict[str, Any], *, photographs: bool) -> dict[str, Any]:
    """Return the keyword arguments of the loaders."""
    return {
        "label_column": options["label_column"],
        "header": options["header"],
        "as_paths": photographs,
        "progress": shows_progress(),
    }


def framing(form: Form) -> Any:
    """Return what redraws a picture for a model of MNIST-like digits; None for other models."""

    def frame(picture: Array) -> Array:
        from fastdigits.handwriting import frame_digit

        return frame_digit(picture)

    return frame if form.framed else None


def load_training(options: dict[str, Any], *, photographs: bool = False) -> tuple[Array, Array]:
    """Return the training part; where there is no test part, that is every sample."""
    reading = reading_options(options, photographs=photographs)
    return random_part(*datasets.load_training(options["sources"], **reading), options)


def load_for_tuning(options: dict[str, Any]) -> tuple[Array, Array]:
    """Return the samples that `evaluate` would train on."""
    if len(options["sources"]) != 1:
        return load_training(options)
    reading = reading_options(options, photographs=False)
    data = datasets.load_train_test(options["sources"], seed=options["seed"], **reading)
    if data.note:
        say(data.note)
    return random_part(data.X_train, data.y_train, options)


def load_train_test(options: dict[str, Any], *, photographs: bool = False) -> datasets.TrainTest:
    """Return both parts, on one scale, and tell the user what was done to get them."""
    reading = reading_options(options, photographs=photographs)
    X, y, X_test, y_test, split = datasets.load_train_test(
        options["sources"], seed=options["seed"], **reading
    )
    rescaled = None
    if not split and not options["keep_scale"]:
        source = " ".join(options["sources"][len(options["sources"]) // 2 :][:1])
        X_test, rescaled = rescale(Form.of(X), X_test, source)
    if note := split or rescaled:
        say(note)
    first = slice(options["test_size"])
    return datasets.TrainTest(*random_part(X, y, options), X_test[first], y_test[first], note)


def rescale(form: Form, X: Array, source: str) -> tuple[Array, str | None]:
    """As `Form.rescale`, with the name of the source in the note or the error."""
    try:
        X, note = form.rescale(X)
    except ValueError as error:
        raise ValueError(f"{source}: {error}") from None
    return X, note and f"{source}: {note}"


def random_part(X: Array, y: Array, options: dict[str, Any]) -> tuple[Array, Array]:
    """Apply --train-size. The samples keep their order, which decides ties."""
    size = options["train_size"]
    if size is None or size >= len(X):
        return X, y
    rows = np.sort(np.random.default_rng(options["seed"]).permutation(len(X))[:size])
    return X[rows], y[rows]
