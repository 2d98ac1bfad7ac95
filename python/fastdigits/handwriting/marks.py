"""Finds the connected marks of ink in a picture."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PIL import Image
from scipy import ndimage

from fastdigits._arrays import Array
from fastdigits.handwriting import paper
from fastdigits.handwriting.morphology import dilate, keeps_inside, stroke_width
from fastdigits.handwriting.ruling import erase_ruling

FAINTEST = 20  # of 255: anything fainter is a stain, or print that shows through the sheet
MOST_MARKS = 20_000


@dataclass(frozen=True, eq=False)
class Mark:
    """Some ink and where it lies. The ink runs from 0 to 1, and is a half at a stroke's edge."""

    left: int
    top: int
    ink: Array

    @property
    def height(self) -> int:
        return self.ink.shape[0]

    @property
    def width(self) -> int:
        return self.ink.shape[1]

    @property
    def box(self) -> tuple[int, int, int, int]:
        return self.left, self.top, self.left + self.width, self.top + self.height

    @cached_property
    def area(self) -> int:
        return int(np.count_nonzero(self.ink))

    @cached_property
    def pen(self) -> float:
        return stroke_width(self.ink > 0)

    @cached_property
    def points(self) -> Array:
        """A few hundred of the mark's pixels, as x + iy."""
        step = int(np.sqrt(self.area / 200)) + 1
        rows, columns = np.nonzero(self.ink)
        keep = slice(None, None, step * step)
        return (columns[keep] + self.left) + 1j * (rows[keep] + self.top)


def join(marks: list[Mark]) -> Mark:
    """Put several marks together as one."""
    boxes = np.array([mark.box for mark in marks])
    (left, top), (right, bottom) = boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)
    ink = np.zeros((bottom - top, right - left), np.float32)
    for mark in marks:
        ink[mark.top - top :, mark.left - left :][: mark.height, : mark.width] += mark.ink
    return Mark(int(left), int(top), ink)


def find_marks(image: Image.Image) -> list[Mark]:
    """Return the marks that stand out from the paper, its ruling and its grain."""
    grey = paper.dark_on_light(image)
    window = paper.paper_window(grey)
    contrast, sure = paper.contrast(grey, window, continues=True)
    bold = sure & (contrast > max(FAINTEST, 0.35 * _ink_level(contrast)))
    if not bold.any():
        return []
    # What is dark only along the border is a table or a scanner's lid, unless a stroke leads to it.
    if not keeps_inside(bold):
        contrast, _ = paper.contrast(grey, window, continues=False)
    erase_ruling(contrast, FAINTEST // 2)

    # A stroke ends where it fades to two fifths, so faint and dark ones both keep their width.
    reach = max(2, window // 6)
    nearby = dilate(contrast, reach, reach).clip(FAINTEST)
    labels, _ = ndimage.label(contrast > nearby // 5 * 2, np.ones((3, 3)))
    bold_areas = np.bincount(labels[bold])[1:]

    marks = []
    places = ndimage.find_objects(labels)
    for index in np.flatnonzero(bold_areas >= 3):
        place = places[index]
        ink = (labels[place] == index + 1) * (contrast[place] / nearby[place].astype(np.float32))
        mark = Mark(place[1].start, place[0].start, ink)
        if bold_areas[index] >= 0.1 * mark.area and _has_edges(mark, grey, contrast):
            marks.append(mark)
    return marks


def _has_edges(mark: Mark, grey: Array, contrast: Array) -> bool:
    """Ink has lighter paper close by all along it; a stain or the corner of a shadow has not."""
    rows, columns = mark.points.imag.astype(int), mark.points.real.astype(int)
    steps = (0.8 * mark.pen + 2) * np.exp(2j * np.pi * np.arange(8) / 8)[:, None]
    around = grey[
        np.rint(rows + steps.imag).astype(int).clip(0, grey.shape[0] - 1),
        np.rint(columns + steps.real).astype(int).clip(0, grey.shape[1] - 1),
    ]
    both_sides = np.minimum(around[:4], around[4:]).max(axis=0).clip(1)
    ridge = 255 * (1 - grey[rows, columns] / both_sides)
    return bool(np.mean(ridge > 0.5 * contrast[rows, columns]) > 0.3)


def _ink_level(contrast: Array) -> float:
    """Return the contrast of the darkest ink, leaving out as much as a speck would cover."""
    darker = np.cumsum(Image.fromarray(contrast).histogram()[::-1])
    return float(255 - np.searchsorted(darker, max(contrast.shape) / 10))
