"""``fastdigits read``"""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click
import numpy as np

import fastdigits as fd
from fastdigits._arrays import Array
from fastdigits._files import replacing
from fastdigits.cli.terminal import one_line, say
from fastdigits.datasets.files import DataError
from fastdigits.datasets.stacking import fit_frame
from fastdigits.recipes.inputs import Form


@click.command(short_help="Read handwritten digits in photos, scans or drawings.")
@click.argument("images", metavar="IMAGE...", nargs=-1, required=True)
@click.option("--json", "as_json", is_flag=True, help="Print one line of JSON for each picture.")
@click.option("--annotate", is_flag=True, help="Draw the results beside IMAGE, in IMAGE.read.png.")
@click.option("--model-file", metavar="FILE", help="A saved model, in place of the shipped one.")
def read(images: tuple[str, ...], as_json: bool, annotate: bool, model_file: str | None) -> None:
    """Read one digit, or lines of separate digits, in each picture.

    With several pictures, each line of text follows its picture's name. A picture that cannot be
    read is reported, and the others are still read.

    \b
    Examples:
      fastdigits read photo.jpg --annotate
      fastdigits read scans/*.png --json
    """
    model = None if model_file is None else _OwnModel(model_file)
    failed = False
    for path in images:
        try:
            reading = fd.read_digits(path, model)
        except (OSError, ValueError) as error:
            names_file = isinstance(error, OSError | DataError)
            say(f"Error: {one_line(error)}" if names_file else f"Error: {path}: {error}")
            failed = True
            continue
        if as_json:
            click.echo(json.dumps({"file": path, **asdict(reading)}))
        elif reading.digits:
            for line in reading.text.splitlines():
                click.echo(f"{path}: {line}" if len(images) > 1 else line)
        else:
            say(f"{path}: no digits found")
        if annotate:
            target = Path(f"{path}.read.png")
            with replacing(target) as file:
                reading.annotate(path).save(file, "PNG", compress_level=1)
            say(f"Wrote {target}")
    if failed:
        raise click.exceptions.Exit(1)


class _OwnModel:
    """Shows a saved model each digit at the size, background and scale that it was trained on."""

    def __init__(self, path: str) -> None:
        self._model: Any = fd.load_model(path)
        self._form = Form.recorded_in(self._model)
        if not hasattr(self._model, "classes_") or self._form.layout is None:
            raise ValueError(f"{path} does not hold a classifier of images of one size")
        if not hasattr(self._model, "predict_proba"):
            raise ValueError(f"{path} holds a model that gives no probabilities, which read needs")
        self._layout = self._form.layout
        self.classes_ = self._model.classes_

    def predict_proba(self, frames: Array) -> Array:
        size, channels = self._layout[:2], self._layout[2:]
        X = np.array([fit_frame(frame.reshape(28, 28), size) for frame in frames])
        X = ~X if self._form.background == "light" else X
        X = X.reshape(len(X), -1).repeat(channels or 1, axis=1)
        return self._model.predict_proba(self._form.rescale(X)[0])
