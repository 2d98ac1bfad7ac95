"""Transformers that use the layout of an image."""

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin, clone

from fastdigits import _core
from fastdigits._arrays import Array, as_samples, row_chunks
from fastdigits._estimator import checked_matrix
from fastdigits._images import require_layout


class _ImageTransformer(TransformerMixin, BaseEstimator):
    """Learns nothing but the layout, so an image's result never depends on the other images."""

    _fitted_shapes: ClassVar[dict[str, tuple[str | int, ...]]] = {}

    image_shape: tuple[int, ...] | None

    def fit(self, X: ArrayLike, y: object = None) -> Any:
        """Record the height, width and channels of the images. `y` is ignored."""
        checked_matrix(clone(self), X, fitting=True)
        layout = require_layout(X, self.image_shape)
        checked_matrix(self, X, fitting=True)
        self.image_shape_ = layout
        return self

    def _checked_rows(self, X: ArrayLike) -> Array:
        rows = checked_matrix(self, X, fitting=False)
        shape = np.shape(X)[1:]
        if len(shape) > 1 and shape[:2] != tuple(self.image_shape_[:2]):
            raise ValueError(
                f"X has images of shape {shape}, but those in fit had {self.image_shape_[:2]}"
            )
        return rows

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags


class Deskew(OneToOneFeatureMixin, _ImageTransformer):
    """Centre each image by mass, and shear it so that its ink stands upright.

    Ink may be light on dark or dark on light, on any scale. The result has the shape of the
    input. uint8 and float32 keep their type, and anything else becomes float64.

    Parameters
    ----------
    image_shape : tuple of int, optional
        (height, width) or (height, width, channels), for flat rows that are not square images.

    Attributes
    ----------
    image_shape_ : tuple of int
        Height, width and channels.

    Examples
    --------
    >>> Deskew().fit_transform(np.eye(3, dtype=np.uint8)[None])[0].tolist()
    [[0, 1, 0], [0, 1, 0], [0, 1, 0]]
    """

    def __init__(self, *, image_shape: tuple[int, ...] | None = None) -> None:
        self.image_shape = image_shape

    def transform(self, X: ArrayLike) -> Array:
        """Return the upright images."""
        rows = self._checked_rows(X)
        # The type alone decides whether results are rounded, never the other values in a batch.
        dtype = rows.dtype.type if rows.dtype.type in (np.uint8, np.float32) else np.float64
        upright = np.empty(rows.shape, dtype)
        for chunk, images in _chunks(rows):
            _core.deskew(images.astype(dtype, copy=False), *self.image_shape_[:2], upright[chunk])
        return upright.reshape(np.shape(X))


def _chunks(rows: Array) -> Iterator[tuple[slice, Array]]:
    for chunk in row_chunks(*rows.shape):
        yield chunk, as_samples(rows[chunk], first_row=chunk.start)
