"""Checks on a file that a command will write, made before the work rather than after it."""

from pathlib import Path
from typing import Any

import click

from fastdigits.datasets.layout import is_read_from


class OutputFile(click.Path):
    """A file that can be written. For a result that is `printable`, "-" gives None."""

    def __init__(self, *, printable: bool = False) -> None:
        super().__init__(dir_okay=False, readable=False, writable=True, path_type=Path)
        self.printable = printable

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if value == "-":
            if not self.printable:
                self.fail("This cannot go to standard output: name a file.", param, ctx)
            return None
        if not Path(value).name or value.endswith("/"):
            self.fail(f"{value!r} is not the name of a file.", param, ctx)
        if not Path(value).parent.is_dir():
            self.fail(f"There is no folder to hold {value!r}.", param, ctx)
        return super().convert(value, param, ctx)


def refuse_to_overwrite(output: Path | None, sources: tuple[str, ...], *files: str) -> None:
    """Stop a slip of the hand from replacing the data or the model with a result."""
    if not output or not output.is_file():
        return
    is_data = any(is_read_from(output, Path(source).expanduser()) for source in sources)
    if is_data or any(map(output.samefile, files)):
        raise ValueError(f"{output} is one of the inputs: choose another name for the output")
