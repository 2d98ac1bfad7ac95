"""The one way in which pictures become samples of one shape for a model."""

from math import prod
from pathlib import Path

import numpy as np

from fastdigits._arrays import Array
from fastdigits._progress import progress_bar
from fastdigits.datasets.appearance import background_of, square_layout, survey
from fastdigits.datasets.files import DataError, check_size
from fastdigits.datasets.pictures import open_picture
from fastdigits.datasets.records import Options, Samples

# Pictures of mixed sizes are photos or scans, and a pixel model gains nothing from more than this.
_LONGEST_SIDE = 64
_INSIDE_MARGIN = np.s_[4:25, 4:25]  # of MNIST's frame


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


def fit_frame(frame: Array, layout: tuple[int, ...]) -> Array:
    """Bring a digit in MNIST's frame to a layout. Sets of other sizes have no margin."""
    return _resized(frame if frame.shape == layout[:2] else frame[_INSIDE_MARGIN], layout)


def _prepare(path: Path, shape: tuple[int, ...], options: Options) -> Array:
    pixels = open_picture(path)
    if len(shape) > 1:
        layout: tuple[int, ...] | None = shape
    else:
        layout = pixels.shape if pixels.size == shape[0] else square_layout(shape[0])
    if layout is None or layout[2:] not in ((), (1,), (3,)):
        raise DataError(path, f"cannot turn a picture into a sample of shape {shape}")
    inverted = options.background and background_of(pixels[None]) not in (options.background, None)
    if options.frame and (inverted or pixels.shape[:2] != layout[:2]):
        return fit_frame(options.frame(pixels), layout)
    if inverted:
        pixels = pixels.max() - pixels if options.background == "dark" else 255 - pixels
    return _resized(pixels, layout)


def _resized(pixels: Array, layout: tuple[int, ...]) -> Array:
    from PIL import Image

    image = Image.fromarray(pixels).convert("RGB" if layout[2:] == (3,) else "L")
    return np.asarray(image.resize((layout[1], layout[0]), Image.Resampling.BILINEAR))
