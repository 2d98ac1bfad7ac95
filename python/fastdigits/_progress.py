"""Progress bars, which go to standard error and appear only once work proves to be long."""

from typing import Any


def progress_bar(description: str, total: int | None, *, shown: bool, unit: str = "it") -> Any:
    """Return a tqdm bar, to use as a context manager; call ``update(n)`` as work is done."""
    from tqdm import tqdm

    return tqdm(desc=description, total=total, unit=unit, disable=not shown, delay=0.5, leave=False)
