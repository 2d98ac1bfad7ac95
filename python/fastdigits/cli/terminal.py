"""Results go to standard output; everything else goes to standard error."""

import sys
from collections.abc import Iterable, Sequence

import click


def say(message: str) -> None:
    """Tell the user something that is not a result."""
    click.echo(message, err=True)


def one_line(error: Exception) -> str:
    """Word an error for the user."""
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    prefix = "Out of memory. " if isinstance(error, MemoryError) else ""
    return prefix + " ".join(str(error).splitlines())


def shows_progress() -> bool:
    """Progress bars are for a person who is watching, not for a log."""
    return sys.stderr.isatty()


def print_table(rows: Iterable[Sequence[object]]) -> None:
    """Print aligned columns: the first to the left, and the others to the right."""
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for first, *others in cells:
        line = [first.ljust(widths[0]), *map(str.rjust, others, widths[1:])]
        click.echo("  ".join(line).rstrip())


def print_facts(facts: Sequence[tuple[str, object]]) -> None:
    """Print each name and its value on a line."""
    width = max(len(name) for name, _ in facts)
    for name, value in facts:
        click.echo(f"{name:{width}}  {value}")
