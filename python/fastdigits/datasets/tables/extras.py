"""Finds columns of numbers, such as an id or a weight, that would pass for more pixels."""

import re
from collections import Counter

import numpy as np

from fastdigits._arrays import Array
from fastdigits.datasets.appearance import background_of, layout_of, survey
from fastdigits.datasets.tables.columns import MANY_ROWS
from fastdigits.datasets.tables.dialect import Dialect
from fastdigits.datasets.tables.headings import stem_of
from fastdigits.datasets.tables.table import narrow

_PIXEL_NAME = re.compile(r"pi?x|\dx\d", re.I)  # pixel7, px_7 or 1x7
_MOST_EXTRAS = 8


def without_extras(X: Array, columns: list[int], dialect: Dialect) -> tuple[Array, list[int]]:
    """Return `X` and the columns that it was read from, less any serial numbers beside an image.

    Any other column there may be wanted as a feature or may not, so it raises ValueError.
    """
    if layout_of(X.shape[1:]):
        return X, columns
    if dialect.names:
        extras = _headed_unlike_the_image(X, [dialect.names[column] for column in columns])
        doubtful = [extra for extra in extras if not _is_serial(X[:, extra])]
    else:
        extras = doubtful = _ends_unlike_the_image(X)
    if doubtful:
        names = " and ".join(dialect.describe(columns[extra]) for extra in doubtful)
        raise ValueError(
            f"it has {names} beside an image of {len(columns) - len(extras)} pixels: remove what "
            "is neither a pixel nor the label or, to train on it, head all features alike (x1, x2)"
        )
    if not extras:
        return X, columns
    return narrow(np.delete(X, extras, axis=1)), np.delete(columns, extras).tolist()


def _is_serial(values: Array) -> bool:
    return len(np.unique(values)) == len(values) >= MANY_ROWS and not (values % 1).any()


def _headed_unlike_the_image(X: Array, headings: list[str]) -> list[int]:
    stems = list(map(stem_of, headings))
    usual = Counter(stems).most_common(1)[0][0]
    odd = [position for position, stem in enumerate(stems) if stem != usual]
    if not 0 < len(odd) <= _MOST_EXTRAS or not layout_of((len(stems) - len(odd),)):
        return []
    return (
        odd if _PIXEL_NAME.match(headings[stems.index(usual)]) or _are_marks_without(X, odd) else []
    )


def _ends_unlike_the_image(X: Array) -> list[int]:
    """Find an end column that keeps changing, where the corner beside it is always background."""
    if not layout_of((X.shape[1] - 1,)):
        return []
    some = survey(X)
    changes = (some != some[:1]).mean(axis=0)
    ends = [end for end, inner in ((0, 1), (-1, -2)) if changes[end] > 0.4 and not changes[inner]]
    return ends if len(ends) == 1 and _are_marks_without(X, ends) else []


def _are_marks_without(X: Array, positions: list[int]) -> bool:
    return background_of(np.delete(survey(X), positions, axis=1)) is not None
