"""From a picture to how much each pixel stands out from the paper around it."""

import os
from contextlib import suppress
from math import log, sqrt

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageFilter
from scipy import ndimage

from fastdigits._arrays import Array
from fastdigits.datasets.files import Source
from fastdigits.datasets.pictures import open_picture
from fastdigits.handwriting.morphology import blocks, close

Picture = Source | Image.Image | ArrayLike

# Pictures are shrunk by a whole factor to at most this many pixels. A ballpoint's stroke on a
# whole A4 page is then still about two pixels wide.
MOST_PIXELS = 3_200_000
# Tiny pictures are enlarged to this length, so that no later step has to deal in parts of a pixel.
SHORTEST = 96


def load(picture: Picture) -> tuple[Image.Image, tuple[int, int]]:
    """Return the upright picture at a working size, and the width and height that it had."""
    shrunk, size = _draft(picture) or (picture, None)
    image = Image.fromarray(open_picture(shrunk))
    if size is None:
        size = image.size
    elif (size[0] > size[1]) != (image.width > image.height):  # turned by its EXIF tag
        size = (size[1], size[0])
    if max(image.size) < SHORTEST:
        factor = -(-SHORTEST // max(image.size))
        return image.resize(
            (image.width * factor, image.height * factor), Image.Resampling.BILINEAR
        ), size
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
            image.draft(None, (-(-size[0] // factor) - 1 or 1, -(-size[1] // factor) - 1 or 1))
            image.load()
            return image, size
    return None


def dark_on_light(image: Image.Image) -> Array:
    """Return the picture in grey, slightly smoothed, and inverted if its ink is light."""
    grey = np.asarray(image.convert("L"))
    light_ink = _has_light_ink(grey)
    if image.mode == "RGB":
        # Yellow ink is nearly as bright as paper, but not in its blue channel.
        red, green, blue = map(np.asarray, image.split())
        extreme = np.maximum if light_ink else np.minimum
        grey = grey // 2 + extreme(extreme(red, green), blue) // 2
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
    is_broad = ndimage.minimum_filter(distance > 0.15, 11, mode="constant").any()
    if np.mean(distance > 0.5) > 0.25 and np.mean(distance < 0.15) > 0.25 and not is_broad:
        return bool(means.mean() > corners)
    around = ndimage.median_filter(means, 15, mode="constant", cval=corners)
    # Beside the edge of a shadow or of the sheet, neither side counts as standing out.
    dark = (ndimage.minimum_filter(around, 5) - darkest).clip(0) ** 3
    light = (lightest - ndimage.maximum_filter(around, 5)).clip(0) ** 3
    middle = np.outer(*(np.hanning(side + 2)[1:-1] for side in dark.shape))
    return bool(np.sum((light - dark) * middle) > 0)


def paper_window(grey: Array) -> int:
    """Choose a window that is wider than the strokes, and as far as may be narrower than shadows.

    Closing is tried at each size in turn. The strokes are at the size that uncovers the greatest
    length of dark things, where darkness counts for much more than length.
    """
    longest = max(grey.shape)
    scales = 2 ** np.arange(int(np.log2(longest / 15)) + 1)
    size = round(longest / 3 / scales[-1])  # from 5 to 10, in a picture that is halved each time
    # In logarithms, ink in a shadow is as deep as ink in the light.
    image = Image.fromarray(grey).point(lambda value: round(112 * log(1 + value / 30)))
    scores = []
    for scale in scales:
        grey, image = np.asarray(image), image.reduce(2)
        counts = Image.fromarray(close(grey, size, continues=True) - grey).histogram()
        noise = 3 * np.searchsorted(np.cumsum(counts), grey.size / 3)
        scores.append(scale * np.dot(counts, (np.arange(256.0) - noise).clip(0) ** 3))
    widest = scales[np.array(scores) >= 0.6 * max(scores)][-1]
    return max(2 * size * int(widest), longest // 40)


def contrast(grey: Array, window: int, *, continues: bool) -> tuple[Array, Array]:
    """Return the share of the paper's light that each pixel takes away, from 0 to 255.

    Shadows cancel out of it, and what may well be noise counts as nothing. The second result is
    true where noise is out of the question.
    """
    paper = close(grey, window, continues=continues)
    depth = paper - grey
    # These two quantiles of normal noise are one deviation apart. Ink may swell the higher one,
    # but closing follows the brightest grains, so noise also lifts the lower one by that much.
    shares = np.cumsum(Image.fromarray(depth).histogram()) / depth.size
    low, high = np.interp([0.1, 0.4], shares, np.arange(256) + 0.5).tolist()
    noise = min(high - low, low + 5)
    depth -= np.minimum(depth, min(255, round(low + noise)))
    # The floor keeps the texture of a dark table from being magnified.
    lit = paper.clip(max(paper.max() // 3, 48))
    share = depth * (depth > min(255, int(2.5 * noise))) * np.float32(255) / lit
    # Among millions of pixels a few pass five deviations, but on a blank page none pass eight.
    has_ink = np.count_nonzero(depth > min(255, int(8 * noise))) > 10
    # Coarse JPEG has no noise to measure, but steps of up to ten levels.
    return share.astype(np.uint8), depth > (max(10, int(5 * noise)) if has_ink else 255)
