"""Lists folders of pictures, which may have a subfolder for each class."""

import re
from pathlib import Path

import numpy as np

from fastdigits._arrays import Array
from fastdigits.datasets.files import DataError
from fastdigits.datasets.pictures import is_picture


def entries(folder: Path) -> list[Path]:
    """List a folder with 2 before 10, leaving out what systems and notebooks put there."""

    def natural(path: Path) -> list[str]:
        return [re.sub(r"\d+", lambda digits: digits[0].zfill(20), path.name), path.name]

    hidden = (".", "__MACOSX", "__pycache__", "@eaDir")
    return sorted((p for p in folder.iterdir() if not p.name.startswith(hidden)), key=natural)


def list_pictures(folder: Path, *, unsorted: bool = False) -> tuple[list[Path], Array | None]:
    """Return a folder's pictures and, if it has a subfolder for each class, their labels."""
    classes = {sub.name: _pictures_under(sub) for sub in entries(folder) if sub.is_dir()}
    classes = {name: paths for name, paths in classes.items() if paths}
    if (unsorted or len(classes) < 2) and any(map(is_picture, entries(folder))):
        return _pictures_under(folder), None
    if len(classes) == 1:
        ((name, paths),) = classes.items()
        if all(path.parent != folder / name for path in paths):  # only a wrapper
            return list_pictures(folder / name, unsorted=unsorted)
    if not classes:
        raise DataError(folder, "found no pictures, IDX files, arrays or tables of a data set")
    numeric = all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", name) for name in classes)
    names = np.array(list(classes)).astype(np.int64 if numeric else str)
    labels = np.repeat(names, [len(paths) for paths in classes.values()])
    return [path for paths in classes.values() for path in paths], labels


def _pictures_under(folder: Path) -> list[Path]:
    paths = []
    for path in entries(folder):
        if is_picture(path):
            paths.append(path)
        elif path.is_dir() and not path.is_symlink():  # a link could lead back up
            paths += _pictures_under(path)
    return paths
