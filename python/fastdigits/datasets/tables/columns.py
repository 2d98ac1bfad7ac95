"""Decides which column of a table holds the labels, and which ones only identify the rows."""

import re
from math import prod

import numpy as np

from fastdigits.datasets.records import Options, square_layout
from fastdigits.datasets.tables.dialect import Dialect, is_number
from fastdigits.datasets.tables.rows import Table

_LABEL_NAME = re.compile(r"(true|class|digit)?(label|class|target|digit|category)s?(id|name)?")
_ID_NAME = re.compile(r"(image|img|row|sample)?(id|idx|index)|unnamed\d+|file(name)?|path")
_SETTLE = "set label_column= (--label-column) to first, last, none, a name or a position"
# With fewer rows, labels may all differ by chance; with fewer columns, a width may be square.
_MANY_ROWS = 64
_MANY_COLUMNS = 16


def columns_of_interest(dialect: Dialect, label_column: str | int | None) -> set[int]:
    """Return the columns that may hold something other than pixels."""
    columns = {0, min(1, dialect.width - 1), dialect.width - 1}
    columns |= {*_named(dialect, _LABEL_NAME), *_named(dialect, _ID_NAME)}
    columns |= {c for c, cell in enumerate(dialect.first_row) if cell and not is_number(cell)}
    if (chosen := _chosen(dialect, label_column)) is not None:
        columns.add(chosen)
    return columns


def assign_roles(table: Table, options: Options) -> tuple[int | None, list[int]]:
    """Return the label column, if there is one, and the other columns that are not features."""
    dialect, choice = table.dialect, options.label_column
    features = prod(options.sample_shape) if options.sample_shape else None
    chosen = _chosen(dialect, choice)
    named = _named(dialect, _LABEL_NAME)
    ids = [column for column in _id_columns(table, features) if column not in (chosen, *named)]
    columns = [column for column in range(dialect.width) if column not in ids]
    if chosen is not None or choice == "none":
        label = chosen
    elif choice in ("first", "last"):
        label = (columns or ids)[0 if choice == "first" else -1]
    elif named:
        exact = _named(dialect, re.compile("labels?"))
        if len(exact or named) > 1:
            raise ValueError(
                f"{' or '.join(map(dialect.describe, named))} may be labels: {_SETTLE}"
            )
        label = (exact or named)[0]
    else:
        label = _infer(table, columns, features)
    if label is not None and label not in table.runs:
        raise ValueError(f"cannot tell which column holds the labels: {_SETTLE}")
    return label, [column for column in ids + named if column != label]


def _named(dialect: Dialect, pattern: re.Pattern[str]) -> list[int]:
    plain = [re.sub(r"[\W_]", "", name.lower()) for name in dialect.names or ()]
    return [column for column, name in enumerate(plain) if pattern.fullmatch(name)]


def _chosen(dialect: Dialect, choice: str | int | None) -> int | None:
    """Return the column that the user gave by name or by position."""
    if choice in (None, "first", "last", "none"):
        return None
    if dialect.names and choice in dialect.names:
        return dialect.names.index(str(choice))
    if (
        re.fullmatch(r"-?[0-9]+", str(choice))
        and -dialect.width <= int(str(choice)) < dialect.width
    ):
        return int(str(choice)) % dialect.width
    raise ValueError(f"none of its {dialect.width} columns is {choice!r}: {_SETTLE}")


def _id_columns(table: Table, features: int | None) -> list[int]:
    dialect = table.dialect
    ids = _named(dialect, _ID_NAME)
    if 0 in ids or dialect.width < 3:
        return ids
    if dialect.names and not dialect.names[0]:
        return [0, *ids]
    if len(set(table.text(0))) < len(table) or features == dialect.width:
        return ids
    # A first column with no name to go by, and no value twice.
    counts = all(cell.isdecimal() for cell in table.text(0))
    if not counts and not table.is_text(0):
        return ids
    has_room = _fits_image(dialect.width - 2 - len(ids), features)
    if len(table) >= _MANY_ROWS:
        in_order = counts and (np.diff(table.values(0).astype(np.float64)) == 1).all()
        has_room |= in_order or not counts or _fits_image(dialect.width - 1 - len(ids), features)
    return [0, *ids] if has_room else ids


def _fits_image(width: int, features: int | None) -> bool:
    return width == features if features else width >= _MANY_COLUMNS and bool(square_layout(width))


def _infer(table: Table, columns: list[int], features: int | None) -> int | None:
    """Find the labels of a table whose header, if it has one, does not call them that."""
    words = [column for column in columns if column in table.runs and table.is_text(column)]
    if len(columns) == features or len(columns) < 2:
        return None
    if len(words) == 1:
        return words[0]
    if words:
        raise ValueError(f"{' and '.join(map(table.dialect.describe, words[:2]))} hold text")
    first, last = columns[0], columns[-1]
    if names := table.dialect.names:
        stems = [re.sub(r"\d+", "", names[column]) for column in columns]
        if len(set(stems[1:-1])) == 1 and (stems[0] == stems[1]) != (stems[-1] == stems[1]):
            return (
                last if stems[0] == stems[1] else first
            )  # the odd one out among pixel1, pixel2...
    if _fits_image(len(columns), features) or (features and len(columns) != features + 1):
        return None
    ends = {first: columns[1], last: columns[-2]}
    likely = [end for end, inner in ends.items() if not _looks_like_pixels(table, end, inner)]
    if len(likely) != 1:
        raise ValueError(f"cannot tell whether the labels come first or last: {_SETTLE}")
    return likely[0]


def _looks_like_pixels(table: Table, column: int, neighbour: int) -> bool:
    """An edge pixel is fractional, mostly background, or bright like the one next to it."""
    values, beside = table.values(column), table.values(neighbour)
    is_background = np.mean(values == np.median(beside)) >= 0.8
    return bool((values % 1).any() or is_background or min(values.max(), beside.max()) > 100)
