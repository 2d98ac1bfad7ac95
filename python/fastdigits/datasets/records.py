"""What the readers are told, and what they give back."""

from collections.abc import Callable
from dataclasses import dataclass
from math import prod
from typing import NamedTuple

from fastdigits._arrays import Array

Columns = tuple[str, ...] | None  # a table's headings


class Samples(NamedTuple):
    """Samples, and whatever else their source says about them."""

    X: Array
    y: Array | None = None
    names: list[str] | None = None  # of each sample: a path, or a table's id
    columns: Columns = None


@dataclass(frozen=True)
class Options:
    """How to read a source. The loading functions take these as keyword arguments.

    Attributes
    ----------
    label_column : str or int
        Of a table: a name, a position from 0, "first", "last" or "none" (``--label-column``).
    header : bool
        Whether a table's first row holds names (``--header``, ``--no-header``).
    as_paths : bool
        Return the paths of pictures, as an array of strings, in place of their pixels.
    progress : bool
        Show a bar on standard error during long work.
    sample_shape : tuple of int
        The shape of one of the model's samples, such as (784,) or (28, 28). Pictures are resized
        to it, other samples must have as many values, and it tells whether a table has labels.
    columns : tuple of str
        The headings of the training table. A table that has them all is read in their order.
    background : "dark" or "light"
        `background_of` the model's training samples. Pictures with the other one are inverted.
    frame : callable
        Redraws a picture as MNIST would hold it. It takes the place of plain resizing and inversion
        for pictures that lack the model's size or background.
    """

    label_column: str | int | None = None
    header: bool | None = None
    as_paths: bool = False
    progress: bool = False
    sample_shape: tuple[int, ...] | None = None
    columns: Columns = None
    background: str | None = None
    frame: Callable[[Array], Array] | None = None

    @property
    def features(self) -> int | None:
        """The number of values in one of the model's samples."""
        return prod(self.sample_shape) if self.sample_shape else None
