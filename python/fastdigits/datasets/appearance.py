"""What a set of samples looks like as images: their layout, background and framing."""

from math import isqrt
from pathlib import Path
from typing import TypeVar

import numpy as np

from fastdigits._arrays import Array

Items = TypeVar("Items", Array, list[Path])

_SURVEYED = 64
_FEWEST_PIXELS = 64  # a shorter row is measurements, even if its length is a square
_MNIST_SIDE = 28


def survey(items: Items) -> Items:
    """Return a few evenly spaced items, which stand for all of them."""
    return items[:: -(-len(items) // _SURVEYED)]


def square_layout(width: int) -> tuple[int, ...] | None:
    """Return the shape of the square image, grey or colour, that has `width` values, if any."""
    if (side := isqrt(width)) ** 2 == width:
        return (side, side)
    if 3 * (side := isqrt(width // 3)) ** 2 == width:
        return (side, side, 3)
    return None


def layout_of(shape: tuple[int, ...]) -> tuple[int, ...] | None:
    """Return the shape of a sample as an image, or None if it is no image."""
    if len(shape) > 1:
        return shape
    return square_layout(shape[0]) if shape[0] >= _FEWEST_PIXELS else None


def background_of(samples: Array) -> str | None:
    """Return "dark" or "light" if nearly all the samples are marks on such a ground, else None."""
    if (images := _surveyed_images(samples)) is None:
        return None
    # Judge by the border. Paper is plain, but may be far from the lightest value.
    rows = images.reshape(len(images), -1)
    low, high = rows.min(axis=1).astype(np.float64), rows.max(axis=1).astype(np.float64)
    edges = [images[:, 0], images[:, -1], images[:, :, 0], images[:, :, -1]]
    border = np.concatenate(edges, axis=1, dtype=np.float64).reshape(len(images), -1)
    darker, middle, lighter = np.percentile(border, [25, 50, 75], axis=1)
    dark = middle - low < (high - low) / 4
    light = (lighter - darker < (high - low) / 3) & (high - middle < (high - low) / 2)
    return "dark" if dark.mean() >= 0.95 else "light" if light.mean() >= 0.95 else None


def corner_value(samples: Array) -> float | None:
    """Return the usual value of a corner, which is the background's if there is one."""
    if (images := _surveyed_images(samples)) is None:
        return None
    return float(np.median(images[:, [0, 0, -1, -1], [0, -1, 0, -1]].astype(np.float64)))


def is_framed(samples: Array) -> bool:
    """Tell whether the samples are light marks of one size, as in the usual sets of digits.

    MNIST's are centred in a blank margin. Those of smaller sets, such as USPS, fill the height.
    """
    images = _surveyed_images(samples)
    if images is None or (side := images.shape[1]) > _MNIST_SIDE or images[0].size != side**2:
        return False
    ink = images.reshape(-1, side, side).astype(np.float64) - float(images.min())
    if side < _MNIST_SIDE:
        is_tall = ink[:, 0].any(axis=1) & ink[:, -1].any(axis=1)
        return bool(is_tall.mean() > 0.9 and np.median(ink[:, :, [0, -1]]) == 0)
    mass = ink.sum(axis=(1, 2))
    offsets = np.arange(side) - side // 2
    centred = [np.abs(ink.sum(axis=axis) @ offsets) <= mass for axis in (1, 2)]
    in_margin = 1 - ink[:, 2:-2, 2:-2].sum() / (mass.sum() or 1)
    return bool(np.mean(centred) > 0.9 and in_margin < 0.03)


def _surveyed_images(samples: Array) -> Array | None:
    layout = layout_of(samples.shape[1:])
    return survey(samples).reshape(-1, *layout) if layout else None
