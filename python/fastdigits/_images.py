"""Finds how a sample's features are laid out as an image."""

from collections.abc import Sequence
from math import isqrt, prod

import numpy as np
from numpy.typing import ArrayLike

Layout = tuple[int, int, int]  # height, width, channels

_MOST_CHANNELS = 4


def find_layout(samples: ArrayLike, image_shape: Sequence[int] | None = None) -> Layout | None:
    """Take the layout from `image_shape`, else the array's shape, else a square width.

    `samples` is the array as the user passed it, before flattening, and has been validated.
    """
    shape = np.asarray(samples).shape[1:]
    features = prod(shape)
    if image_shape is not None:
        sizes = np.asarray(image_shape)
        if sizes.shape not in {(2,), (3,)} or sizes.dtype.kind not in "iu" or sizes.min() < 1:
            raise ValueError(
                "image_shape must be (height, width) or (height, width, channels), "
                f"in positive integers, not {image_shape!r}"
            )
        given = tuple(sizes.tolist())
        if prod(given) != features or (len(shape) > 1 and given[:2] != shape[:2]):
            raise ValueError(f"image_shape is {given}, but each sample has the shape {shape}")
        shape = given
    elif len(shape) == 3 and shape[0] <= _MOST_CHANNELS < shape[2]:
        if shape[0] > 1:
            raise ValueError(
                f"Each sample has the shape {shape}, with its channels first: "
                "pass np.moveaxis(X, 1, -1)"
            )
        shape = shape[1:]
    if len(shape) > 1:
        return shape[0], shape[1], prod(shape[2:])
    side = isqrt(features)
    return (side, side, 1) if side * side == features else None


def require_layout(samples: ArrayLike, image_shape: Sequence[int] | None = None) -> Layout:
    """As `find_layout`, for methods that cannot work without one."""
    layout = find_layout(samples, image_shape)
    if layout is None:
        raise ValueError(
            f"Rows of {np.asarray(samples).shape[1]} features are not square images: "
            "pass an array of shape (n, height, width), or image_shape=(height, width)"
        )
    return layout
