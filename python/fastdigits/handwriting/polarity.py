"""Turns any colours of ink and paper into dark on light."""

from functools import reduce

import numpy as np
from PIL import Image, ImageFilter
from scipy import ndimage

from fastdigits._arrays import Array
from fastdigits.handwriting.canvas import find_canvas
from fastdigits.handwriting.morphology import blocks


def dark_on_light(image: Image.Image) -> Array:
    """Return the picture in grey, slightly smoothed, and inverted if its ink is light."""
    grey = np.asarray(image.convert("L"))
    channels = [np.asarray(channel) for channel in image.split()] if image.mode == "RGB" else []
    if channels and np.ptp(grey) < 64:  # such as red on green, which are about equally bright
        grey, channels = max(channels, key=np.ptp), []
    canvas = find_canvas(grey)
    light_ink = _has_light_ink(grey) if canvas is None else canvas.is_dark
    if channels:
        # Yellow ink is nearly as bright as paper, but not in its blue channel.
        grey = grey // 2 + reduce(np.maximum if light_ink else np.minimum, channels) // 2
    if canvas is not None and canvas.in_opposite_window:
        grey = canvas.without_window(grey)
    smooth = Image.fromarray(~grey if light_ink else grey).filter(ImageFilter.BoxBlur(0.6))
    return np.asarray(smooth)


def _has_light_ink(grey: Array) -> bool:
    """Tell whether the small things in the picture are lighter than their surroundings."""
    size = max(1, min(max(grey.shape) // 32, min(grey.shape) // 8))
    darkest, lightest = (blocks(f, grey, size).astype(float) for f in (np.minimum, np.maximum))
    means = np.asarray(Image.fromarray(grey).reduce(size))[: len(darkest), : darkest.shape[1]]
    # A fat, closely cropped digit may cover more than its paper does, but not the corners. Unlike
    # a sheet on a table, it is nowhere broad.
    corners = np.median(grey[[0, 0, -1, -1], [0, -1, 0, -1]])
    distance = np.abs(means - corners) / max(np.ptp(means), 1)
    cover = np.mean(distance > 0.5)
    fills_frame = min(means.shape) >= 24 and (distance[[0, -1]].max(axis=1) > 0.5).all()
    breadth = 16 if fills_frame else 11 if cover > 0.25 else 8  # in blocks
    is_broad = ndimage.minimum_filter(distance > 0.15, breadth, mode="constant").any()
    if cover > 0.15 and np.mean(distance < 0.15) > 0.25 and not is_broad:
        return bool(means.mean() > corners)
    around = ndimage.median_filter(means, 15, mode="constant", cval=corners)
    # Beside the edge of a shadow or of the sheet, neither side counts as standing out.
    dark = (ndimage.minimum_filter(around, 5) - darkest).clip(0) ** 3
    light = (lightest - ndimage.maximum_filter(around, 5)).clip(0) ** 3
    middle = np.outer(*(np.hanning(side + 2)[1:-1] for side in dark.shape))
    return bool(np.sum((light - dark) * middle) > 0)
