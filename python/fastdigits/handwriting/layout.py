"""Puts digits in reading order."""

from itertools import pairwise

import numpy as np

from fastdigits._arrays import Array
from fastdigits.handwriting.marks import Mark


def page_tilt(digits: list[Mark]) -> float:
    """Return the slope of the lines of writing, in radians clockwise."""
    if len(digits) < 3:
        return 0.0
    centres, height = _centres(digits), np.median([digit.height for digit in digits])
    steps = (centres[:: len(centres) // 32 + 1, None] - centres).ravel()
    angles = np.radians(np.arange(-30, 30.1, 0.5))
    # The best angle brings the most pairs of digits level with each other.
    level = [
        np.exp(-(((steps * np.exp(-1j * angle)).imag / (0.3 * height)) ** 2)).sum()
        for angle in angles
    ]
    return float(angles[np.argmax(np.array(level) * np.cos(angles))])


def arrange(digits: list[Mark], tilt: float) -> list[list[list[int]]]:
    """Return the digits' indices as lines from the top, each a list of numbers from the left."""
    centres = _centres(digits) * np.exp(-1j * tilt)
    heights = np.array([digit.height for digit in digits])
    lines: list[list[int]] = []
    levels: list[float] = []
    for i in np.argsort(centres.real).tolist():
        offsets = np.abs(np.array(levels) - centres[i].imag)
        nearest = int(offsets.argmin()) if lines else 0
        if lines and offsets[nearest] < 0.7 * max(heights[i], heights[lines[nearest][-1]]):
            lines[nearest].append(i)
            levels[nearest] += (centres[i].imag - levels[nearest]) / 2  # lines may drift
        else:
            lines.append([i])
            levels.append(centres[i].imag)
    lines.sort(key=lambda line: centres[line].imag.mean())
    return [_split_at_spaces(line, centres.real, float(np.median(heights[line]))) for line in lines]


def _split_at_spaces(line: list[int], positions: Array, height: float) -> list[list[int]]:
    """A space is a step much longer than the line's usual one; even spacing has none."""
    if len(line) < 3:
        return [line]
    steps = np.diff(positions[line])
    wide = steps > max(1.7 * np.quantile(steps, 0.4, method="lower"), 1.5 * height)
    return [line[a:b] for a, b in pairwise([0, *(np.flatnonzero(wide) + 1), len(line)])]


def _centres(digits: list[Mark]) -> Array:
    return np.array([complex(d.left + d.width / 2, d.top + d.height / 2) for d in digits])
