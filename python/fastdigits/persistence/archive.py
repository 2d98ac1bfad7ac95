"""The file: a zip of ``.npy`` members, of which one holds the JSON manifest."""

import json
import os
import tokenize
import zipfile
import zlib
from collections.abc import Callable
from math import prod
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy

from fastdigits import __version__
from fastdigits._arrays import Array
from fastdigits._files import replacing

FORMAT_VERSION = 1
MAX_BYTES = 64 << 30
MAX_MANIFEST_BYTES = 16 << 20
_MAX_DEFLATE_RATIO = 1032

# What zipfile, NumPy, json and the estimators raise when they are fed nonsense.
DAMAGE = (
    ArithmeticError,
    AttributeError,
    EOFError,
    LookupError,
    OSError,
    RuntimeError,
    SyntaxError,
    TypeError,
    ValueError,
    tokenize.TokenError,
    zipfile.BadZipFile,
    zlib.error,
)


def write_archive(path: str | os.PathLike[str], model: Any, arrays: dict[str, Array]) -> None:
    """Write the description of a model and the arrays that it names."""
    manifest = {"format_version": FORMAT_VERSION, "written_by": __version__, "model": model}
    members = {"manifest": np.array(json.dumps(manifest).encode()), **arrays}
    _check_size(members["manifest"].nbytes, sum(array.nbytes for array in arrays.values()))
    # numpy.savez_compressed has no choice of level; the first is several times faster than its own.
    with (
        replacing(path) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        for name, array in members.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                npy.write_array(member, array, version=(1, 0), allow_pickle=False)


def open_archive(file: IO[bytes]) -> tuple[Any, Callable[[str], Array]]:
    """Return the description of the model, and a function that reads each array once."""
    if not zipfile.is_zipfile(file):
        raise ValueError("it is not an .npz file, or is cut short")
    archive = zipfile.ZipFile(file)
    unread = {member.filename.removesuffix(".npy"): member for member in archive.infolist()}
    if "manifest" not in unread:
        raise ValueError("it has no manifest, so save_model did not write it")
    total = sum(member.file_size for member in unread.values())
    _check_size(unread["manifest"].file_size, total)
    if total > _MAX_DEFLATE_RATIO * file.seek(0, os.SEEK_END):
        raise ValueError(f"it is too short for the {total:,} bytes that it claims to hold")

    def read_array(name: str) -> Array:
        if name not in unread:
            raise ValueError(f"the array {name} is missing")
        return _read_member(archive, unread.pop(name))

    manifest = json.loads(read_array("manifest").item())
    if manifest["format_version"] != FORMAT_VERSION:
        raise ValueError(
            f"it has format version {manifest['format_version']}, and fastdigits {__version__} "
            f"reads version {FORMAT_VERSION}; a newer file needs a newer fastdigits"
        )
    return manifest["model"], read_array


def _check_size(manifest_bytes: int, total_bytes: int) -> None:
    for what, size, limit in (
        ("manifest", manifest_bytes, MAX_MANIFEST_BYTES),
        ("arrays", total_bytes, MAX_BYTES),
    ):
        if size > limit:
            raise ValueError(f"{size:,} bytes of {what} are past the limit of {limit:,}")


def _read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Array:
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError(f"{member.filename} has an unknown kind of compression")
    with archive.open(member) as stream:
        # NumPy allocates whatever the header asks for, so compare that with the member first.
        if npy.read_magic(stream) != (1, 0):
            raise ValueError(f"{member.filename} is not a version 1.0 .npy array")
        shape, _, dtype = npy.read_array_header_1_0(stream)
        if dtype.kind not in "buifSU" or dtype.itemsize == 0:
            raise ValueError(f"{member.filename} holds {dtype}, not numbers or text")
        if prod(shape) * dtype.itemsize != member.file_size - stream.tell():
            raise ValueError(f"the length of {member.filename} does not match its shape {shape}")
        stream.seek(0)
        array: Array = npy.read_array(stream, allow_pickle=False)
    return array.astype(dtype.newbyteorder("="), copy=False)
