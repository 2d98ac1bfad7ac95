"""Brings new samples to the form of the training set: its size, background and scale of values.

A model trained on pixels of 0 to 255 still answers when given 0 to 1, but wrongly. So a command's
model remembers the form of its training set, in the attribute ``trained_on_``.
"""

from dataclasses import asdict, dataclass
from math import inf
from typing import Any

import numpy as np

from fastdigits._arrays import Array
from fastdigits.datasets import background_of
from fastdigits.datasets.records import square_layout

Range = tuple[float, float]

_PIXEL_SCALES = ((0, 1), (-1, 1), (0, 16), (0, 255), (0, 65535))
_FEWEST_PIXELS = 64  # a shorter row is measurements, even if its length is a square
# Ranges whose widths differ by less than one factor agree; by more than the other, they clash.
_NEAR, _FAR = 4, 8
_MNIST_SIDE = 28


@dataclass(frozen=True)
class Form:
    """What a set of samples looks like. None stands for what is not known."""

    shape: tuple[int, ...] | None = None  # of one sample; photographs have none
    values: Range | None = None
    background: str | None = None
    framed: bool = False  # centred in a blank margin, as MNIST's digits are

    @classmethod
    def of(cls, X: Array) -> "Form":
        if X.dtype.kind == "U":  # the paths of photographs
            return cls()
        return cls(X.shape[1:], _range(X), background_of(X), _is_framed(X))

    @classmethod
    def recorded_in(cls, model: Any) -> "Form":
        """Return what `record` left, or for a model fitted in Python, what else is known."""
        if hasattr(model, "trained_on_"):
            try:
                return cls(**model.trained_on_)
            except TypeError as error:
                raise ValueError(f"The model's trained_on_ is damaged: {error}") from None
        if hasattr(model, "references_"):
            return cls.of(model.references_)
        return cls((model.n_features_in_,) if hasattr(model, "n_features_in_") else None)

    def record(self, model: Any) -> None:
        model.trained_on_ = asdict(self)

    @property
    def layout(self) -> tuple[int, ...] | None:
        """The shape of a sample as an image, or None if it is no image."""
        if self.shape is None or len(self.shape) > 1:
            return self.shape
        return square_layout(self.shape[0]) if self.shape[0] >= _FEWEST_PIXELS else None

    @property
    def pixel_span(self) -> float:
        """The distance from black to white, or 1 if the values do not fill a scale of pixels."""
        if self.layout and self.values and (scale := _scale_of(self.values)):
            return _width(scale) if _ratio(scale, self.values) < _NEAR else 1
        return 1

    def rescale(self, X: Array) -> tuple[Array, str | None]:
        """Return X on this form's scale, and a note for the user if there is anything to say.

        Images on a scale that is far off, and cannot be converted, raise ValueError.
        """
        if self.shape is None:
            return X, None
        values = _range(X)
        if self.values is None:
            return X, f"values run {_words(values)}; the model does not record what it expects"
        if _width(values) == 0 or _width(self.values) == 0:
            return X, None
        off_by = _ratio(values, self.values)
        ours, theirs = _scale_of(self.values), _scale_of(values)
        if self.layout and ours and theirs and ours != theirs:
            gain = _width(ours) / _width(theirs)
            if _ratio((values[0] * gain, values[1] * gain), self.values) < min(off_by, _NEAR):
                converted = (X.astype(np.float64) - theirs[0]) * gain + ours[0]
                note = (
                    f"pixels run {_words(theirs)}: rescaled to run {_words(ours)}, as in training"
                )
                # Rounding restores bytes exactly, and they take the faster paths.
                return converted.round() if ours[1] >= 255 else converted, note
        if off_by < _FAR:
            return X, None
        mismatch = f"values run {_words(values)}, but in training {_words(self.values)}"
        if self.layout:
            raise ValueError(f"{mismatch}: put them on one scale, or pass --keep-scale")
        return X, mismatch


def _range(X: Array) -> Range:
    return float(X.min()), float(X.max())


def _scale_of(values: Range) -> Range | None:
    """Return the narrowest of the usual scales of pixels that holds the values, if any does."""
    for black, white in _PIXEL_SCALES:
        slack = (white - black) / 8  # for noise and resampling
        if black - slack <= values[0] and values[1] <= white + slack:
            # Values around zero that never come near -1 are scores of some kind.
            return (black, white) if black == 0 or values[0] <= black + slack else None
    return None


def _width(values: Range) -> float:
    return values[1] - values[0]


def _ratio(first: Range, second: Range) -> float:
    narrow, wide = sorted([_width(first), _width(second)])
    return wide / narrow if narrow else inf


def _words(values: Range) -> str:
    return "from {:.4g} to {:.5g}".format(*values)


def _is_framed(X: Array) -> bool:
    if X[0].size != _MNIST_SIDE**2:
        return False
    ink = X[:: -(-len(X) // 64)].reshape(-1, _MNIST_SIDE, _MNIST_SIDE).astype(np.float64)
    ink -= ink.min()
    mass = ink.sum(axis=(1, 2))
    offsets = np.arange(_MNIST_SIDE) - _MNIST_SIDE // 2
    centred = [np.abs(ink.sum(axis=axis) @ offsets) <= mass for axis in (1, 2)]
    in_margin = 1 - ink[:, 2:-2, 2:-2].sum() / (mass.sum() or 1)
    return bool(np.mean(centred) > 0.9 and in_margin < 0.03)
