"""EMNIST's files hold transposed images, and numbers in place of letters."""

import re
from pathlib import Path
from string import ascii_lowercase, ascii_uppercase, digits

import numpy as np

from fastdigits._arrays import Array
from fastdigits.datasets.files import DataError

_MERGED = digits + ascii_uppercase + "abdefghnqrt"  # other small letters look like their capitals

# For each variant, its first label and the character of each class; digits stay numbers.
VARIANTS = {
    "balanced": (0, _MERGED),
    "byclass": (0, digits + ascii_uppercase + ascii_lowercase),
    "bymerge": (0, _MERGED),
    "digits": (0, ""),
    "letters": (1, ascii_uppercase),
    "mnist": (0, ""),
}
_FILE_NAME = re.compile(rf"emnist-({'|'.join(VARIANTS)})-(train|test)(-images.idx3-ubyte|\.csv)")


def correct(path: Path, X: Array, y: Array | None) -> tuple[Array, Array | None]:
    """If the file has the name of one of EMNIST's, turn its images upright and name its classes."""
    if not (match := _FILE_NAME.match(path.name)):
        return X, y
    images = X.reshape(len(X), 28, 28) if X.shape[1:] == (784,) else X
    X = np.ascontiguousarray(images.swapaxes(1, -1))
    first, characters = VARIANTS[match[1]]
    if y is None or not characters or y.dtype.kind != "i":
        return X, y
    if y.min() < first or y.max() >= first + len(characters):
        raise DataError(path, f"its labels must run from {first} to {first + len(characters) - 1}")
    return X, np.array(list(characters))[y - first]
