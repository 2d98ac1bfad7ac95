"""Finds a table's delimiter and header from its first lines."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import IO

HEAD_LINES = 40
MAX_LINE = 1 << 24  # characters: a colour megapixel takes under 13 million
PADDING = ",;| \t"

Line = tuple[int, str]  # its number from 1, and its text

_NUMBER = re.compile(r"[-+]?((\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?|nan|inf)", re.I | re.ASCII)
_LABEL_HEADINGS = {"label", "labels", "class", "target", "digit", "category", "y"}
# A first row that counts up through this many columns is not an image.
_SURE_COUNT = 9


@dataclass(frozen=True)
class Dialect:
    """How a table is written. A delimiter of None is any run of white space."""

    delimiter: str | None
    first_row: list[str]
    names: list[str] | None = None
    header_line: str | None = None

    @property
    def width(self) -> int:
        return len(self.first_row)

    @cached_property
    def plain_names(self) -> list[str]:
        """The names in lower case, with only their letters and digits."""
        return [re.sub(r"[\W_]", "", name.lower()) for name in self.names or ()]

    def describe(self, column: int) -> str:
        return f"column {self.names[column]!r}" if self.names else f"column {column}"


def numbered_lines(text: IO[str]) -> Iterator[Line]:
    """Yield the lines that hold more than delimiters."""
    for number, line in enumerate(iter(lambda: text.readline(MAX_LINE), ""), 1):
        if len(line) == MAX_LINE:
            raise ValueError(f"line {number} is past the limit of {MAX_LINE:,} characters")
        if "\0" in line:
            raise UnicodeError
        if (line := line.rstrip(" \n\x1a")).rstrip(PADDING).strip():
            yield number, line


def split_cells(line: str, delimiter: str | None) -> list[str]:
    if delimiter is None:
        line, delimiter = " ".join(line.split()), " "
    try:
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    except csv.Error as error:
        raise ValueError(f"not a table: {error}") from None
    return [cell.strip() for cell in cells] or [""]


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def is_comment(cells: list[str], width: int) -> bool:
    """A full row that starts with "#" is not a comment: that may be its label."""
    return cells[0].startswith("#") and len(cells) != width


def is_renumbered_row(cells: list[str]) -> bool:
    """Tell a row of pixels that pandas once took for a header, numbering its repeats."""
    return {"0.1", "0.10"} <= set(cells) and len(set(cells)) == len(cells)


def sniff(head: list[Line], header: bool | None) -> tuple[Dialect, list[Line]]:
    """Return the dialect, and the lines of `head` that follow any titles and the header."""
    if not head:
        raise ValueError("the table has no rows")
    lines = [line.rstrip(PADDING) for _, line in head]
    # Titles may hold any character, so the later lines decide. Commas may be decimal: they go last.
    later = lines[len(lines) // 2 :]
    delimiter = next(
        (d for d in "\t;|," if 2 * sum(d in line for line in later) > len(later)), None
    )
    rows = [split_cells(line, delimiter) for line in lines]
    width = Counter(map(len, reversed(rows))).most_common(1)[0][0]
    heading, start = _find_header(rows, width, header)
    if start == len(rows):
        raise ValueError("found no rows of numbers: not a table, nor in another known format")
    first_row = rows[start]
    if heading is None:
        return Dialect(delimiter, first_row), head[start:]

    names = split_cells(lines[heading].lstrip("# "), delimiter)  # np.savetxt writes "# " first
    if len(names) == len(first_row) - 1:  # R gives its row names no heading
        names = ["", *names]
    first_row = split_cells(head[start][1], delimiter)[: max(len(names), len(first_row))]
    if len(names) != len(first_row):
        raise ValueError(f"the header has {len(names)} columns, but the first row {len(first_row)}")
    return Dialect(delimiter, first_row, names, head[heading][1]), head[start:]


def _find_header(rows: list[list[str]], width: int, header: bool | None) -> tuple[int | None, int]:
    """Return the positions of the header, if there is one, and of the first row of data."""
    if width == 1:  # a list of labels
        named = rows[0][0].lower() in _LABEL_HEADINGS
        return (0, 1) if named else (None, 0)
    start = next((i for i, row in enumerate(rows) if _holds_data(row, width)), len(rows))
    # Above the data, short lines are titles. Of the rest, the one nearest in width is the header.
    wide = [i for i in range(start) if len(rows[i]) > width / 2]
    wide = [i for i in wide if not is_comment(rows[i], width) or len(rows[i]) - 1 == width]
    if wide:
        heading = min(wide, key=lambda i: abs(len(rows[i]) - width))
        if header is False:
            return None, heading
        if abs(len(rows[heading]) - width) <= 1 or width > _SURE_COUNT:
            return heading, start
    if header is None:
        header = start + 1 < len(rows) and _is_numbered_header(rows[start], rows[start + 1 :])
    return (start, start + 1) if header and start < len(rows) else (None, start)


def _holds_data(row: list[str], width: int) -> bool:
    numbers = sum(map(is_number, row))
    is_title = len(row) < width / 2 and numbers < len(row)
    mostly_numbers = numbers >= max(1, min(len(row) / 2, len(row) - 2))
    return mostly_numbers and not is_title and not is_comment(row, width)


def _is_numbered_header(row: list[str], later: list[list[str]]) -> bool:
    """Tell whether a row of numbers is the column names that pandas makes up."""
    if is_renumbered_row(row):
        return True
    count = _count(row, starts="[01]")
    if count < 2 or _count(later[0], starts="[0-9]{1,9}") >= max(2, count - 1):
        return False
    if count >= _SURE_COUNT or {"", *_LABEL_HEADINGS} & {cell.lower() for cell in row}:
        return True
    if count < len(row) or row[0] != "0":
        return False
    raise ValueError(
        f"the first row ({' '.join(row)}) may be data or column numbers: "
        "say which with header= (--header or --no-header)"
    )


def _count(row: list[str], *, starts: str) -> int:
    """Return the length of the count by ones that fills a row, but for ids and labels."""
    trims = ((0, 0), (1, 0), (0, 1), (2, 0), (1, 1))
    runs = [row[before : len(row) - after] for before, after in trims]
    if len(numbers := list(filter(is_number, row))) >= _SURE_COUNT:
        runs.append(numbers)
    for run in runs:
        has_start = run and re.fullmatch(starts, run[0])
        if has_start and all(cell == str(int(run[0]) + step) for step, cell in enumerate(run)):
            return len(run)
    return 0
