"""Joins marks into digits, and puts the digits in reading order."""

from itertools import pairwise

import numpy as np

from fastdigits._arrays import Array
from fastdigits.handwriting.marks import Mark, join

SHORTEST = 7  # pixels; nothing lower can be read


def typical_length(marks: list[Mark]) -> float:
    """Return the length of the mark that a typical pixel of ink belongs to."""
    lengths = np.array([max(mark.height, mark.width / 1.5) for mark in marks])
    order = np.argsort(lengths)
    # The square root keeps both a frame round the page and a host of specks from deciding.
    weights = np.cumsum([marks[i].area ** 0.5 * lengths[i] ** 0.5 for i in order])
    return float(lengths[order[np.searchsorted(weights, weights[-1] / 2)]])


def gap(a: Mark, b: Mark) -> float:
    """Return the distance between the nearest ink of two marks."""
    return float(np.abs(a.points[:, None] - b.points).min())


def near_pairs(marks: list[Mark], reach: float) -> list[tuple[float, int, int]]:
    """Return (gap, i, j) for the marks that come within `reach` of each other, nearest first."""
    boxes = np.array([mark.box for mark in marks])
    pairs = []
    for i, box in enumerate(boxes):
        apart = np.maximum(boxes[:i, :2] - box[2:], box[:2] - boxes[:i, 2:]).max(axis=1)
        pairs += [(gap(marks[i], marks[j]), i, int(j)) for j in np.flatnonzero(apart < reach)]
    return sorted(pair for pair in pairs if pair[0] < reach)


def find_digits(marks: list[Mark], shape: tuple[int, int]) -> list[Mark]:
    """Join the strokes that belong together, and drop what cannot be a digit."""
    if not marks:
        return []
    if is_one_broken_digit(marks):
        marks = [join(marks)]
    length = typical_length(marks)
    marks = [mark for mark in marks if max(mark.ink.shape) > length / 12]
    groups = list(marks)
    owner = np.arange(len(marks))
    for distance, i, j in near_pairs(marks, 0.4 * length):
        a, b = owner[i], owner[j]
        if a != b and _belong_together(groups[a], groups[b], distance, length):
            groups[a] = join([groups[a], groups[b]])
            owner[owner == b] = a
    digits = [groups[i] for i in np.unique(owner)]
    length = typical_length(digits)
    return [digit for digit in digits if _could_be_digit(digit, length, shape)]


def _belong_together(a: Mark, b: Mark, distance: float, length: float) -> bool:
    small, large = sorted((a, b), key=lambda mark: mark.height)
    height = max(a.box[3], b.box[3]) - min(a.top, b.top)
    width = max(a.box[2], b.box[2]) - min(a.left, b.left)
    overlap = (a.width + b.width - width) / min(a.width, b.width)
    if width > 1.6 * height:
        return False
    if small.height < 0.5 * max(large.height, length):  # a bar, a flag or a broken-off end
        is_stroke = max(small.ink.shape) > 2.5 * small.pen
        is_high = small.box[3] < large.top + 0.4 * large.height  # as a 5's bar is, and no minus
        reach = 0.3 if is_stroke and (overlap > 0.2 or is_high) else 0.12
        return distance < reach * height and height < 1.6 * max(large.height, length)
    return distance < 0.1 * height and overlap > 0.5 and height < 2.2 * length


def possible_joins(digits: list[Mark]) -> list[tuple[list[int], Mark, float]]:
    """List the groups that may be one digit after all, which only a classifier can settle.

    Each comes as its members, their ink, and the log odds that its shape gives for joining.
    """
    length = typical_length(digits)
    pairs = near_pairs(digits, 0.6 * length)
    nearest = np.full(len(digits), 0.6 * length)
    for distance, i, j in reversed(pairs):
        nearest[[i, j]] = distance
    # In close writing, only a gap that is narrower than the usual one means anything.
    usual = np.quantile(nearest, 0.7) if len(digits) > 4 else np.inf

    joins = []
    for distance, i, j in pairs:
        whole = join([digits[i], digits[j]])
        low, high = sorted((digits[i].height, digits[j].height))
        narrow = min(0.16 * whole.height, 0.6 * usual)
        odds = 3 * (1 - distance / narrow) + 5 * max(0, 0.8 - low / high)
        odds -= 8 * max(0, whole.width / whole.height - 0.85)
        if odds > -3 and (len(digits) == 2 or whole.height < 1.4 * length):
            joins.append(([i, j], whole, odds))
    return joins


def is_one_broken_digit(marks: list[Mark]) -> bool:
    """Tell whether the marks are the dashes that a dry pen or a dotted font makes of one digit."""
    if not 3 <= len(marks) <= 30:
        return False
    whole = join(marks)
    if whole.width > 1.2 * whole.height or any(m.area > 8 * whole.pen**2 for m in marks):
        return False
    owner = np.arange(len(marks))
    for _, i, j in near_pairs(marks, min(0.2 * whole.height, 2.5 * whole.pen)):
        owner[owner == owner[j]] = owner[i]
    return len(set(owner)) == 1


def _could_be_digit(mark: Mark, length: float, shape: tuple[int, int]) -> bool:
    return (
        mark.height >= max(SHORTEST, 0.4 * length, min(shape) / 100)
        and mark.height < 4 * length
        and mark.width < 12 * mark.height
        and max(mark.ink.shape) > 2.5 * mark.pen
        and mark.pen < 0.28 * max(shape)
    )


def page_tilt(digits: list[Mark]) -> float:
    """Return the slope of the lines of writing, in radians clockwise."""
    if len(digits) < 3:
        return 0.0
    centres, height = _centres(digits), np.median([digit.height for digit in digits])
    steps = (centres[:200, None] - centres).ravel()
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
