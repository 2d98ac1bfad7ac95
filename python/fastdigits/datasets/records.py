"""What the readers are told, and what they give back."""

from collections.abc import Callable
from dataclasses import dataclass
from math import isqrt
from typing import NamedTuple

from fastdigits._arrays import Array


class Samples(NamedTuple):
    """Samples, their labels if they have any, and a name for each: a path, or a table's id."""

    X: Array
    y: Array | None = None
    names: list[str] | None = None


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
    background : "dark" or "light"
        `background_of` the model's training samples. Pictures with the other one are inverted.
    frame : callable
        Turns a picture that lacks the model's size or background into one that has them, in place
        of plain resizing and inversion.
    """

    label_column: str | int | None = None
    header: bool | None = None
    as_paths: bool = False
    progress: bool = False
    sample_shape: tuple[int, ...] | None = None
    background: str | None = None
    frame: Callable[[Array], Array] | None = None


def square_layout(width: int) -> tuple[int, ...] | None:
    """Return the shape of the square image, grey or colour, that has `width` values, if any."""
    if (side := isqrt(width)) ** 2 == width:
        return (side, side)
    if 3 * (side := isqrt(width // 3)) ** 2 == width:
        return (side, side, 3)
    return None
