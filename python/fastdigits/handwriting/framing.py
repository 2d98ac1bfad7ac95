"""Draws a digit as MNIST does: light on dark, 20 pixels long, its mass in the middle of 28 x 28."""

import numpy as np
from PIL import Image
from scipy import ndimage

from fastdigits._arrays import Array
from fastdigits.handwriting.marks import Mark
from fastdigits.handwriting.morphology import stroke_width

SIDE = 28
LENGTH = 20
THINNEST, THICKEST = 2.4, 3.4  # most of MNIST's strokes lie between these widths
ZOOM = 3  # strokes are redrawn on a finer grid, and averaging that gives MNIST's soft edges


def frame(mark: Mark, tilt: float = 0.0) -> Array:
    """Return the mark as 28 x 28 bytes. `tilt` is the page's, in radians clockwise."""
    image = Image.fromarray(mark.ink)
    if abs(tilt) > 0.05:
        image = image.rotate(np.degrees(tilt), Image.Resampling.BILINEAR, expand=True)
        image = image.crop(image.getbbox())

    # Widening a stroke also lengthens the digit, so leave room for that.
    pen, length = mark.pen / max(image.size), LENGTH * ZOOM
    wanted = np.clip(pen * LENGTH, THINNEST, THICKEST) * ZOOM
    scale = (length - wanted) / (1 - min(pen, 0.5)) / max(image.size)
    width, height = (max(1, round(side * scale)) for side in image.size)
    ink = np.asarray(image.resize((width, height), Image.Resampling.BILINEAR))
    mask = np.pad(ink > min(0.45, 0.3 * mark.pen * scale, ink.max() / 2), 2 * ZOOM)

    growth = (wanted - stroke_width(mask)) / 2
    if growth > 0:
        fine = growth + 1 - ndimage.distance_transform_edt(~mask)
    else:
        fine = ndimage.distance_transform_edt(mask) + growth
    return _centre(fine.clip(0, 1))


def _centre(fine: Array) -> Array:
    row, column = ndimage.center_of_mass(fine)
    middle = (SIDE / 2 + 0.5) * ZOOM - 0.5  # MNIST's centre of mass is pixel (14, 14)
    left, top = round(column - middle), round(row - middle)
    image = Image.fromarray((fine * 255).astype(np.uint8))
    return np.asarray(image.crop((left, top, left + SIDE * ZOOM, top + SIDE * ZOOM)).reduce(ZOOM))
