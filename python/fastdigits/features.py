"""Transformers that use the layout of an image."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    OneToOneFeatureMixin,
    TransformerMixin,
)
from sklearn.utils.validation import check_is_fitted

from fastdigits import _core
from fastdigits._arrays import Array, require_finite, sample_chunks
from fastdigits._estimator import checked_matrix, unchanged_on_failure
from fastdigits._images import Layout, require_layout


class ImageEstimator(BaseEstimator):
    """The input checks of an estimator that needs the layout of an image."""

    image_shape: tuple[int, ...] | None
    image_shape_: Layout

    def _record_layout(self, X: ArrayLike) -> Array:
        rows = checked_matrix(self, X, fitting=True)
        self.image_shape_ = require_layout(X, self.image_shape)
        require_finite(rows)
        return rows

    def _checked_rows(self, X: ArrayLike) -> Array:
        rows = checked_matrix(self, X, fitting=False)
        shape = np.shape(X)[1:]
        size = tuple(self.image_shape_[:2])
        if len(shape) > 1 and shape[:2] != size and require_layout(X)[:2] != size:
            raise ValueError(f"X has images of shape {shape}, but those in fit had {size}")
        return rows

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags


class _ImageTransformer(TransformerMixin, ImageEstimator):
    """Learns nothing but the layout, so an image's result never depends on the other images."""

    _fitted_shapes: ClassVar[dict[str, tuple[str | int, ...]]] = {}

    def fit(self, X: ArrayLike, y: object = None) -> Any:
        """Record the height, width and channels of the images. `y` is ignored."""
        with unchanged_on_failure(self):
            self._record_layout(X)
        return self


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
        for chunk, images in sample_chunks(rows):
            _core.deskew(images.astype(dtype, copy=False), *self.image_shape_[:2], upright[chunk])
        return upright.reshape(np.shape(X))


class GradientFeatures(ClassNamePrefixFeaturesOutMixin, _ImageTransformer):
    """Describe each image by how strongly its edges face 12 directions, in each of 7x7 cells.

    Images of any size give 588 float32 features, which form a vector of length one (or zero, for
    a blank image). They do not depend on the scale, polarity or colour of the ink.

    Parameters
    ----------
    align : bool, default False
        Fit the cells to the ink's position, slant and size, instead of to the whole image. That
        suits clean handwriting, but not shapes that are partly hidden.
    image_shape : tuple of int, optional
        (height, width) or (height, width, channels), for flat rows that are not square images.

    Attributes
    ----------
    image_shape_ : tuple of int
        Height, width and channels.

    Examples
    --------
    >>> GradientFeatures().fit_transform(np.eye(16)[None]).shape
    (1, 588)
    """

    def __init__(self, *, align: bool = False, image_shape: tuple[int, ...] | None = None) -> None:
        self.align = align
        self.image_shape = image_shape

    def transform(self, X: ArrayLike) -> Array:
        """Return the features, ordered by row of cells, column of cells and direction."""
        if not isinstance(self.align, bool | np.bool_):
            raise ValueError(f"align must be True or False, not {self.align!r}")
        return describe(self._checked_rows(X), self.image_shape_, align=self.align)

    @property
    def _n_features_out(self) -> int:
        check_is_fitted(self)
        return _core.GRADIENT_FEATURES


def describe(
    rows: Array,
    layout: Layout,
    *,
    align: bool,
    angles: ArrayLike = (0,),
    projection: Array | None = None,
    out: Array | None = None,
) -> Array:
    """Return the gradient features of flat images, or ``projection @ (features, 1)``.

    Images take the `angles` in turn, and are described as if rotated by that many radians.
    """
    width = _core.GRADIENT_FEATURES if projection is None else len(projection)
    features = np.empty((len(rows), width), np.float32) if out is None else out
    turns = np.asarray(angles, np.float64)
    for chunk, images in sample_chunks(rows):
        _core.gradient_features(images, *layout[:2], align, turns, projection, features[chunk])
    return features
