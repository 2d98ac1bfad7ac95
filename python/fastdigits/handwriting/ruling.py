"""Finds the lines of ruled and squared paper, and spares the strokes that cross them."""

import numpy as np

from fastdigits._arrays import Array
from fastdigits.handwriting.morphology import dilate, slide

STEP = 4  # a line may climb one pixel in so many, which allows for tilt, perspective and curl


def erase_ruling(contrast: Array, floor: float) -> Array:
    """Return the contrast without the ruling. Values up to `floor` are bare paper."""
    darkest = contrast.max()
    ruled = False
    for across in (True, False):
        mask = contrast > floor
        lines = _long_paths(mask)
        if lines.any():
            level, thickness, count = _measure(contrast, lines)
            length = lines.any(axis=0).sum()
            # Strokes of a large digit are long too, but they are few, dark, and end in the picture.
            faint = level < max(0.65 * darkest, 70) and length > 0.9 * lines.shape[1]
            rows = np.flatnonzero(mask.any(axis=1))
            ruled |= across and (count > 3.5 or length > 2.5 * (rows[-1] - rows[0]))
            if (ruled or faint) and length > 15 * thickness:
                crossing = _in_tall_runs(contrast > max(floor, level / 2), thickness + 2)
                contrast = contrast * (~lines | crossing | (contrast > 1.5 * level))
        contrast = contrast.T.copy()
    return contrast


def _long_paths(mask: Array) -> Array:
    """Mark the pixels on nearly level paths that cross two fifths of the picture."""
    cells = slide(np.minimum, dilate(mask, 1, 0), (1, STEP))[:, ::STEP].T.copy()
    if not cells.size:
        return np.zeros_like(mask)
    lengths = _path_lengths(cells) + _path_lengths(cells[::-1])[::-1]
    long = dilate(lengths > 0.4 * len(cells), 1, 0)
    long = np.pad(long, ((0, 1), (0, 0)), mode="edge").T.repeat(STEP, axis=1)
    return long[:, : mask.shape[1]] & mask


def _path_lengths(cells: Array) -> Array:
    """Return the length of the longest path that comes down the rows and ends in each cell."""
    lengths = np.zeros((len(cells) + 1, cells.shape[1] + 2), np.int32)
    for row, above, here in zip(cells, lengths, lengths[1:], strict=False):
        here[1:-1] = (np.maximum(np.maximum(above[:-2], above[2:]), above[1:-1]) + 1) * row
    return lengths[1:, 1:-1]


def _measure(contrast: Array, lines: Array) -> tuple[float, int, float]:
    """Return the lines' contrast, their thickness, and how many a typical column meets."""
    columns = slice(None, None, max(1, lines.shape[1] // 64))
    values = np.pad(contrast[:, columns] * lines[:, columns], ((1, 1), (0, 0))).T.ravel()
    starts = np.flatnonzero((values[1:] > 0) & (values[:-1] == 0))
    peaks = np.maximum.reduceat(values, starts)
    level = float(np.median(peaks))
    thickness = np.median(np.add.reduceat(values > level / 2, starts))
    return level, int(thickness), len(starts) / lines[:, columns].any(axis=0).sum()


def _in_tall_runs(mask: Array, height: int) -> Array:
    padded = np.pad(mask, ((height - 1, height - 1), (0, 0)))
    return slide(np.maximum, slide(np.minimum, padded, (height, 1)), (height, 1))
