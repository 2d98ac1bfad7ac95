"""Finds and orders a table's columns by their headings alone."""

import re
from collections import Counter
from collections.abc import Sequence

from fastdigits.datasets.records import Columns, Options
from fastdigits.datasets.tables.dialect import Dialect

SETTLE = "set label_column= (--label-column) to first, last, none, a name or a position"


def named_like(dialect: Dialect, pattern: str) -> list[int]:
    matches = map(re.compile(pattern).fullmatch, dialect.plain_names)
    return [column for column, match in enumerate(matches) if match]


def stem_of(heading: str) -> str:
    """Return a heading without its numbers, which is the same for every pixel."""
    return re.sub(r"\d+", "", heading)


def chosen_column(dialect: Dialect, choice: str | int | None) -> int | None:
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
    raise ValueError(f"none of its {dialect.width} columns is {choice!r}: {SETTLE}")


def as_in_training(dialect: Dialect, headings: Columns) -> list[int]:
    """Return the columns with these headings, in their order, if the table has each just once."""
    names, wanted = ([name.casefold() for name in ns or ()] for ns in (dialect.names, headings))
    counts, position = Counter(names), {name: column for column, name in enumerate(names)}
    has_all = len(set(wanted)) == len(wanted) and all(counts[name] == 1 for name in wanted)
    # Numbered headings such as V1 and V2 may start at the labels in one file and not in the other.
    may_be_shifted = len(names) > len(wanted) and _counted(names)
    return [position[name] for name in wanted] if has_all and not may_be_shifted else []


def in_pixel_order(dialect: Dialect, pixels: list[int], options: Options) -> list[int]:
    """Sort columns such as pixel0, pixel1, pixel10, pixel2 by their numbers."""
    names = {column: dialect.names[column] for column in pixels if dialect.names}
    if _counted(list(names.values())):
        return sorted(pixels, key=lambda column: int(re.sub(r"\D", "", names[column])))
    # Headings that are all new may be translations, but some in common leave no doubt.
    expected, found = options.columns or (), set(names.values())
    if found.intersection(expected) and (missing := [n for n in expected if n not in found]):
        raise ValueError(f"it lacks the column {missing[0]!r:.40}, which the training data has")
    return pixels


def _counted(names: Sequence[str]) -> bool:
    """Tell whether names are one stem and a number each, like pixel0 and pixel1, or V1 and V2."""
    parts = [re.fullmatch(r"(\D*)[0-9]{1,9}", name) for name in names]
    stems = {part and part[1] for part in parts}
    return len(stems) == 1 and all(parts) and len(set(names)) == len(names)
