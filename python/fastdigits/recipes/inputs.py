"""Brings new samples to the form of the training set: its size, background, scale and columns.

A model trained on pixels of 0 to 255 still answers when given 0 to 1, but wrongly. So a command's
model remembers the form of its training set, in the attribute ``trained_on_``.
"""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from fastdigits._arrays import Array
from fastdigits.datasets.appearance import background_of, corner_value, is_framed, layout_of
from fastdigits.datasets.records import Columns
from fastdigits.recipes import scales
from fastdigits.recipes.scales import Range, in_words, range_of, width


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
        return cls(
            X.shape[1:], range_of(X), background_of(X), is_framed(X), corner_value(X), columns
        )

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
        return scales.span(self.values) if self.layout and self.values else 1

    def rescale(self, X: Array) -> tuple[Array, str | None]:
        """Return X on this form's scale and background, and perhaps a note for the user.

        Images on a scale that is far off, and cannot be converted, raise ValueError.
        """
        if self.shape is None:
            return X, None
        values = range_of(X)
        if self.values is None:
            return X, f"values run {in_words(values)}; the model does not record what it expects"
        if width(values) == 0 or width(self.values) == 0:
            return X, None
        mismatch = f"values run {in_words(values)}, but in training {in_words(self.values)}"
        if not self.layout:
            return X, mismatch if scales.disparity(values, self.values) >= scales.FAR else None
        notes = []
        if conversion := scales.conversion(values, self.values):
            theirs, ours = conversion
            X = (X.astype(np.float64) - theirs[0]) * (width(ours) / width(theirs)) + ours[0]
            # Rounding restores bytes exactly, and they take the faster paths.
            X = X.round() if ours[1] >= 255 else X
            values = range_of(X)
            notes.append(f"pixels run {in_words(theirs)}: rescaled to run {in_words(ours)}")
        if self.background and (ground := background_of(X)) not in (self.background, None):
            low, high = self.values  # the old background lands on the training set's
            X = (low + values[1] if ground == "light" else high + values[0]) - X
            notes.append(f"the background is {ground}: inverted to be {self.background}")
        has_wrapped = X.dtype == np.int8 and values[0] < 0 <= self.values[0]
        if (
            scales.disparity(values, self.values) >= scales.FAR
            or has_wrapped
            or self._is_shifted(X, values)
        ):
            raise ValueError(f"{mismatch}: put them on one scale, or pass --keep-scale")
        return X, ", and ".join(notes) + ", as in training" if notes else None

    def _is_shifted(self, X: Array, values: Range) -> bool:
        """Tell from the background whether another mean was subtracted than in training."""
        corner = corner_value(X)
        if not self.background or not self.values or self.corner is None or corner is None:
            return False
        low, high = sorted([corner, self.corner])
        slack = min(width(values), width(self.values)) / 8
        # Paper and blackboards come in many shades, but none of them is negative.
        return low < 0 and high - low > (-low / 10 if high < -slack else slack)
