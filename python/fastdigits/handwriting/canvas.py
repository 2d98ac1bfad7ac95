"""Finds the canvas in a screenshot: a large, flat rectangle with something drawn on it."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from fastdigits._arrays import Array

Place = tuple[slice, slice]


class Canvas(NamedTuple):
    places: list[Place]  # a window may have several canvases
    is_dark: bool
    in_opposite_window: bool  # which would pass for ink

    def without_window(self, grey: Array) -> Array:
        """Paint over the window and its buttons with the tone of the canvas."""
        painted = np.full_like(grey, np.median(grey[self.places[0]][::4, ::4]))
        for place in self.places:
            painted[place] = grey[place]
        return painted


def find_canvas(grey: Array) -> Canvas | None:
    """Return the canvas, if there is one. Of nested panels, it is the innermost."""
    step = max(grey.shape) // 256 + 1
    coarse = grey[::step, ::step]
    dark = coarse <= (int(coarse.min()) + int(coarse.max())) // 2
    panels = [(place, tone) for tone in (False, True) for place in _panels(dark == tone, coarse)]
    panels.sort(key=lambda panel: dark[panel[0]].size)
    # Buttons and toolbars are panels too, but small ones.
    panels = [panel for panel in panels if 4 * dark[panel[0]].size > dark[panels[-1][0]].size]
    if not panels:
        return None
    is_dark = panels[0][1]
    places = [place for place, tone in panels if tone == is_dark]
    window = np.ones_like(dark)
    for place in places:
        window[place] = False
    opposite = np.count_nonzero(dark[window] != is_dark) > 0.75 * np.count_nonzero(window)
    insides = [(_inside(rows, step), _inside(columns, step)) for rows, columns in places]
    return Canvas(insides, is_dark, bool(opposite))


def _inside(side: slice, step: int) -> slice:
    return slice((side.start + 1) * step, (side.stop - 1) * step)


def _panels(mask: Array, grey: Array) -> list[Place]:
    labels, _ = ndimage.label(mask)
    places, panels = ndimage.find_objects(labels), []
    for index in np.flatnonzero(np.bincount(labels.ravel())[1:] > max(400, mask.size / 50)):
        place = places[index]
        shape = labels[place] == index + 1
        rim = np.concatenate([shape[0], shape[-1], shape[:, 0], shape[:, -1]])
        is_inset = np.less(shape.shape, mask.shape).all() and min(shape.shape) > 8
        flat = np.bincount(grey[place][shape]).max() / shape.size
        if is_inset and rim.mean() > 0.9 and flat > 0.5 and shape.mean() < 0.999:
            panels.append(place)
    return panels
