"""Opens a picture at a size that is quick to work on."""

import os
from contextlib import suppress
from math import ceil, sqrt

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageOps

from fastdigits.datasets.files import Source
from fastdigits.datasets.pictures import open_picture

Picture = Source | Image.Image | ArrayLike

# Pictures are shrunk by a whole factor to at most this many pixels. A ballpoint's stroke on a
# whole A4 page is then still about two pixels wide.
MOST_PIXELS = 3_200_000
# Tiny pictures are enlarged to this length, so that no later step has to deal in parts of a pixel.
SHORTEST = 96
# A picture no brighter than this uses only its low bits, as a mask of 0 and 1 does.
DIMMEST = 16


def load(picture: Picture) -> tuple[Image.Image, tuple[int, int]]:
    """Return the upright picture at a working size, and the width and height that it had."""
    shrunk, size = _draft(picture) or (picture, None)
    image = Image.fromarray(open_picture(shrunk))
    if size is None:
        size = image.size
    elif (size[0] > size[1]) != (image.width > image.height):  # turned by its EXIF tag
        size = (size[1], size[0])
    if 0 < (brightest := int(np.max(image.getextrema()))) <= DIMMEST:
        image = image.point(lambda value: value * 255 // brightest)
    if max(image.size) < SHORTEST:
        factor = ceil(SHORTEST / max(image.size))
        return ImageOps.scale(image, factor, Image.Resampling.BILINEAR), size
    return image.reduce(_shrink_factor(image)), size


def _shrink_factor(image: Image.Image) -> int:
    return int(sqrt(image.width * image.height / MOST_PIXELS)) + 1


def _draft(picture: Picture) -> tuple[Image.Image, tuple[int, int]] | None:
    """Decode a large JPEG file at a half, a quarter or an eighth of its size, which is quicker."""
    if isinstance(picture, str | os.PathLike):
        # Any other file goes to open_picture, which also names what is wrong with a bad one.
        with (
            suppress(OSError, Image.DecompressionBombError),
            Image.open(picture, formats=["JPEG"]) as image,
        ):
            size, factor = image.size, _shrink_factor(image)
            width, height = (max(1, (side - 1) // factor) for side in size)
            image.draft(None, (width, height))
            image.load()
            return image, size
    return None
