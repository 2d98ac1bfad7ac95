"""Finds the connected marks of ink in a picture."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PIL import Image
from scipy import ndimage

from fastdigits._arrays import Array
from fastdigits.handwriting import paper
from fastdigits.handwriting.morphology import dilate, stroke_width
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
    contrast = paper.contrast(grey, window, continues=False)
    # What is dark only along the border is a table or a scanner's lid, unless a stroke leads to it.
    inland = paper.contrast(grey, window, continues=True)

    # Closing follows the brightest grains, so bare paper has a contrast that measures its noise.
    grain = int(np.quantile(inland[::3, ::3], 0.3))
    contrast = np.maximum(contrast, grain) - grain
    floor = max(1.2 * grain, FAINTEST / 2)
    contrast = erase_ruling(contrast, floor)

    reach = max(2, window // 6)
    nearby = dilate(contrast, reach, reach)
    labels, _ = ndimage.label((contrast > floor) & (contrast > nearby // 5 * 2), np.ones((3, 3)))
    seeds = np.minimum(contrast, np.maximum(inland, grain) - grain)
    strong = max(1.6 * floor, FAINTEST, 0.35 * _ink_level(seeds))
    counts = np.bincount(labels[seeds > strong], minlength=1)
    counts[0] = 0

    marks = []
    places = ndimage.find_objects(labels)
    for label in np.flatnonzero(counts >= 3):
        place = places[label - 1]
        mask = labels[place] == label
        if counts[label] >= 0.1 * mask.sum():
            ink = mask * (contrast[place] / nearby[place].clip(1).astype(np.float32))
            marks.append(Mark(place[1].start, place[0].start, ink))
    return marks


def _ink_level(contrast: Array) -> float:
    """Return the contrast of the darkest ink, leaving out as much as a speck would cover."""
    darker = np.cumsum(Image.fromarray(contrast).histogram()[::-1])
    return float(255 - np.searchsorted(darker, max(contrast.shape) / 10))
