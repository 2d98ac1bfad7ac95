"""Parses a table's rows with NumPy, a block at a time and as bytes wherever that is exact."""

import re
import warnings
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from fastdigits._arrays import Array
from fastdigits._progress import progress_bar
from fastdigits.datasets.files import check_size
from fastdigits.datasets.tables.dialect import Dialect, Line, is_number, split_cells

_BLOCK_CHARACTERS = 1 << 21
_MISSING = ("", "NA", "N/A", "#N/A", "NaN", "nan", "null", "NULL", "None", "?")
# A comma that cannot be separating thousands.
_DECIMAL_COMMA = re.compile(r"(?<![\d,])0,\d|\d,(\d{1,2}|\d{4,})(?!\d)")


@dataclass(frozen=True)
class Table:
    """Runs of columns, by their first position: single columns of text, and blocks of numbers."""

    dialect: Dialect
    runs: dict[int, Array]
    line_numbers: Array

    def __len__(self) -> int:
        return len(self.line_numbers)

    def text(self, column: int) -> Array:
        return self.runs[column][:, 0]

    def is_text(self, column: int) -> bool:
        """Tell whether a column holds words, and not just numbers with gaps."""
        cells = set(self.text(column)) if self.runs[column].dtype == object else ()
        return any(not is_number(cell) and cell not in _MISSING for cell in cells)

    def values(self, column: int) -> Array:
        """Return one column as numbers."""
        first = max(first for first in self.runs if first <= column)
        cells = self.runs[first][:, column - first]
        if cells.dtype != object:
            return cells
        number = {cell: _number(cell) for cell in set(cells)}
        values = np.array([number[cell] for cell in cells])
        self._require(np.isfinite(values), column, "is not a number")
        return _narrow(values)

    def numbers(self, without: Collection[int | None]) -> Array:
        """Return the other columns as one matrix."""
        runs = [
            self.values(first)[:, None] if run.dtype == object else run
            for first, run in self.runs.items()
            if first not in without
        ]
        if not runs:
            raise ValueError("the table has no columns of pixels or features")
        return np.hstack(runs)

    def labels(self, column: int) -> Array | None:
        """Return a column as integers if it has nothing else, or as text; None if it is blank."""
        cells = self.text(column).astype(str)
        if np.isin(cells, _MISSING).all():
            return None
        if self.is_text(column):
            self._require(cells != "", column, "is not a label")
            return cells
        if all(re.fullmatch(r"[-+]?[0-9]{1,18}", cell) for cell in set(cells)):
            return cells.astype(np.int64)
        values = self.values(column).astype(np.float64)
        whole = (values % 1 == 0) & (abs(values) < 2**53)
        self._require(whole, column, "is not a label: set label_column= (--label-column)")
        return values.astype(np.int64)

    def _require(self, right: Array, column: int, cause: str) -> None:
        if not right.all():
            row = int(right.argmin())
            where = f"line {self.line_numbers[row]}, {self.dialect.describe(column)}"
            raise ValueError(f"{where}: {self.text(column)[row]!r:.40} {cause}")


def parse_rows(
    lines: Iterable[Line], dialect: Dialect, apart: set[int], *, progress: bool
) -> Table:
    """Parse the rows, keeping the columns in `apart` as text and requiring numbers in the rest."""
    edges = sorted({0, dialect.width, *apart, *(column + 1 for column in apart)})
    widths = {first: end - first for first, end in pairwise(edges)}
    blocks, line_numbers, size = [], [], 0
    with progress_bar("table", None, shown=progress, unit=" rows") as bar:
        for block in _blocks(lines, dialect):
            blocks.append(_parse_block(block, dialect, widths, apart))
            line_numbers.append(np.array([number for number, _ in block]))
            check_size(size := size + sum(run.nbytes for run in blocks[-1]))
            bar.update(len(block))
    if not blocks:
        raise ValueError("the table has no rows")
    runs = dict(zip(widths, map(np.concatenate, zip(*blocks, strict=True)), strict=True))
    return Table(dialect, runs, np.concatenate(line_numbers))


def _blocks(lines: Iterable[Line], dialect: Dialect) -> Iterator[list[Line]]:
    block, characters = [], 0
    for number, line in lines:
        # "#" may be a label. A header comes again where files were joined.
        is_comment = line[0] == "#" and len(split_cells(line, dialect.delimiter)) != dialect.width
        if is_comment or line == dialect.header_line:
            continue
        block.append((number, line))
        if (characters := characters + len(line)) > _BLOCK_CHARACTERS:
            yield block
            block, characters = [], 0
    if block:
        yield block


def _parse_block(
    block: list[Line], dialect: Dialect, widths: dict[int, int], apart: set[int]
) -> list[Array]:
    lines = [line for _, line in block]
    for number_type, converter in ((np.uint8, None), (np.float64, None), (np.float64, _number)):
        if converter and not any(map(_DECIMAL_COMMA.search, lines)):
            break
        fields = [(f"f{c}", object if c in apart else number_type, (n,)) for c, n in widths.items()]
        converters: dict[Any, Any] = dict.fromkeys(
            range(dialect.width) if converter else (), converter
        )
        converters |= dict.fromkeys(apart, _text)
        try:
            with warnings.catch_warnings():
                # Older NumPy only warns as it squeezes 0.5 or 300 into a byte.
                warnings.simplefilter("error", DeprecationWarning)
                rows = np.loadtxt(
                    lines,
                    fields,
                    comments=None,
                    delimiter=dialect.delimiter,
                    converters=converters,
                    quotechar='"',
                    ndmin=1,
                    encoding=None,
                )
        except ValueError:
            continue
        runs = [rows[name] for name, _, _ in fields]
        finite = all(run.dtype != np.float64 or np.isfinite(run).all() for run in runs)
        if finite and len(rows) == len(lines):  # an open quote swallows lines
            return [_narrow(run) for run in runs]
        break
    raise ValueError(_first_fault(block, dialect, apart))


def _first_fault(block: list[Line], dialect: Dialect, apart: set[int]) -> str:
    for number, line in block:
        cells = split_cells(line, dialect.delimiter)
        if line.count('"') % 2:
            return f"line {number} has a quote that is not closed"
        if len(cells) != dialect.width:
            return f"line {number} has {len(cells)} values, but the first row has {dialect.width}"
        for column, cell in enumerate(cells):
            if column not in apart and not np.isfinite(_number(cell)):
                return f"line {number}, {dialect.describe(column)}: {cell!r:.40} is not a number"
    return f"lines {block[0][0]} to {block[-1][0]} hold numbers in a form that is ambiguous"


def _text(cell: str) -> str:
    return cell.strip().strip('"')


def _number(cell: str) -> float:
    cell = _text(cell)
    return float(cell.replace(",", ".")) if is_number(cell) else np.nan


def _narrow(values: Array) -> Array:
    if values.dtype == np.float64 and values.min() >= 0 and values.max() <= 255:
        narrowed = values.astype(np.uint8)
        if np.array_equal(narrowed, values):
            return narrowed
    return values
