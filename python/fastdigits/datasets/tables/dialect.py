"""Finds a table's delimiter and header from its first lines."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO

HEAD_LINES = 30
MAX_LINE = 1 << 24  # characters: a colour megapixel takes under 13 million

Line = tuple[int, str]  # its number from 1, and its text

_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?|[-+]?(nan|inf)", re.IGNORECASE)
# A first row that counts up through this many columns is not an image.
_SURE_COUNT = 9


@dataclass(frozen=True)
class Dialect:
    """How a table is written. A delimiter of None is any run of white space."""

    delimiter: str | None
    first_row: list[str]
    names: list[str] | None
    header_line: str | None

    @property
    def width(self) -> int:
        return len(self.first_row)

    def is_named(self, column: int) -> bool:
        """Tell whether a column has a name that a person gave it."""
        return bool(self.names and not re.fullmatch(r"(Unnamed: \d+)?", self.names[column]))

    def describe(self, column: int) -> str:
        return f"column {self.names[column]!r}" if self.names else f"column {column}"


def numbered_lines(text: IO[str]) -> Iterator[Line]:
    """Yield the lines that hold something, without trailing delimiters."""
    for number, line in enumerate(iter(lambda: text.readline(MAX_LINE), ""), 1):
        if len(line) == MAX_LINE:
            raise ValueError(f"line {number} is past the limit of {MAX_LINE:,} characters")
        if "\0" in line:
            raise UnicodeDecodeError("utf-8", b"\0", 0, 1, "binary data")
        if line := line.rstrip(",;| \t\n\x1a"):
            yield number, line


def split_cells(line: str, delimiter: str | None) -> list[str]:
    if delimiter is None:
        line, delimiter = " ".join(line.split()), " "
    try:
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    except csv.Error as error:
        raise ValueError(f"not a table: {error}") from None
    return [cell.strip() for cell in cells]


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def sniff(head: list[Line], header: bool | None) -> tuple[Dialect, list[Line]]:
    """Return the dialect, and the lines of `head` that follow any titles and the header."""
    if not head:
        raise ValueError("the table has no rows")
    # Commas come last, for they may be decimal. Titles and names may hold any character.
    recent = [line for _, line in head[len(head) // 2 :] if not line.startswith("#")]
    common = (d for d in "\t;|," if 2 * sum(d in line for line in recent) > len(recent))
    delimiter = next(common, None)
    rows = [split_cells(line, delimiter) for _, line in head]
    width = Counter(map(len, reversed(rows))).most_common(1)[0][0]

    start = next((i for i, row in enumerate(rows) if _holds_data(row, width)), None)
    if start is None and width > 1:
        raise ValueError("not a table of numbers, nor in another known format")
    if start is None:  # a list of class names
        start = int(rows[0][0].lower() in ("label", "labels", "class", "target", "y", "0"))
    named = start > 0 and abs(len(rows[start - 1]) - width) <= 1
    if header is None:
        header = _is_numbered_header(rows[start], rows[start + 1 :], sure=named)
    elif header:
        header = not named
    elif start > 0 and len(rows[start - 1]) == width:
        start -= 1
    start += header
    if start >= len(rows):
        raise ValueError("the table has a header but no rows")
    if start == 0:
        return Dialect(delimiter, rows[0], None, None), head
    line = head[start - 1][1]
    names = _names(line, delimiter, len(rows[start]))
    return Dialect(delimiter, rows[start], names, line), head[start:]


def _holds_data(row: list[str], width: int) -> bool:
    numbers = sum(map(is_number, row))
    is_comment = row[0].startswith("#") and (row[0] != "#" or len(row) != width)
    is_title = len(row) < width / 2 and numbers < len(row) - 1
    return (
        numbers > 0 and numbers >= min(len(row) / 2, len(row) - 2) and not (is_comment or is_title)
    )


def _names(line: str, delimiter: str | None, width: int) -> list[str] | None:
    names = split_cells(line.lstrip("# ") or line, delimiter)  # np.savetxt writes "# " first
    if len(names) == width - 1 > 1:  # R leaves out the name of the row names
        return ["", *names]
    if len(names) == width:
        return names
    if len(names) > max(width / 2, 8) and not line.startswith("#"):
        raise ValueError(f"the header has {len(names)} columns, but the first row has {width}")
    return None  # a title


def _is_numbered_header(row: list[str], later: list[list[str]], *, sure: bool) -> bool:
    """Tell whether a row of numbers is pandas' column names. With `sure`, a header came before."""
    if sure or not later or len(row) < 2:
        return False
    if {"0.1", "0.10"} <= set(row) and len(set(row)) == len(row):
        return True  # a row of pixels once taken for a header, its repeats numbered
    count = _count(row)
    if count < 2 or _count(later[0], any_start=True) >= count - 1 > 1:
        return False
    words = [cell.lower() for cell in row if not is_number(cell)]
    if count >= _SURE_COUNT or {"", "label", "class", "target", "y"} & set(words):
        return True
    if count < len(row) or row[0] != "0":
        return False
    if not all(cell.isdigit() for cells in later for cell in cells):
        return True
    raise ValueError(
        f"the first row ({' '.join(row)}) may be data or column numbers: "
        "say which with header= (--header or --no-header)"
    )


def _count(row: list[str], *, any_start: bool = False) -> int:
    """Return the length of the count from 0 or 1 that fills a row, but for an id and a label."""
    for first, last in ((0, 0), (1, 0), (0, 1), (2, 0), (1, 1)):
        run = row[first : len(row) - last]
        starts = run and re.fullmatch(r"[0-9]{1,9}" if any_start else "[01]", run[0])
        if starts and all(cell == str(int(run[0]) + step) for step, cell in enumerate(run)):
            return len(run)
    return 0
