"""A parsed table, whose columns are turned into labels or pixels once their roles are known."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fastdigits._arrays import Array
from fastdigits.datasets.tables.dialect import Dialect, is_number

_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "?"}


@dataclass(frozen=True)
class Table:
    """Runs of columns, by their first position: single columns of text, and blocks of numbers."""

    dialect: Dialect
    runs: dict[int, Array]
    line_numbers: Array

    def __len__(self) -> int:
        return len(self.line_numbers)

    @property
    def text_columns(self) -> list[int]:
        return [column for column, run in self.runs.items() if run.dtype == object]

    def without_first_row(self) -> "Table":
        runs = {first: run[1:] for first, run in self.runs.items()}
        return Table(self.dialect, runs, self.line_numbers[1:])

    def text(self, column: int) -> Array:
        return self.runs[column][:, 0]

    def is_blank(self, column: int) -> bool:
        return all(cell.lower() in _MISSING for cell in set(self.text(column)))

    def has_words(self, column: int) -> bool:
        """Tell a column of words from one of numbers with gaps, or with a slip such as "Total"."""
        counts = Counter(self.text(column))
        words = {w: n for w, n in counts.items() if not is_number(w) and w.lower() not in _MISSING}
        if 5 * sum(words.values()) > len(self):
            return True
        is_character = any(len(word) == 1 and not word.isdigit() for word in words)
        return is_character or any(n > 1 and word[0] != "#" for word, n in words.items())

    def values(self, column: int) -> Array:
        """Return one column as numbers."""
        first = max(first for first in self.runs if first <= column)
        cells = self.runs[first][:, column - first]
        if cells.dtype != object:
            return cells
        number = {cell: to_number(cell) for cell in set(cells)}
        values = np.array([number[cell] for cell in cells])
        self._require(np.isfinite(values), column, "is not a number")
        return narrow(values)

    def matrix(self, columns: Sequence[int]) -> Array:
        """Return some columns as numbers. They must take in every block of numbers."""
        if not columns:
            raise ValueError("the table has no columns of pixels or features")
        wanted = set(columns)
        runs = [
            self.values(first)[:, None] if run.dtype == object else run
            for first, run in self.runs.items()
            if first in wanted
        ]
        matrix, order = np.hstack(runs), np.searchsorted(sorted(columns), columns)
        return matrix if (np.diff(order) == 1).all() else matrix.take(order, axis=1)

    def labels(self, column: int) -> Array | None:
        """Return a column as integers or as text, or None if it is left to be filled in."""
        cells = self.text(column)
        if self.is_blank(column):
            return None
        if self.has_words(column):
            self._require(cells != "", column, "is not a label")
            return cells.astype(str)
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


def to_number(cell: str) -> float:
    """Read a number with a decimal point or comma; anything else gives NaN."""
    return float(cell.replace(",", ".")) if is_number(cell) else np.nan


def narrow(values: Array) -> Array:
    """Return floats as bytes if that loses nothing."""
    if values.dtype == np.float64 and values.min() >= 0 and values.max() <= 255:
        narrowed = values.astype(np.uint8)
        if np.array_equal(narrowed, values):
            return narrowed
    return values
