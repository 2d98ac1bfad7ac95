"""Decides which marks make up a digit, and which are no digit at all."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from fastdigits.handwriting.marks import Mark, join

LOWEST = 8  # pixels; nothing lower can be read


class Join(NamedTuple):
    """Two digits that may really be one."""

    parts: list[int]
    whole: Mark
    odds: float  # the log odds for joining them, going by shape alone


def find_digits(marks: list[Mark], picture_size: tuple[int, int]) -> list[Mark]:
    """Join the strokes that plainly belong together, and drop frames, specks and punctuation."""
    marks = _without_frames(marks)
    if not marks:
        return []
    if _are_dashes_of_one_digit(marks):
        marks = [join(marks)]
    length = _typical_length(marks)
    # Where most of the ink is specks, two that touch would pass for a tiny digit.
    lowest = max(LOWEST if length >= LOWEST else 1.5 * LOWEST, min(picture_size) / 100)
    marks = [mark for mark in marks if mark.length > length / 12]
    groups, owner = list(marks), np.arange(len(marks))
    for gap, i, j in _near_pairs(marks, 0.4 * length):
        a, b = owner[i], owner[j]
        if a != b and _belong_together(groups[a], groups[b], gap, length):
            groups[a] = join([groups[a], groups[b]])
            owner[owner == b] = a
    digits = [groups[i] for i in np.unique(owner)]
    length = _typical_length(digits)
    return [
        digit
        for digit in digits
        if max(lowest, 0.4 * length) <= digit.height < 4 * length
        and not (digit.is_straight and digit.width > 1.5 * digit.height)
        and digit.pen < min(0.4 * digit.length, 0.25 * max(picture_size))  # else a blot, or a sheet
    ]


def possible_joins(digits: list[Mark]) -> list[Join]:
    """List the close pairs that only a classifier can tell from two digits: a 4, or 6 and 1?"""
    length = _typical_length(digits)
    pairs = _near_pairs(digits, 0.5 * length)
    # In close writing, only a gap that is narrower than the usual one means anything. Writing is
    # close if most digits have a near neighbour on both sides.
    gaps: list[list[float]] = [[] for _ in digits]
    for gap, i, j in pairs:
        gaps[i].append(gap)
        gaps[j].append(gap)
    usual = np.median([near[1] if len(near) > 1 else length for near in gaps])

    joins = []
    for gap, i, j in pairs:
        whole = join([digits[i], digits[j]])
        low, high = sorted((digits[i].height, digits[j].height))
        odds = 3 * (1 - gap / min(0.16 * whole.height, 0.6 * usual))
        odds += 5 * max(0, 0.8 - low / high) - 8 * max(0, whole.width / whole.height - 0.85)
        if odds > -3 and (len(digits) == 2 or whole.height < 1.4 * length):
            joins.append(Join([i, j], whole, odds))
    return joins


def _typical_length(marks: list[Mark]) -> float:
    """Return about how tall the digits are, even if some marks are only strokes or specks."""
    lengths = np.array([max(mark.height, min(mark.width / 1.5, 3 * mark.height)) for mark in marks])
    order = np.argsort(lengths)
    # With these weights, neither one large mark nor a host of specks decides the median.
    weights = np.cumsum([(marks[i].area * lengths[i]) ** 0.5 for i in order])
    return float(lengths[order[np.searchsorted(weights, weights[-1] / 2)]])


def _near_pairs(marks: list[Mark], reach: float) -> list[tuple[float, int, int]]:
    """Return (gap, i, j) for the marks whose ink comes within `reach`, the closest first."""
    boxes = np.array([mark.box for mark in marks])
    pairs = []
    for i, box in enumerate(boxes):
        apart = np.maximum(boxes[:i, :2] - box[2:], box[:2] - boxes[:i, 2:]).max(axis=1)
        for j in np.flatnonzero(apart < reach).tolist():
            pairs.append((float(np.abs(marks[i].points[:, None] - marks[j].points).min()), i, j))
    return sorted(pair for pair in pairs if pair[0] < reach)


def _without_frames(marks: list[Mark]) -> list[Mark]:
    """Drop the boxes, circles and edges of a canvas that go right round other writing."""
    strokes = [mark for mark in marks if mark.height > max(LOWEST, 4 * mark.pen)]
    boxes = np.array([mark.box for mark in strokes])
    frames = set()
    for mark, box in zip(strokes, boxes, strict=True):
        inner = boxes[(boxes[:, :2] > box[:2]).all(axis=1) & (boxes[:, 2:] < box[2:]).all(axis=1)]
        if len(inner) and mark.height > 12 * mark.pen:
            regions, _ = ndimage.label(np.pad(mark.ink == 0, 1, constant_values=True))
            x, y = ((inner[:, :2] + inner[:, 2:]) // 2 - box[:2] + 1).T
            if (regions[y, x] > 1).any():  # region 1 is the outside
                frames.add(mark)
    return [mark for mark in marks if mark not in frames and not _is_ruled_box(mark)]


def _is_ruled_box(mark: Mark) -> bool:
    """An empty box, or the corner of one, is thin and keeps to the edges of its own bounds."""
    if mark.height < 25 * mark.pen or mark.width < 0.8 * mark.height:  # a square 7 is narrower
        return False
    rows, columns = mark.sample
    depths = [rows - mark.top, mark.bottom - rows, columns - mark.left, mark.right - columns]
    return bool(np.mean(np.min(depths, axis=0) <= 1.5 * mark.pen + 1) > 0.97)


def _are_dashes_of_one_digit(marks: list[Mark]) -> bool:
    """A dry pen, or a tiny picture of a thin one, leaves only a chain of short dashes."""
    if not 3 <= len(marks) <= 30:
        return False
    whole = join(marks)
    if whole.width > 1.2 * whole.height or np.median([m.area for m in marks]) > 6 * whole.pen**2:
        return False
    owner = np.arange(len(marks))
    for _, i, j in _near_pairs(marks, min(0.2 * whole.height, 3 * whole.pen)):
        owner[owner == owner[j]] = owner[i]
    return len(set(owner)) == 1


def _belong_together(a: Mark, b: Mark, gap: float, length: float) -> bool:
    small, large = sorted((a, b), key=lambda mark: mark.height)
    height = max(a.bottom, b.bottom) - min(a.top, b.top)
    width = max(a.right, b.right) - min(a.left, b.left)
    overlap = (a.width + b.width - width) / min(a.width, b.width)
    if width > 1.6 * max(height, length):
        return False
    if small.height < 0.5 * max(large.height, length):  # a bar, a flag or a broken-off end
        is_stroke = small.length > 2.5 * small.pen
        is_high = small.bottom < large.top + 0.4 * large.height  # as a 5's bar is, and no minus
        reach = min(0.12 * height, large.pen + 1)
        if is_stroke and (overlap > 0.2 or is_high):
            reach = 0.3 * height
        return gap < reach and height < 1.6 * max(large.height, length)
    return gap < 0.1 * height and overlap > 0.5 and height < 2.2 * length
