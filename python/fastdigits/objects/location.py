"""Where in an image the evidence for a class lies."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from fastdigits._arrays import Array
from fastdigits.datasets.pictures import open_picture
from fastdigits.objects.features import ImageFeatures

_CELLS = 32


@dataclass(frozen=True, eq=False)
class Location:
    """The keypoints that speak most for a class, and a box around them.

    Attributes
    ----------
    label
        The class.
    keypoints : ndarray of shape (n, 2)
        The x and y of each, in pixels, strongest first.
    scores : ndarray of shape (n,)
        How much each speaks for the class, relative to the first.
    box : tuple of int or None
        Left, top, right and bottom; None if no keypoint speaks for the class.
    """

    label: Any
    keypoints: Array
    scores: Array
    box: tuple[int, int, int, int] | None

    def draw(self, image: Any) -> Image.Image:
        """Return a copy of the image with the keypoints, the box and the label drawn on it."""
        picture = Image.fromarray(open_picture(image)).convert("RGB")
        pen = ImageDraw.Draw(picture)
        unit = max(1, round(max(picture.size) / 300))
        for (x, y), radius in zip(self.keypoints, unit * (2 + 4 * self.scores), strict=True):
            pen.ellipse((x - radius, y - radius, x + radius, y + radius), None, "yellow", unit)
        if self.box is not None:
            pen.rectangle(self.box, outline="red", width=2 * unit)
            corner = (self.box[0] + 4 * unit, self.box[1] + 2 * unit)
            style = {"font_size": 14 * unit, "stroke_width": unit, "stroke_fill": "black"}
            pen.text(corner, str(self.label), "white", **style)  # type: ignore[arg-type]
        return picture


def strongest_region(label: Any, image: ImageFeatures, credit: Array, count: int) -> Location:
    """Take the `count` strongest keypoints of the region where the evidence is concentrated."""
    credit = credit[: len(image.keypoints)]  # a blank descriptor has no place
    if not (credit > 0).any():
        return Location(label, np.empty((0, 2)), np.empty(0), None)
    cells = np.clip(image.keypoints / image.size * _CELLS, 0, _CELLS - 1).astype(int)
    grid = np.zeros((_CELLS, _CELLS))
    np.add.at(grid, tuple(cells.T), np.maximum(credit, 0))
    low, high = _best_rectangle(grid - grid.mean())
    inside = np.flatnonzero(((low <= cells) & (cells < high)).all(axis=1) & (credit > 0))
    chosen = inside[np.argsort(-credit[inside], kind="stable")[:count]]
    points = image.keypoints[chosen]
    margin = max(image.size) / 50
    left, top = np.maximum(np.floor(points.min(axis=0) - margin), 0).astype(int).tolist()
    right, bottom = (
        np.minimum(np.ceil(points.max(axis=0) + margin), image.size).astype(int).tolist()
    )
    return Location(label, points, credit[chosen] / credit[chosen[0]], (left, top, right, bottom))


def _best_rectangle(grid: Array) -> tuple[Array, Array]:
    """Return the first cell, and the cell past the last, of the rectangle with the largest sum."""
    corners = np.pad(grid.cumsum(axis=0).cumsum(axis=1), (1, 0))
    edges = np.array(np.triu_indices(len(corners), 1))
    strips = corners[edges[1]] - corners[edges[0]]
    sums = strips[:, edges[1]] - strips[:, edges[0]]
    low, high = edges[:, np.unravel_index(sums.argmax(), sums.shape)]
    return low, high
