"""Finds the connected marks of ink in a picture."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PIL import Image
from scipy import ndimage

from fastdigits._arrays import Array
from fastdigits.handwriting import paper
from fastdigits.handwriting.morphology import dilate, keeps_inside, slide, stroke_width
from fastdigits.handwriting.polarity import dark_on_light
from fastdigits.handwriting.ruling import erase_ruling

FAINTEST = 20  # of 255: anything fainter is a stain, or print that shows through the sheet
DARK = 160  # anything darker is no shadow, crease or grain
MOST_MARKS = 10_000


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
    def length(self) -> int:
        return max(self.ink.shape)

    @property
    def right(self) -> int:
        return self.left + self.width

    @property
    def bottom(self) -> int:
        return self.top + self.height

    @property
    def box(self) -> tuple[int, int, int, int]:
        return self.left, self.top, self.right, self.bottom

    @cached_property
    def area(self) -> int:
        return int(np.count_nonzero(self.ink))

    @cached_property
    def pen(self) -> float:
        return stroke_width(self.ink > 0)

    @cached_property
    def sample(self) -> tuple[Array, Array]:
        """The rows and columns in the picture of a hundred pixels, spread over the ink."""
        chosen = np.flatnonzero(self.ink)
        # Steps of the golden ratio never fall into line with the rows, as equal steps would.
        chosen = chosen[(np.arange(100) * 0.618034 % 1 * len(chosen)).astype(int)]
        rows, columns = np.divmod(chosen, self.width)
        return rows + self.top, columns + self.left

    @cached_property
    def points(self) -> Array:
        """The sample, as x + iy."""
        return self.sample[1] + 1j * self.sample[0]

    @property
    def is_straight(self) -> bool:
        offsets = self.points - self.points.mean()
        return bool(abs(np.sum(offsets**2)) > 0.96 * np.sum(abs(offsets) ** 2))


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
    grey = dark_on_light(image)
    window = paper.paper_window(grey)
    contrast, above_noise = paper.contrast(grey, window, continues=True)
    level = _ink_level(contrast)
    bold = above_noise & (contrast > max(FAINTEST, level * 3 // 10))
    textured = _textured(contrast > max(FAINTEST // 2, level // 8), window)
    seeds = bold & (~textured | (contrast > DARK))
    if not seeds.any():
        return []
    # What is dark only along the border is a table or a scanner's lid, unless a stroke leads to it.
    if not keeps_inside(seeds):
        cropped, _ = paper.contrast(grey, window, continues=False)
        np.copyto(contrast, cropped, where=cropped > level * 3 // 5)
    ruling_level = erase_ruling(contrast, FAINTEST // 2)

    marks = _connected_marks(contrast, seeds, reach=max(2, window // 6))
    marks = [m for m in marks if bold[m.sample].mean() > 0.3 and _is_ink(m, grey, contrast)]
    if ruling_level and all(_is_scrap(mark, contrast, bold, ruling_level) for mark in marks):
        return []
    return marks


def _is_scrap(mark: Mark, contrast: Array, bold: Array, ruling_level: float) -> bool:
    """Scraps of ruling look like a 1, so a ruled page needs something darker, or a bold curve."""
    is_faint = np.median(contrast[mark.sample]) < min(1.6 * ruling_level, DARK)
    is_bold_curve = mark.height >= 20 and not mark.is_straight and bold[mark.sample].mean() > 0.7
    return mark.length < 10 or bool(is_faint and not is_bold_curve)


def _ink_level(contrast: Array) -> int:
    """Return the contrast of the darkest ink, leaving out as much as a speck would cover."""
    darker = np.cumsum(Image.fromarray(contrast).histogram()[::-1])
    return int(255 - np.searchsorted(darker, max(contrast.shape) / 10))


def _textured(uneven: Array, window: int) -> Array:
    """Mark where less than half of the surface is plain, as on wood or cloth, and its fringe."""
    shares = np.asarray(Image.fromarray(uneven * np.uint8(255)).reduce(window))
    rough = dilate(ndimage.uniform_filter(shares, 3, mode="constant") > 140, 2, 2)
    return rough.repeat(window, 1).repeat(window, 0)[: uneven.shape[0], : uneven.shape[1]]


def _connected_marks(contrast: Array, seeds: Array, reach: int) -> list[Mark]:
    # A stroke ends where it fades to two fifths, so faint and dark ones both keep their width.
    nearby = dilate(contrast, reach, reach).clip(FAINTEST)
    labels, _ = ndimage.label(contrast > nearby // 5 * 2, np.ones((3, 3)))
    counts = np.bincount(labels[seeds])[1:]
    if not (counts >= 25).any():  # tiny marks may be parts of digits, but by themselves are dirt
        return []
    found = np.flatnonzero(counts >= 4)
    if len(found) > MOST_MARKS:
        raise ValueError(f"the picture has {len(found):,} marks, and the limit is {MOST_MARKS:,}")
    places, marks = ndimage.find_objects(labels), []
    for index in found:
        rows, columns = place = places[index]
        ink = (labels[place] == index + 1) * (contrast[place] / nearby[place].astype(np.float32))
        marks.append(Mark(columns.start, rows.start, ink))
    return marks


def _is_ink(mark: Mark, grey: Array, contrast: Array) -> bool:
    """Tell ink from stains, shadows, creases and the grain of a table."""
    if mark.area > 8 * mark.pen * mark.length:  # far more line than any digit has
        return False
    broad = max(grey.shape) * 3 // 10
    if min(mark.ink.shape) > broad and slide(np.minimum, mark.ink > 0, (broad, broad)).any():
        return False  # the sheet itself, on a table
    rows, columns = mark.sample
    height, width = grey.shape
    runs_off = min(mark.left, mark.top, width - mark.right, height - mark.bottom) == 0
    if runs_off and mark.is_straight and contrast[rows, columns].max() < DARK:
        return False
    # A stroke has lighter paper close by on both sides; the corner of a shadow has not.
    steps = (0.8 * mark.pen + 2) * np.exp(2j * np.pi * np.arange(8) / 8)[:, None]
    around = grey[
        np.rint(rows + steps.imag).astype(int).clip(0, height - 1),
        np.rint(columns + steps.real).astype(int).clip(0, width - 1),
    ]
    both_sides = np.minimum(around[:4], around[4:]).max(axis=0).clip(1)
    ridge = 255 * (1 - grey[rows, columns] / both_sides)
    return bool(np.mean(ridge > 0.5 * contrast[rows, columns]) > 0.3)
