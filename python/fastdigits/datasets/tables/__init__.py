"""Text tables with a sample in each row, as people and programs save them.

`dialect` finds the delimiter and the header, `rows` parses the values into a `table`, and `columns`
decides which are labels, ids and pixels, from their `headings` or else their values.
`extras` finds the other columns of numbers that stand beside an image.
"""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path

import numpy as np

from fastdigits._arrays import Array
from fastdigits.datasets.files import check_size, open_data
from fastdigits.datasets.records import Options, Samples
from fastdigits.datasets.tables.columns import assign_roles, columns_of_interest
from fastdigits.datasets.tables.dialect import (
    HEAD_LINES,
    Line,
    is_renumbered_row,
    numbered_lines,
    sniff,
)
from fastdigits.datasets.tables.extras import without_extras
from fastdigits.datasets.tables.rows import parse_rows
from fastdigits.datasets.tables.table import Table


def read_table(path: Path, options: Options) -> Samples:
    """Read a table, gzipped or not, with its labels and ids if it has any."""
    with _parsed(path, options) as table:
        pixels, label, identifier = assign_roles(table, options)
        labels = None if label is None else table.labels(label)
        names = None if identifier is None else table.text(identifier).tolist()
        X = table.matrix(pixels)
        if len(pixels) != options.features:
            X, pixels = without_extras(X, pixels, table.dialect)
        headings = None if is_renumbered_row(table.dialect.names or []) else table.dialect.names
        columns = tuple(headings[column] for column in pixels) if headings else None
        return Samples(X, labels, names, columns)


def read_label_table(path: Path, samples: Samples) -> Array:
    """Read a table that holds the labels of `samples`, perhaps after an id."""
    with _parsed(path, Options()) as table:
        width = table.dialect.width
        if width > 2:
            return table.matrix(range(width))  # one-hot, if it is labels at all
        if samples.columns and not table.dialect.names and len(table) == len(samples.X) + 1:
            table = table.without_first_row()  # a heading, such as the "0" that pandas makes up
        labels = np.asarray(table.labels(width - 1))
        if width == 1 or not samples.names or (ids := table.text(0).tolist()) == samples.names:
            return labels
        row_of = {name: row for row, name in enumerate(ids)}
        if len(row_of) < len(ids) or not row_of.keys() >= set(samples.names):
            raise ValueError("its ids are not those of the samples, once each")
        return labels[[row_of[name] for name in samples.names]]


def read_headings(path: Path, header: bool | None) -> list[str]:
    """Return the names in a table's header, if it has one, without reading its rows."""
    with _lines(path) as lines:
        return sniff(list(islice(lines, HEAD_LINES)), header)[0].names or []


@contextmanager
def _parsed(path: Path, options: Options) -> Iterator[Table]:
    with _lines(path) as lines:
        dialect, body = sniff(list(islice(lines, HEAD_LINES)), options.header)
        as_text = columns_of_interest(dialect, options)
        yield parse_rows(chain(body, lines), dialect, as_text, progress=options.progress)


@contextmanager
def _lines(path: Path) -> Iterator[Iterator[Line]]:
    """As in `open_data`, a ValueError raised inside gains the path."""
    with open_data(path) as stream, io.TextIOWrapper(stream, "utf-8-sig") as text:
        check_size(path.stat().st_size)
        try:
            yield numbered_lines(text)
        except UnicodeError:
            raise ValueError(
                "not UTF-8 text, nor a known format: unpack an archive, or save as CSV UTF-8"
            ) from None
