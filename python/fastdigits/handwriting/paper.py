"""Measures how much each pixel stands out from the paper around it."""

from math import log

import numpy as np
from PIL import Image

from fastdigits._arrays import Array
from fastdigits.handwriting.morphology import close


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
        logs, image = np.asarray(image), image.reduce(2)
        counts = Image.fromarray(close(logs, size, continues=True) - logs).histogram()
        noise = 3 * np.searchsorted(np.cumsum(counts), logs.size / 3)
        scores.append(scale * np.dot(counts, (np.arange(256.0) - noise).clip(0) ** 3))
    widest = scales[np.array(scores) >= 0.6 * max(scores)][-1]
    return max(2 * size * int(widest), longest // 40)


def contrast(grey: Array, window: int, *, continues: bool) -> tuple[Array, Array]:
    """Return the share of the paper's light that each pixel takes away, from 0 to 255.

    Shadows cancel out of it, and what may well be noise counts as nothing. The second result is
    true where noise is out of the question. `continues` is as for `close`.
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
