"""NumPy's .npy and .npz, read without pickle and without trusting the sizes in their headers."""

from collections.abc import Iterator
from contextlib import contextmanager
from math import prod
from pathlib import Path
from tokenize import TokenError
from typing import IO
from zipfile import BadZipFile, ZipFile

import numpy as np
from numpy.lib import format as npy

from fastdigits._arrays import Array
from fastdigits.datasets.files import open_data, read_exactly


def read_npy(path: Path) -> Array:
    """Read a .npy file, gzipped or not."""
    with open_data(path) as stream:
        return _read_array(stream)


def array_names(path: Path) -> list[str]:
    """List the arrays in a .npz file."""
    with _open_archive(path) as archive:
        names = [name.removesuffix(".npy") for name in archive.namelist() if name.endswith(".npy")]
        if not names:
            raise ValueError("no NumPy arrays: unpack an archive, or save a spreadsheet as CSV")
        return names


def read_npz(path: Path, name: str) -> Array:
    """Read one array of a .npz file."""
    with _open_archive(path) as archive, archive.open(f"{name}.npy") as member:
        return _read_array(member)


@contextmanager
def _open_archive(path: Path) -> Iterator[ZipFile]:
    with open_data(path) as stream:
        try:
            with ZipFile(stream) as archive:
                yield archive
        except (BadZipFile, OSError, RuntimeError) as error:
            raise ValueError(f"the archive is damaged or cut short ({error})") from error


def _read_array(stream: IO[bytes]) -> Array:
    first_version = npy.read_magic(stream) == (1, 0)
    read_header = npy.read_array_header_1_0 if first_version else npy.read_array_header_2_0
    try:
        shape, fortran_order, dtype = read_header(stream)
    except (TokenError, SyntaxError, TypeError) as error:
        raise ValueError("the array's header is damaged") from error
    if dtype.hasobject:
        raise ValueError("it holds pickled objects, which are not safe to load: save plain arrays")
    data = read_exactly(stream, prod(shape) * dtype.itemsize)
    return np.frombuffer(data, dtype).reshape(shape, order="F" if fortran_order else "C")
