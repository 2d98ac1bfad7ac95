"""Folders of pictures, and the one way in which pictures become rows of pixels for a model."""

import re
from math import prod
from pathlib import Path

import numpy as np

from fastdigits._arrays import Array
from fastdigits._progress import progress_bar
from fastdigits.datasets.appearance import background_of, square_layout, survey
from fastdigits.datasets.files import DataError, check_size
from fastdigits.datasets.pictures import is_picture, open_picture
from fastdigits.datasets.records import Options, Samples

# Pictures of mixed sizes are photos or scans, and a pixel model gains nothing from more than this.
_LONGEST_SIDE = 64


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


def read_pictures(paths: list[Path], labels: Array | None, options: Options) -> Samples:
    """Stack pictures of any sizes and modes in the shape that `options` asks for, or their own."""
    names = [str(path) for path in paths]
    if options.as_paths:
        return Samples(np.array(names), labels, names)
    shape = options.sample_shape or common_shape(paths)
    try:
        check_size(len(paths) * prod(shape))
    except ValueError as error:
        raise DataError(paths[0].parent, f"{error}: shrink the pictures") from None
    pixels = np.empty((len(paths), *shape), np.uint8)
    with progress_bar("pictures", len(paths), shown=options.progress) as bar:
        for row, path in enumerate(paths):
            pixels[row] = _prepare(path, shape, options).reshape(shape)
            bar.update()
    return Samples(pixels, labels, names)


def common_shape(paths: list[Path]) -> tuple[int, ...]:
    """Return the pictures' size, or if they differ their median size, shrunk; colour if any is."""
    shapes = [open_picture(path).shape for path in survey(paths)]
    sizes = np.array([shape[:2] for shape in shapes])
    size = np.sort(sizes, axis=0)[len(sizes) // 2]
    if (sizes != size).any() and size.max() > _LONGEST_SIDE:
        size = np.maximum(1, size * _LONGEST_SIDE // size.max())
    return (*size.tolist(), 3) if any(len(shape) == 3 for shape in shapes) else tuple(size.tolist())


def _prepare(path: Path, shape: tuple[int, ...], options: Options) -> Array:
    from PIL import Image

    pixels = open_picture(path)
    if len(shape) > 1:
        layout: tuple[int, ...] | None = shape
    else:
        layout = pixels.shape if pixels.size == shape[0] else square_layout(shape[0])
    if layout is None or layout[2:] not in ((), (1,), (3,)):
        raise DataError(path, f"cannot turn a picture into a sample of shape {shape}")
    inverted = options.background and background_of(pixels[None]) not in (options.background, None)
    if options.frame and (inverted or pixels.shape[:2] != layout[:2]):
        pixels = options.frame(pixels)
        if pixels.shape != layout[:2]:  # sets smaller than MNIST have no margin
            pixels = pixels[4:25, 4:25]
    elif inverted:
        pixels = pixels.max() - pixels if options.background == "dark" else 255 - pixels
    image = Image.fromarray(pixels).convert("RGB" if layout[2:] == (3,) else "L")
    return np.asarray(image.resize((layout[1], layout[0]), Image.Resampling.BILINEAR))


def _pictures_under(folder: Path) -> list[Path]:
    paths = []
    for path in entries(folder):
        if is_picture(path):
            paths.append(path)
        elif path.is_dir() and not path.is_symlink():  # a link could lead back up
            paths += _pictures_under(path)
    return paths
