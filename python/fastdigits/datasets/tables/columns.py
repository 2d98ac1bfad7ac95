"""Decides which columns of a table are labels, ids, remarks and pixels."""

import re
from typing import NamedTuple

import numpy as np

from fastdigits.datasets.appearance import square_layout
from fastdigits.datasets.records import Options
from fastdigits.datasets.tables.dialect import Dialect, is_number
from fastdigits.datasets.tables.headings import (
    SETTLE,
    as_in_training,
    chosen_column,
    in_pixel_order,
    named_like,
    stem_of,
)
from fastdigits.datasets.tables.table import Table

# These match `Dialect.plain_names`.
_LABEL_NAME = r"(true|class|digit)?(label|class|target|digit|category)s?(id|name)?"
_ID_NAME = r"(image|img|row|sample)?(id|idx|index)|file(name)?|path"
_INDEX_NAME = r"(unnamed\d+)?"
# This one needs the name as it is written, to tell "PassengerId" and "scan_id" from "acid".
_ID_ENDING = re.compile(r"([a-z]I[dD]|[_ ][iI][dD])\Z")

# With fewer rows, labels may all differ by chance; with fewer columns, a width may be square.
MANY_ROWS = 64
_MANY_COLUMNS = 16


class Roles(NamedTuple):
    pixels: list[int]
    label: int | None
    identifier: int | None


def columns_of_interest(dialect: Dialect, options: Options) -> set[int]:
    """Return the columns that may hold something other than pixels."""
    columns = {
        0,
        dialect.width - 1,
        *named_like(dialect, f"{_LABEL_NAME}|{_ID_NAME}|{_INDEX_NAME}"),
    }
    if trained := as_in_training(dialect, options.columns):
        columns |= set(range(dialect.width)) - set(trained)
    columns |= {c for c, cell in enumerate(dialect.first_row) if not is_number(cell)}
    if (chosen := chosen_column(dialect, options.label_column)) is not None:
        columns.add(chosen)
    # Any of them may be set aside, which makes its neighbour the first or last column.
    beside = {column + step for column in columns for step in (-1, 1)}
    return columns | {column for column in beside if 0 <= column < dialect.width}


def assign_roles(table: Table, options: Options) -> Roles:
    """Go by the user's choice, else by the header, else by the values."""
    dialect, choice, features = table.dialect, options.label_column, options.features
    named, ids = named_like(dialect, _LABEL_NAME), _ids(table)
    trained = as_in_training(dialect, options.columns)
    aside = {*ids, *_index_columns(table, dialect.width - len(ids), features)} - {*named}
    columns = [column for column in range(dialect.width) if column not in aside] or [0]
    if choice in ("first", "last"):
        label: int | None = columns[0 if choice == "first" else -1]
    elif choice is not None:
        label = chosen_column(dialect, choice)
    elif named:
        label, *others = named_like(dialect, "labels?") or named
        if others:
            raise ValueError(f"{' or '.join(map(dialect.describe, named))} may be labels: {SETTLE}")
    elif trained:
        spare = set(columns) - set(trained)
        label = spare.pop() if len(spare) == 1 else None
    else:
        label = _infer(table, columns, features)
    not_pixels = {label, *named, *_remarks(table)}
    pixels = trained or in_pixel_order(
        dialect, [c for c in columns if c not in not_pixels], options
    )
    return Roles(pixels, label, next((column for column in ids if column != label), None))


def _ids(table: Table) -> list[int]:
    names = table.dialect.names
    is_first = names and _ID_ENDING.search(names[0]) and len(set(table.text(0))) == len(table)
    return named_like(table.dialect, _ID_NAME) or ([0] if is_first else [])


def _index_columns(table: Table, width: int, features: int | None) -> list[int]:
    """Find row numbers or file names that no heading gives away. `width` leaves out other ids."""
    unnamed = [column for column in named_like(table.dialect, _INDEX_NAME) if column < 3]
    cells = table.text(0)
    if len(set(cells)) < len(table):
        # An index repeats where frames were joined; but the only spare column holds the labels.
        is_spare = _fits_image(width - 1, features) and not named_like(table.dialect, _LABEL_NAME)
        return [] if is_spare else unnamed
    if unnamed or width < 3 or width == features:
        return unnamed
    counts = all(cell.isascii() and cell.isdecimal() for cell in cells)
    if not counts and not table.has_words(0):
        return []
    has_room = _fits_image(width - 2, features) and not _fits_image(width - 1, features)
    if len(table) >= MANY_ROWS:
        in_order = counts and (np.diff(table.values(0).astype(np.float64)) == 1).all()
        has_room |= in_order or not counts or _fits_image(width - 1, features)
    return [0] if has_room else []


def _remarks(table: Table) -> list[int]:
    """Find the columns of words or blanks whose headings are not numbered like those of pixels."""
    names = table.dialect.names
    plain = [c for c in table.text_columns if names and not re.search(r"\d", names[c])]
    return [c for c in plain if table.is_blank(c) or not any(map(is_number, set(table.text(c))))]


def _fits_image(width: int, features: int | None) -> bool:
    return width == features if features else width >= _MANY_COLUMNS and bool(square_layout(width))


def _infer(table: Table, columns: list[int], features: int | None) -> int | None:
    """Find the labels of a table whose header, if it has one, does not call them that."""
    words = [
        column for column in table.text_columns if column in columns and table.has_words(column)
    ]
    if len(columns) == features or len(columns) < 2:
        return None
    if len(words) > 1:
        names = " or ".join(map(table.dialect.describe, words[:3]))
        raise ValueError(f"{names} may be labels: {SETTLE}")
    if words:
        return words[0]
    first, last = columns[0], columns[-1]
    if table.dialect.names:
        stems = [stem_of(table.dialect.names[column]) for column in columns]
        if len(set(stems[1:-1])) == 1 and (stems[0] == stems[1]) != (stems[-1] == stems[1]):
            return last if stems[0] == stems[1] else first  # the odd one out beside p1, p2, p3
    if _fits_image(len(columns), features) or (features and len(columns) != features + 1):
        return None
    is_image = _fits_image(len(columns) - 1, features)
    ends = {first: columns[1], last: columns[-2]}
    likely = [end for end, inner in ends.items() if _may_be_labels(table, end, inner, is_image)]
    if len(likely) != 1:
        raise ValueError(f"cannot tell whether the labels come first or last: {SETTLE}")
    return likely[0]


def _may_be_labels(table: Table, column: int, neighbour: int, is_image: bool) -> bool:
    """Rule out fractions and, in an image, a pixel that is background or bright like the next."""
    values, beside = table.values(column), table.values(neighbour)
    if (values % 1).any():
        return False
    background = np.mean(values == np.sort(beside)[len(beside) // 2])
    if not is_image:
        return bool(background < 1)
    return bool(background < 0.8 and min(values.max(), beside.max()) <= 100)
