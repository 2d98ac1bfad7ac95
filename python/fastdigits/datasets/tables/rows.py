"""Parses a table's rows, a block at a time and as bytes wherever that is exact."""

import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import pairwise
from typing import Any

import numpy as np

from fastdigits import _core
from fastdigits._arrays import Array
from fastdigits._progress import progress_bar
from fastdigits.datasets.files import check_size
from fastdigits.datasets.tables.dialect import PADDING, Dialect, Line, is_comment, split_cells
from fastdigits.datasets.tables.table import Table, narrow, to_number

_BLOCK_CHARACTERS = 1 << 21
_MAX_TEXT = 1024  # characters in a label or id: an array of strings is as wide as its longest
# A comma that cannot be separating thousands.
_DECIMAL_COMMA = re.compile(r"(?<![\d,])0,\d|\d,(\d{1,2}|\d{4,})(?!\d)")


def parse_rows(lines: Iterable[Line], dialect: Dialect, text: set[int], *, progress: bool) -> Table:
    """Parse the rows, keeping the columns in `text` as they are written."""
    edges = sorted({0, dialect.width, *text, *(column + 1 for column in text)})
    widths = {first: end - first for first, end in pairwise(edges)}
    blocks, line_numbers, size = [], [], 0
    with progress_bar("table", None, shown=progress, unit=" rows") as bar:
        for block in _blocks(lines, dialect):
            runs = _parse_block([line for _, line in block], dialect, widths, text)
            if runs is None:
                raise ValueError(_first_fault(block, dialect, text))
            check_size(size := size + sum(run.nbytes for run in runs))
            blocks.append(runs)
            line_numbers.append(np.array([number for number, _ in block]))
            bar.update(len(block))
    if not blocks:
        raise ValueError("the table has no rows")
    joined = map(np.concatenate, zip(*blocks, strict=True))
    return Table(dialect, dict(zip(widths, joined, strict=True)), np.concatenate(line_numbers))


def _blocks(lines: Iterable[Line], dialect: Dialect) -> Iterator[list[Line]]:
    delimiter, width = dialect.delimiter, dialect.width
    block, characters = [], 0
    for number, line in lines:
        if line == dialect.header_line:  # it comes again where files were joined
            continue
        if line[0] == "#" and is_comment(split_cells(line.rstrip(PADDING), delimiter), width):
            continue
        if line[-1] in PADDING:  # keep the empty cells that are within the table's width
            line = line.rstrip(PADDING)
            line += delimiter * (width - 1 - line.count(delimiter)) if delimiter else ""
        block.append((number, line))
        if (characters := characters + len(line)) > _BLOCK_CHARACTERS:
            yield block
            block, characters = [], 0
    if block:
        yield block


def _parse_block(
    lines: list[str], dialect: Dialect, widths: dict[int, int], text: set[int]
) -> list[Array] | None:
    """Return an array for each run of columns, or None if the lines have a fault."""
    if (
        cells := _core.parse_pixel_rows(lines, dialect.delimiter or " ", dialect.width)
    ) is not None:
        return [_as_run(cells[:, c : c + n], as_text=c in text) for c, n in widths.items()]

    def parse(number_type: type, converters: dict[Any, Any]) -> list[Array] | None:
        fields = [(f"f{c}", object if c in text else number_type, (n,)) for c, n in widths.items()]
        with suppress(ValueError), warnings.catch_warnings():
            # Older NumPy only warns as it squeezes 0.5 or 300 into a byte.
            warnings.simplefilter("error", DeprecationWarning)
            rows = np.loadtxt(
                lines,
                fields,
                comments=None,
                delimiter=dialect.delimiter,
                converters=converters | dict.fromkeys(text, _clean),
                quotechar='"',
                ndmin=1,
                encoding=None,
            )
            runs = [rows[name] for name, _, _ in fields]
            finite = all(run.dtype != np.float64 or np.isfinite(run).all() for run in runs)
            if finite and len(rows) == len(lines):  # an open quote swallows lines
                return [narrow(run) for run in runs]
        return None

    runs = parse(np.uint8, {}) or parse(np.float64, {})
    if runs is None and any(map(_DECIMAL_COMMA.search, lines)):
        numbers = dict.fromkeys(range(dialect.width), lambda cell: to_number(cell.strip()))
        return parse(np.float64, numbers)
    return runs


def _as_run(cells: Array, *, as_text: bool) -> Array:
    if as_text:
        return np.array(list(map(str, cells[:, 0].tolist())), object)[:, None]
    return cells.astype(np.uint8 if cells.max() <= 255 else np.float64)


def _clean(cell: str) -> str:
    if len(cell) > _MAX_TEXT:
        raise ValueError
    return " ".join(cell.split()).strip('"')


def _first_fault(block: list[Line], dialect: Dialect, text: set[int]) -> str:
    for number, line in block:
        cells = split_cells(line, dialect.delimiter)
        if line.count('"') % 2:
            return f"line {number} has a quote that is not closed"
        if len(cells) != dialect.width:
            return f"line {number} has {len(cells)} values, but the first row has {dialect.width}"
        for column, cell in enumerate(cells):
            where = f"line {number}, {dialect.describe(column)}"
            if len(cell) > _MAX_TEXT:
                return f"{where}: the text is past the limit of {_MAX_TEXT} characters"
            if column not in text and not np.isfinite(to_number(cell)):
                return f"{where}: {cell!r:.40} is not a number"
    return (
        f"lines {block[0][0]} to {block[-1][0]} hold ambiguous numbers, such as 1,234: "
        "save them with decimal points, and without quotes or thousands separators"
    )
