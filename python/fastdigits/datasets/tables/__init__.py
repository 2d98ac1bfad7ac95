"""Text tables with a sample in each row, as people and programs save them.

`dialect` finds the delimiter and the header, `rows` parses the values into a `table`, and `columns`
decides which are labels, ids and pixels.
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
from fastdigits.datasets.tables.dialect import HEAD_LINES, numbered_lines, sniff
from fastdigits.datasets.tables.rows import parse_rows
from fastdigits.datasets.tables.table import Table


def read_table(path: Path, options: Options) -> Samples:
    """Read a table, gzipped or not, with its labels and ids if it has any."""
    with _parsed(path, options) as table:
        pixels, label, identifier = assign_roles(table, options)
        labels = None if label is None else table.labels(label)
        names = None if identifier is None else table.text(identifier).tolist()
        return Samples(table.matrix(pixels), labels, names)


def read_label_table(path: Path) -> Array:
    """Read a table that holds labels, perhaps after an id."""
    with _parsed(path, Options()) as table:
        if table.dialect.width > 2:
            return table.matrix(range(table.dialect.width))  # one-hot, if it is labels at all
        return np.asarray(table.labels(table.dialect.width - 1))


@contextmanager
def _parsed(path: Path, options: Options) -> Iterator[Table]:
    """Parse a table. As in `open_data`, a ValueError raised inside gains the path."""
    with open_data(path) as stream, io.TextIOWrapper(stream, "utf-8-sig") as text:
        check_size(path.stat().st_size)
        try:
            lines = numbered_lines(text)
            dialect, body = sniff(list(islice(lines, HEAD_LINES)), options.header)
            as_text = columns_of_interest(dialect, options.label_column)
            table = parse_rows(chain(body, lines), dialect, as_text, progress=options.progress)
        except UnicodeError:
            raise ValueError("not UTF-8 text, nor a known format: save it as CSV UTF-8") from None
        yield table
