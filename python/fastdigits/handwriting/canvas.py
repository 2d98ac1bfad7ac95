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
    # Previews and colour pickers are panels too, but small ones.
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
    places = ndimage.find_objects(labels)
    large = np.flatnonzero(np.bincount(labels.ravel())[1:] > max(400, mask.size / 50))
    return [places[i] for i in large if _is_panel(labels[places[i]] == i + 1, grey, places[i])]


def _is_panel(region: Array, grey: Array, place: Place) -> bool:
    """A toolbar is too long, a button too low, and a fat 1 has nothing drawn on it."""
    height, width = region.shape
    if height == len(grey) or width == grey.shape[1] or min(region.shape) < min(grey.shape) / 5:
        return False
    rim = np.concatenate([region[0], region[-1], region[:, 0], region[:, -1]])
    middle = region[height // 6 : height - height // 6, width // 6 : width - width // 6]
    is_flat = np.bincount(grey[place][region]).max() > region.size / 2
    return bool(rim.mean() > 0.9 and is_flat and not middle.all())
