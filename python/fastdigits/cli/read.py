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
from fastdigits.cli.terminal import say


@click.command()
@click.argument("images", metavar="IMAGE...", nargs=-1, required=True, type=Path)
@click.option("--json", "as_json", is_flag=True, help="Print one line of JSON for each picture.")
@click.option("--annotate", is_flag=True, help="Draw the results in NAME.digits.png, beside NAME.")
@click.option("--model-file", type=Path, metavar="FILE", help="Use a model of your own.")
def read(images: tuple[Path, ...], as_json: bool, annotate: bool, model_file: Path | None) -> None:
    """Read handwritten digits in photos, scans or drawings."""
