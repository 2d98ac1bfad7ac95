"""Progress bars, which go to standard error and appear only once work proves to be long."""

from contextlib import nullcontext
from types import SimpleNamespace
from typing import Any


def progress_bar(description: str, total: int | None, *, shown: bool, unit: str = "it") -> Any:
    """Return a context manager; call ``update(n)`` on what it yields as work is done."""
    if not shown:  # even a disabled tqdm takes longer to import than a small search takes
        return nullcontext(SimpleNamespace(update=lambda n=1: None))
    from tqdm import tqdm

    return tqdm(desc=description, total=total, unit=unit, delay=0.5, leave=False)
