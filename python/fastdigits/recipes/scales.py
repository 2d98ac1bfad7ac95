"""Ranges of values, and the usual scales of pixels that they may be on."""

from math import inf, isclose

from fastdigits._arrays import Array

Range = tuple[float, float]

_PIXEL_SCALES = ((0, 1), (-1, 1), (0, 16), (0, 255), (0, 65535))
# Ranges whose widths differ by less than one factor agree; by more than the other, they clash.
_NEAR, FAR = 4, 8


def span(values: Range) -> float:
    """Return the distance from black to white, or 1 if the values fill no scale of pixels."""
    scale = _scale_of(values)
    return width(scale) if scale and _ratio(scale, values) < _NEAR else 1


def disparity(first: Range, second: Range) -> float:
    """Return how many times wider one range is, or 1 if both seem standardised in one way."""
    # Standardising each pixel gives rare ones huge values, but the lowest stays where it was.
    same_floor = first[0] < 0 and isclose(first[0], second[0], rel_tol=0.1)
    return 1 if same_floor else _ratio(first, second)


def conversion(values: Range, wanted: Range) -> tuple[Range, Range] | None:
    """Return the usual scales of both, if going from one to the other brings them together."""
    theirs, ours = _scale_of(values), _scale_of(wanted)
    if not theirs or not ours or theirs == ours:
        return None
    gain = width(ours) / width(theirs)
    after = _ratio((values[0] * gain, values[1] * gain), wanted)
    return (theirs, ours) if after < min(disparity(values, wanted), _NEAR) else None


def range_of(X: Array) -> Range:
    return float(X.min()), float(X.max())


def _scale_of(values: Range) -> Range | None:
    """Return the narrowest of the usual scales of pixels that holds the values, if any does."""
    for black, white in _PIXEL_SCALES:
        slack = (white - black) / 8  # for noise and resampling
        if black - min(slack, width(values) / 8) <= values[0] and values[1] <= white + slack:
            # Values around zero that never come near -1 are scores of some kind.
            return (black, white) if black == 0 or values[0] <= black + slack else None
    return None


def width(values: Range) -> float:
    return values[1] - values[0]


def _ratio(first: Range, second: Range) -> float:
    narrow, wide = sorted([width(first), width(second)])
    return wide / narrow if narrow else inf


def in_words(values: Range) -> str:
    return "from {:.4g} to {:.5g}".format(*values)
