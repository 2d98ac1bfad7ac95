"""Running minima and maxima, and two measures of a mask of ink.

Windows grow by doubling, so one of n pixels costs log2(n) passes of one vectorised NumPy call.
On bytes that is many times faster than SciPy's filters.
"""

import numpy as np

from fastdigits._arrays import Array


def slide(extreme: np.ufunc, image: Array, window: tuple[int, int]) -> Array:
    """Apply `np.minimum` or `np.maximum` over every window that lies wholly inside the image."""
    for size in window:
        covered = 1
        while covered < size:
            step = min(covered, size - covered)
            image = extreme(image[:-step], image[step:])
            covered += step
        image = image.T
    return image


def dilate(image: Array, rows: int, columns: int) -> Array:
    """Return the largest value within so many rows and columns of each pixel."""
    padded = np.pad(image, ((rows, rows), (columns, columns)))
    return slide(np.maximum, padded, (2 * rows + 1, 2 * columns + 1))


def close(image: Array, size: int, *, continues: bool) -> Array:
    """Paint over whatever is dark and narrower than `size`, and leave wider shapes as they are.

    `continues` says whether what touches the border goes on beyond it, as a shadow or a table
    does, or ends there, as a closely cropped stroke does.
    """
    rows, columns = (min(size, side) for side in image.shape)
    margins = ((rows - 1, rows - 1), (columns - 1, columns - 1))
    if continues:
        padded = np.pad(image, margins, mode="edge")
        return slide(np.minimum, slide(np.maximum, padded, (rows, columns)), (rows, columns))
    padded = np.pad(slide(np.maximum, image, (rows, columns)), margins, constant_values=255)
    return slide(np.minimum, padded, (rows, columns))


def blocks(extreme: np.ufunc, image: Array, size: int) -> Array:
    """Shrink the image `size` times, keeping the minimum or maximum of each block."""
    for _ in image.shape:
        whole = len(image) // size * size
        image = extreme.reduce(image[:whole].reshape(-1, size, image.shape[1]), axis=1).T.copy()
    return image


def stroke_width(mask: Array) -> float:
    """Estimate the width of the strokes from their area and the length of their outline."""
    area = np.count_nonzero(mask)
    joints = np.count_nonzero(mask[1:] & mask[:-1]) + np.count_nonzero(mask[:, 1:] & mask[:, :-1])
    staircase = 4 * area - 2 * joints
    # A staircase is on average 4 / pi times as long as the curve that it follows.
    return float(2 * area / max(staircase * np.pi / 4, 1))


def keeps_inside(ink: Array) -> bool:
    """Tell whether there is some ink, and little of it close to the border."""
    rows, columns = (side // 8 + 1 for side in ink.shape)
    inside = np.count_nonzero(ink[rows:-rows, columns:-columns])
    return bool(inside > max(0.9 * np.count_nonzero(ink), len(ink) / 4))
