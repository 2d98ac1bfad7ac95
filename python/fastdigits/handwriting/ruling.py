"""Erases the lines of ruled and squared paper, and spares the strokes that cross them."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from fastdigits._arrays import Array
from fastdigits.handwriting.morphology import dilate, keeps_inside, slide

STEP = 4  # a line may climb one pixel in so many, which allows for tilt, perspective and curl
PALE = 80  # of 255: a line this faint is printed, even if nothing darker is in sight


@dataclass(frozen=True)
class _Line:
    place: tuple[slice, slice]
    mask: Array
    level: float  # its contrast
    thickness: int

    @property
    def length(self) -> int:
        return self.mask.shape[1]


def erase_ruling(contrast: Array, floor: int) -> float:
    """Set the ruling to zero. Return the contrast that it had, or 0 if the page is not ruled.

    Values up to `floor` are bare paper. The strokes of a large digit are long and straight too.
    But they are few, as dark as any ink, and reach from edge to edge only in a close crop.
    """
    darkest = int(contrast.max())
    mask = contrast > max(floor, darkest // 8)
    across, down = _long_paths(mask), _long_paths(mask.T).T
    if not (across.any() or down.any()):
        return 0
    has_margin = keeps_inside((contrast > darkest // 2) & ~dilate(across | down, 2, 2))
    flat_lines, upright_lines = _thin_lines(contrast, across), _thin_lines(contrast.T, down.T)
    hairlines = [
        line for line in flat_lines if line.length > max(0.9 * mask.shape[1], 40 * line.thickness)
    ]
    ruled = len(flat_lines) > 3 or len(hairlines) > 1
    ruling_level = np.median([line.level for line in flat_lines]) if ruled else 0
    # A row of boxes is left whole, to be dropped as a frame: its sides alone would be read as 1s.
    underline = 2.5 * mask.any(axis=1).sum() if len(flat_lines) == 1 else np.inf

    for view, lines in ((contrast, flat_lines), (contrast.T, upright_lines)):
        for line in lines:
            if line.level < max(0.65 * darkest, PALE):
                # In a strip that holds one line of writing, every 1 reaches from edge to edge.
                least = max(0.85 * view.shape[1], len(view) / 3 if line.level > PALE else 0)
                spans = line.length > least
            else:
                least = max(0.93 * view.shape[1], 25 * line.thickness)
                spans = line.length > least and (ruled or has_margin)
            underlines = view is contrast and line.length > underline
            if spans or underlines or line.level < max(0.35 * darkest, 1.4 * ruling_level):
                _erase(view, line)
    return float(ruling_level)


def _long_paths(mask: Array) -> Array:
    """Mark the pixels near nearly flat paths that cross two fifths of the picture."""
    cells = slide(np.minimum, dilate(mask, 1, 0), (1, STEP))[:, ::STEP].T.copy()
    pieces = _path_lengths(cells) > max(4, len(cells) / 12)
    if not pieces.any():
        return np.zeros_like(mask)
    # A line may fade out for a moment. Bridging every gap would make a line of close writing.
    gap = len(cells) // 80 + 1
    pieces |= ~dilate(~dilate(pieces, gap, gap // 2), gap, gap // 2)
    long = dilate(_path_lengths(pieces) > 0.4 * len(cells), 1, 0)
    long = np.pad(long, ((0, 1), (0, 0)), mode="edge").T.repeat(STEP, axis=1)
    return long[:, : mask.shape[1]]


def _path_lengths(cells: Array) -> Array:
    """Return the length of the longest path through each cell, from row to neighbouring row."""
    both_ways = np.stack([cells, cells[::-1]], axis=1)
    lengths = np.zeros((len(cells) + 1, 2, cells.shape[1] + 2), np.int32)
    for row, last, this in zip(both_ways, lengths, lengths[1:], strict=False):
        this[:, 1:-1] = (np.maximum(np.maximum(last[:, :-2], last[:, 2:]), last[:, 1:-1]) + 1) * row
    return lengths[1:, 0, 1:-1] + lengths[:0:-1, 1, 1:-1]


def _thin_lines(contrast: Array, paths: Array) -> list[_Line]:
    labels, _ = ndimage.label(paths, np.ones((3, 3)))
    lines = []
    for label, place in enumerate(ndimage.find_objects(labels), 1):
        mask = labels[place] == label
        values = (contrast[place] * mask)[:, ::STEP]
        # A path may stray along a stroke, but a line is as dark as its level nearly all the way.
        least, median = np.quantile(values.max(axis=0), [0.15, 0.5])
        level = float(min(1.3 * least, median))
        thickness = int(np.median((values > level / 2).sum(axis=0)))
        if mask.shape[1] > 15 * thickness:
            lines.append(_Line(place, mask, level, thickness))
    return lines


def _erase(contrast: Array, line: _Line) -> None:
    """Where a stroke meets the line, the ink is darker or thicker than the line alone."""
    rows, columns = line.place
    height = line.thickness + 2
    top = max(rows.start - height, 0)
    ink = np.pad(
        contrast[top : rows.stop + height, columns] > line.level / 2, ((height - 1,), (0,))
    )
    thick = slide(np.maximum, slide(np.minimum, ink, (height, 1)), (height, 1))
    crossing = thick[rows.start - top : rows.stop - top]
    contrast[line.place] *= ~line.mask | crossing | (contrast[line.place] > 1.5 * line.level)
