"""Enlarges a training set with damaged copies of its images."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf
from numbers import Integral, Real

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from fastdigits._arrays import Array, as_matrix, as_samples, row_chunks
from fastdigits._images import find_layout, require_layout
from fastdigits._labels import label_array

KINDS = ("noise", "mask", "dropout", "shift")


def augment(
    X: ArrayLike,
    y: ArrayLike,
    kinds: str | Sequence[str] = KINDS,
    *,
    fraction: float = 1.0,
    noise: float = 5 / 255,
    mask: float = 12 / 28,
    dropout: float = 100 / 784,
    shift: int = 2,
    fill: float | None = None,
    image_shape: Sequence[int] | None = None,
    random_state: int | np.random.Generator | None = 0,
) -> tuple[Array, Array]:
    """Return the samples followed by damaged copies of them, one group for each kind.

    Parameters
    ----------
    X : array of shape (n, features), (n, height, width) or (n, height, width, channels)
    y : array of n labels
    kinds : any of "noise", "mask", "dropout" and "shift"
        Gaussian noise, a blank block, scattered blank pixels, and a move by whole pixels.
        "mask" and "shift" need to know the layout of an image.
    fraction : float
        Copies of each kind, as a fraction of n. Above 1, samples are used more than once.
    noise : float
        Standard deviation, as a fraction of the range of values in X. Noisy values are clipped
        to that range, and rounded if X holds integers.
    mask : float
        The block's height and width, as a fraction of the image's.
    dropout : float
        The fraction of pixels to blank.
    shift : int
        The longest move along each axis, in pixels. Every copy moves.
    fill : float, optional
        The value of a blank pixel. By default, the lowest in X.
    image_shape : (height, width) or (height, width, channels), optional
        For flat rows that are not square images.
    random_state : int, Generator or None

    Returns
    -------
    X, y : arrays with the dtypes and the sample shape of the inputs

    Examples
    --------
    >>> X, y = augment(np.ones((10, 8, 8)), np.arange(10), ("noise", "shift"), fraction=0.5)
    >>> X.shape
    (20, 8, 8)
    """
    kinds = (kinds,) if isinstance(kinds, str) else tuple(kinds)
    if unknown := [kind for kind in kinds if kind not in KINDS]:
        raise ValueError(f"Unknown kind of augmentation {unknown[0]!r}: choose from {KINDS}")
    for name, value, limit in [
        ("fraction", fraction, inf),
        ("noise", noise, inf),
        ("mask", mask, 1),
        ("dropout", dropout, 1),
    ]:
        if not (isinstance(value, Real) and np.isfinite(value) and 0 <= value <= limit):
            raise ValueError(f"{name} must be a finite number from 0 to {limit}, not {value!r}")
    if not (isinstance(shift, Integral) and shift >= 1):
        raise ValueError(f"shift must be a positive integer, not {shift!r}")

    rows, labels = as_matrix(X), label_array(y)
    n, features = rows.shape
    if labels.shape[:1] != (n,):
        raise ValueError(f"X has {n} samples, but y has the shape {labels.shape}")
    if n == 0:
        raise ValueError("X has no samples to copy")
    find = require_layout if {"mask", "shift"} & set(kinds) else find_layout
    layout = find(X, image_shape) or (1, features, 1)
    if "shift" in kinds and shift >= max(layout[:2]):
        raise ValueError(f"shift={shift} is too far for images of {layout[0]}x{layout[1]} pixels")
    low, high = rows.min(), rows.max()
    if not np.isfinite([low, high]).all():
        as_samples(rows)  # raises, naming the row

    rng = np.random.default_rng(random_state)
    blank = low if fill is None else _blank_pixel(fill, rows)
    damage = _Damage(rng, float(low), float(high), blank)
    amounts = {"noise": noise, "mask": mask, "dropout": dropout, "shift": shift}
    copies = round(fraction * n)
    images = np.empty((n + len(kinds) * copies, *layout), rows.dtype)
    images[:n] = rows.reshape(n, *layout)
    sources = [np.arange(n)]
    for group, kind in enumerate(kinds):
        sources.append(np.sort(np.resize(rng.permutation(n), copies)))
        damaged = images[n + group * copies :]
        for chunk in row_chunks(copies, features * 32):  # temporaries hold several floats a pixel
            damaged[chunk] = getattr(damage, kind)(images[sources[-1][chunk]], amounts[kind])
    return images.reshape(-1, *np.asarray(X).shape[1:]), labels[np.concatenate(sources)]


def _blank_pixel(fill: float, rows: Array) -> np.generic:
    with np.errstate(invalid="ignore", over="ignore"):
        blank = np.float64(fill).astype(rows.dtype)
    if not np.isfinite(blank) or (rows.dtype.kind != "f" and blank != fill):
        raise ValueError(f"fill={fill!r} is not a finite value that {rows.dtype} can hold")
    return blank


@dataclass
class _Damage:
    """One method for each kind. It may overwrite its (n, height, width, channels) images."""

    rng: np.random.Generator
    low: float
    high: float
    blank: np.generic

    def noise(self, images: Array, fraction: float) -> Array:
        noisy = self.rng.standard_normal(images.shape, np.float32).astype(
            np.promote_types(images.dtype, np.float32), copy=False
        )
        noisy *= fraction * (self.high - self.low)
        noisy += images
        noisy.clip(self.low, self.high, out=noisy)
        return noisy if images.dtype.kind == "f" else noisy.round(out=noisy)

    def mask(self, images: Array, fraction: float) -> Array:
        def span(size: int) -> Array:
            length = round(fraction * size)
            offsets = np.arange(size) - self.rng.integers(size - length + 1, size=(len(images), 1))
            return (offsets >= 0) & (offsets < length)

        images[span(images.shape[1])[:, :, None] & span(images.shape[2])[:, None]] = self.blank
        return images

    def dropout(self, images: Array, fraction: float) -> Array:
        n, height, width, _ = images.shape
        if count := round(fraction * height * width):
            pixels = self.rng.random((n, height * width)).argpartition(count - 1)[:, :count]
            images[np.arange(n)[:, None], pixels // width, pixels % width] = self.blank
        return images

    def shift(self, images: Array, longest: int) -> Array:
        n, height, width, _ = images.shape
        side = 2 * longest + 1
        moves = self.rng.integers(side * side - 1, size=n)
        moves += moves >= side * side // 2  # skips the centre, which is no move
        margins = [(0, 0), (longest, longest), (longest, longest), (0, 0)]
        padded = np.pad(images, margins, constant_values=float(self.blank))
        windows = sliding_window_view(np.moveaxis(padded, 3, 1), (height, width), axis=(2, 3))
        return np.moveaxis(windows[np.arange(n), :, moves // side, moves % side], 1, 3)
