"""Brings new samples to the form of the training set: its size, background, scale and columns.

A model trained on pixels of 0 to 255 still answers when given 0 to 1, but wrongly. So a command's
model remembers the form of its training set, in the attribute ``trained_on_``.
"""

from dataclasses import asdict, dataclass
from math import inf, isclose
from typing import Any

import numpy as np

from fastdigits._arrays import Array
from fastdigits.datasets.appearance import background_of, corner_value, is_framed, layout_of
from fastdigits.datasets.records import Columns

Range = tuple[float, float]

_PIXEL_SCALES = ((0, 1), (-1, 1), (0, 16), (0, 255), (0, 65535))
# Ranges whose widths differ by less than one factor agree; by more than the other, they clash.
_NEAR, _FAR = 4, 8


@dataclass(frozen=True)
class Form:
    """What a set of samples looks like. None stands for what is not known."""

    shape: tuple[int, ...] | None = None  # of one sample; photographs have none
    values: Range | None = None
    background: str | None = None
    framed: bool = False  # marks of one size and place, as MNIST's digits are
    corner: float | None = None  # the usual value there
    columns: Columns = None

    @classmethod
    def of(cls, X: Array, columns: Columns = None) -> "Form":
        if X.dtype.kind == "U":  # the paths of photographs
            return cls()
        return cls(X.shape[1:], _range(X), background_of(X), is_framed(X), corner_value(X), columns)

    @classmethod
    def recorded_in(cls, model: Any) -> "Form":
        """Return what `record` left, or for a model fitted in Python, what else is known."""
        if hasattr(model, "trained_on_"):
            try:
                return cls(**model.trained_on_)
            except TypeError as error:
                raise ValueError(f"The model's trained_on_ is damaged: {error}") from None
        columns = tuple(getattr(model, "feature_names_in_", ())) or None
        if hasattr(model, "references_"):
            return cls.of(model.references_, columns)
        shape = (model.n_features_in_,) if hasattr(model, "n_features_in_") else None
        return cls(shape, columns=columns)

    def record(self, model: Any) -> None:
        model.trained_on_ = asdict(self)

    @property
    def layout(self) -> tuple[int, ...] | None:
        """The shape of a sample as an image, or None if it is no image."""
        return layout_of(self.shape) if self.shape else None

    @property
    def pixel_span(self) -> float:
        """The distance from black to white, or 1 if the values do not fill a scale of pixels."""
        if self.layout and self.values and (scale := _scale_of(self.values)):
            return _width(scale) if _ratio(scale, self.values) < _NEAR else 1
        return 1

    def rescale(self, X: Array) -> tuple[Array, str | None]:
        """Return X on this form's scale and background, and perhaps a note for the user.

        Images on a scale that is far off, and cannot be converted, raise ValueError.
        """
        if self.shape is None:
            return X, None
        values = _range(X)
        if self.values is None:
            return X, f"values run {_words(values)}; the model does not record what it expects"
        if _width(values) == 0 or _width(self.values) == 0:
            return X, None
        mismatch = f"values run {_words(values)}, but in training {_words(self.values)}"
        if not self.layout:
            return X, mismatch if _disparity(values, self.values) >= _FAR else None
        notes = []
        if scales := _scales_to_convert(values, self.values):
            theirs, ours = scales
            X = (X.astype(np.float64) - theirs[0]) * (_width(ours) / _width(theirs)) + ours[0]
            # Rounding restores bytes exactly, and they take the faster paths.
            X = X.round() if ours[1] >= 255 else X
            values = _range(X)
            notes.append(f"pixels run {_words(theirs)}: rescaled to run {_words(ours)}")
        if self.background and (ground := background_of(X)) not in (self.background, None):
            low, high = self.values  # the old background lands on the training set's
            X = (low + values[1] if ground == "light" else high + values[0]) - X
            notes.append(f"the background is {ground}: inverted to be {self.background}")
        has_wrapped = X.dtype == np.int8 and values[0] < 0 <= self.values[0]
        if _disparity(values, self.values) >= _FAR or has_wrapped or self._is_shifted(X, values):
            raise ValueError(f"{mismatch}: put them on one scale, or pass --keep-scale")
        return X, ", and ".join(notes) + ", as in training" if notes else None

    def _is_shifted(self, X: Array, values: Range) -> bool:
        """Tell from the background whether another mean was subtracted than in training."""
        corner = corner_value(X)
        if not self.background or not self.values or self.corner is None or corner is None:
            return False
        low, high = sorted([corner, self.corner])
        slack = min(_width(values), _width(self.values)) / 8
        # Paper and blackboards come in many shades, but none of them is negative.
        return low < 0 and high - low > (-low / 10 if high < -slack else slack)


def _disparity(first: Range, second: Range) -> float:
    """Return how many times wider one range is, or 1 if both seem standardised in one way."""
    # Standardising each pixel gives rare ones huge values, but the lowest stays where it was.
    same_floor = first[0] < 0 and isclose(first[0], second[0], rel_tol=0.1)
    return 1 if same_floor else _ratio(first, second)


def _scales_to_convert(values: Range, wanted: Range) -> tuple[Range, Range] | None:
    """Return the usual scales of both, if going from one to the other brings them together."""
    theirs, ours = _scale_of(values), _scale_of(wanted)
    if not theirs or not ours or theirs == ours:
        return None
    gain = _width(ours) / _width(theirs)
    after = _ratio((values[0] * gain, values[1] * gain), wanted)
    return (theirs, ours) if after < min(_disparity(values, wanted), _NEAR) else None


def _range(X: Array) -> Range:
    return float(X.min()), float(X.max())


def _scale_of(values: Range) -> Range | None:
    """Return the narrowest of the usual scales of pixels that holds the values, if any does."""
    for black, white in _PIXEL_SCALES:
        slack = (white - black) / 8  # for noise and resampling
        if black - min(slack, _width(values) / 8) <= values[0] and values[1] <= white + slack:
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
