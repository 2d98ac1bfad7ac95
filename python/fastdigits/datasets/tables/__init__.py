"""Text tables with a sample in each row, as people and programs save them.

`dialect` finds the delimiter and the header, `rows` parses the values, and `columns` decides which
are labels, ids and pixels.
"""

import io
from itertools import chain, islice
from pathlib import Path

import numpy as np

from fastdigits.datasets.files import open_data
from fastdigits.datasets.records import Options, Samples
from fastdigits.datasets.tables.columns import assign_roles, columns_of_interest
from fastdigits.datasets.tables.dialect import HEAD_LINES, numbered_lines, sniff
from fastdigits.datasets.tables.rows import parse_rows


def read_table(path: Path, options: Options, *, labels_only: bool = False) -> Samples:
    """Read a table, gzipped or not. Labels are None if it has no label column."""
    with open_data(path) as stream, io.TextIOWrapper(stream, "utf-8-sig") as text:
        try:
            lines = numbered_lines(text)
            head = list(islice(lines, HEAD_LINES))
            dialect, body = sniff(head, options.header)
            apart = columns_of_interest(dialect, options.label_column)
            table = parse_rows(chain(body, lines), dialect, apart, progress=options.progress)
        except UnicodeDecodeError:
            raise ValueError(
                "neither UTF-8 text nor a known format: save it as CSV UTF-8"
            ) from None
        label, ids = assign_roles(table, options)
        labels = None if label is None else table.labels(label)
        if labels_only:
            return Samples(np.empty((len(table), 0)), labels)
        names = table.text(ids[0]).tolist() if ids and dialect.is_named(ids[0]) else None
        return Samples(table.numbers(without={label, *ids}), labels, names)
