"""What every reader shares: gzip, the size limit, and errors that name the file."""

from collections.abc import Iterator
from contextlib import contextmanager
from io import UnsupportedOperation
from os import PathLike
from pathlib import Path
from typing import IO, cast

import numpy as np
from isal import igzip, isal_zlib

from fastdigits._arrays import Array

Source = str | PathLike[str]

# The largest set of this kind, MNIST8M, takes 6.4 GB.
MAX_BYTES = 16 << 30
_GROWTH = 8

# What a failed download or clone leaves in place of the data.
_IMPOSTORS = {
    (b"version https://git-lfs",): "a Git LFS pointer, not the data: run `git lfs pull`",
    (b"<!doctype", b"<html", b"<?xml"): "a web page, not the data: download it again",
}


class DataError(ValueError):
    """A file or folder that cannot be read. The message starts with its path."""

    def __init__(self, path: Source, cause: str) -> None:
        super().__init__(path, cause)

    def __str__(self) -> str:
        return "{}: {}".format(*self.args)


class _Inflated(igzip.IGzipFile):
    def fileno(self) -> int:
        """Pillow would measure and read the compressed file through its descriptor."""
        raise UnsupportedOperation


@contextmanager
def open_data(path: Source) -> Iterator[IO[bytes]]:
    """Open a file, gzipped or not whatever its name. A ValueError raised inside gains the path."""
    with Path(path).open("rb") as raw:
        is_gzip = raw.peek(2).startswith(b"\x1f\x8b")
        stream = _Inflated(fileobj=raw) if is_gzip else raw
        # Whatever follows gzip data is taken for more of it, so stray bytes look like damage.
        or_stray = ", or has stray bytes, such as a newline, after its gzip data" if is_gzip else ""
        try:
            _refuse_impostor(stream.peek(256))
            yield cast("IO[bytes]", stream)
        except DataError:
            raise
        except EOFError as error:
            raise DataError(path, f"the file is cut short (truncated){or_stray}") from error
        except (igzip.BadGzipFile, isal_zlib.error) as error:
            raise DataError(path, f"the file is damaged{or_stray} ({error})") from error
        except ValueError as error:
            raise DataError(path, str(error)) from error


def check_size(size: int) -> None:
    """Refuse an array of `size` bytes if it is past the limit."""
    if size > MAX_BYTES:
        raise ValueError(f"{size:,} bytes of data are past the limit of {MAX_BYTES >> 30} GiB")


def read_exactly(stream: IO[bytes], size: int) -> Array:
    """Read the rest of a stream, which its header says is `size` bytes long.

    The buffer grows as data arrives, so a header that lies cannot cause a large allocation.
    """
    check_size(size)
    data, filled = np.empty(0, np.uint8), 0
    while filled < size:
        block = np.frombuffer(stream.read(min(1 << 18, size - filled)), np.uint8)
        if not len(block):
            raise ValueError(
                f"the file is cut short (truncated): it holds {filled:,} of {size:,} bytes of data"
            )
        end = filled + len(block)
        if end > len(data):
            # Sizes are counted down from the last, so that little is ever copied.
            room = size
            while room // _GROWTH >= end:
                room //= _GROWTH
            data, earlier = np.empty(room, np.uint8), data
            data[:filled] = earlier[:filled]
        data[filled:end], filled = block, end
    if stream.read(1):
        raise ValueError(f"trailing bytes follow the {size:,} bytes of data that it declares")
    return data


def _refuse_impostor(head: bytes) -> None:
    if not head:
        raise ValueError("the file is empty")
    for beginnings, description in _IMPOSTORS.items():
        if head.lstrip().lower().startswith(beginnings):
            raise ValueError(f"this is {description}")
