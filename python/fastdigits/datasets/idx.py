"""IDX, the format of MNIST: a type code, the shape, then big-endian elements in C order."""

import gzip
import struct
from math import prod
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from fastdigits._arrays import Array
from fastdigits._files import replacing
from fastdigits.datasets.files import Source, open_data, read_exactly

_TYPE_CODES = {"u1": 0x08, "i1": 0x09, "i2": 0x0B, "i4": 0x0C, "f4": 0x0D, "f8": 0x0E}
_TYPES = {bytes([0, 0, code]): np.dtype(name) for name, code in _TYPE_CODES.items()}


def read_idx(path: Source) -> Array:
    """Read an IDX file, gzipped or not.

    Parameters
    ----------
    path : str or path

    Returns
    -------
    ndarray
        A writable array of the file's shape and type, in native byte order.

    Raises
    ------
    ValueError
        If the file is not IDX, is cut short, has trailing bytes or declares over 16 GiB.
    """
    with open_data(path) as stream:
        magic = stream.read(4)
        if len(magic) < 4 or magic[:3] not in _TYPES:
            raise ValueError(f"not an IDX file: its magic number is {magic.hex(' ')}")
        dtype, dimensions = _TYPES[magic[:3]], magic[3]
        sizes = stream.read(4 * dimensions)
        if len(sizes) < 4 * dimensions:
            raise EOFError
        shape = struct.unpack(f">{dimensions}I", sizes)
        data = read_exactly(stream, prod(shape) * dtype.itemsize)
        return np.frombuffer(data, dtype.newbyteorder(">")).astype(dtype, copy=False).reshape(shape)


def write_idx(path: Source, array: ArrayLike) -> None:
    """Write an array as IDX, gzipped if the name ends in ``.gz``.

    A file that exists is replaced only once the new one is complete.

    Parameters
    ----------
    path : str or path
    array : array-like
        IDX has uint8, int8, int16, int32, float32 and float64. Other integers, such as int64
        labels, are written in the first of the integer types that holds every value.

    Raises
    ------
    ValueError
        If IDX cannot hold the array exactly.
    """
    array = np.asarray(array)
    name = _storage_type(array)
    if max(array.shape, default=0) >> 32:
        raise ValueError(f"IDX sizes have 32 bits, too few for the shape {array.shape}")
    header = struct.pack(f">2xBB{array.ndim}I", _TYPE_CODES[name], array.ndim, *array.shape)
    data = array.astype(f">{name}", order="C", copy=False).ravel().data
    with replacing(path) as file:
        if Path(path).suffix.lower() == ".gz":
            # Without a time stamp or a name, equal arrays give equal files.
            with gzip.GzipFile("", "wb", 6, file, mtime=0) as zipped:
                zipped.writelines([header, data])
        else:
            file.writelines([header, data])


def _storage_type(array: Array) -> str:
    if (name := array.dtype.str[1:]) in _TYPE_CODES:
        return name
    if array.dtype.kind in "biu":
        low, high = int(array.min(initial=0)), int(array.max(initial=0))
        for name in ("u1", "i1", "i2", "i4"):
            if np.iinfo(name).min <= low and high <= np.iinfo(name).max:
                return name
    raise ValueError(
        f"IDX cannot hold these {array.dtype} values: "
        "it has uint8, int8, int16, int32, float32 and float64"
    )
