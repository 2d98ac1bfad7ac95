"""``fastdigits predict``"""

import csv
import gzip
import io
import re
import warnings
from pathlib import Path
from typing import Any

import click
import numpy as np

import fastdigits as fd
from fastdigits import datasets
from fastdigits._files import replacing
from fastdigits.cli import options as shared
from fastdigits.cli.data import load_input
from fastdigits.cli.outputs import OutputFile, refuse_to_overwrite
from fastdigits.cli.terminal import say, shows_progress
from fastdigits.datasets.labels import spelled_like
from fastdigits.recipes.inputs import Form
from fastdigits.recipes.training import set_everywhere

# What a spreadsheet would run. A plain number with a sign is harmless.
_FORMULA = re.compile(r"(?![+-][0-9]+(\.[0-9]+)?\Z)(\s*[=+\-@]|[\t\r])")


@click.command(short_help="Label new samples with a saved model.")
@click.argument("model_file", metavar="MODEL")
@click.argument("sources", metavar="INPUT...", nargs=-1, required=True)
@click.option(
    "-o", "--output", type=OutputFile(printable=True), help="The CSV to write; - or none prints it."
)
@shared.keep_scale_option
@shared.input_options
def predict(model_file: str, output: Path | None, **options: Any) -> None:
    """Label tables, IDX and NumPy files, pictures and folders of pictures.

    The result is CSV with the columns ImageId and Label, as Kaggle wants it. ImageId is a picture's
    path, a table's own id, or else the row's number from 1.

    \b
    Examples:
      fastdigits predict model.npz test.csv -o submission.csv
      fastdigits predict model.npz scans/ seven.png
    """
    model = fd.load_model(model_file)
    refuse_to_overwrite(output, options["sources"], model_file)
    if not hasattr(model, "classes_"):
        raise ValueError(f"{model_file} holds a {type(model).__name__}, which is not a classifier")
    form = Form.recorded_in(model)
    # One by one, because each source may have a scale of its own.
    parts = [load_input(source, form, options) for source in options["sources"]]
    set_everywhere(model, verbose=shows_progress())
    # The loader has put the columns in the order of the model's names.
    warnings.filterwarnings("ignore", "X does not have valid feature names")
    predicted = model.predict(np.concatenate([part.X for part in parts]))

    table = _as_csv(_identifiers(parts, options["sources"]), predicted.tolist())
    if output:
        with replacing(output) as file:
            file.write(gzip.compress(table, mtime=0) if output.suffix.lower() == ".gz" else table)
        say(f"Wrote {len(predicted):,} predictions to {output}")
    else:
        click.echo(table, nl=False)
    truth = [spelled_like(part.y, model.classes_) for part in parts if part.y is not None]
    if len(truth) == len(parts) and np.isin(truth[0].astype(str), model.classes_.astype(str)).any():
        right = np.concatenate(truth, dtype=str) == predicted.astype(str)
        say(f"The input has labels: {right.sum():,} of {len(right):,} agree ({right.mean():.2%})")


def _identifiers(parts: list[datasets.Samples], sources: tuple[str, ...]) -> list[str]:
    prefixes = [f"{source}:" if len(sources) > 1 else "" for source in sources]
    return [
        name
        for part, prefix in zip(parts, prefixes, strict=True)
        for name in part.names or [f"{prefix}{row + 1}" for row in range(len(part.X))]
    ]


def _as_csv(identifiers: list[str], labels: list[Any]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["ImageId", "Label"])
    for row in zip(identifiers, labels, strict=True):
        writer.writerow("'" + cell if _FORMULA.match(cell) else cell for cell in map(str, row))
    return text.getvalue().encode(errors="surrogateescape")
