"""Draws the ways of writing digits that MNIST, which comes from the United States, nearly lacks.

Much of the world gives 1 a flag, crosses 7 and curls the tail of 9. A model that has seen only
MNIST reads such a 1 as 7, and with great confidence.
"""

import numpy as np
from PIL import Image, ImageDraw
from scipy.interpolate import make_interp_spline

from fastdigits.handwriting.framing import frame
from fastdigits.handwriting.marks import Mark

# Strokes of x,y points on a 10 x 10 square. One of four or more points is a smooth curve.
STYLES = [
    (0, "5,0 2.2,2.8 2.2,7.4 5,10 7.8,7.2 7.8,2.6 5,0", "7.6,1.4 2.4,8.6"),
    (1, "3.6,1.9 6,0 6,10"),
    (1, "3.2,2.2 4.4,1.7 5.4,0.9 6,0", "6,0 6,10"),
    (1, "2.4,3.8 6,0 6,10"),
    (1, "1.6,4 3.4,3 5,1.6 6,0", "6,0 6,10"),
    (1, "1.5,6 6,0 6,10"),
    (1, "2.6,1.6 5,0 5,10", "2.2,10 7.8,10"),
    (1, "2,3.2 5.2,0 5,10", "1.5,10 8.5,10"),
    (2, "2,2.2 4.6,0 7,2.2 5.4,6 1.6,10", "1.6,10 10,9.6"),
    (3, "2.2,0 7.6,0 4.2,4", "4.2,4 7.4,5.6 7,9 4.4,10 2,8.8"),
    (4, "6.6,10 6.6,0 1.2,7", "1.2,7 8.8,7"),
    (4, "5.2,0 1.6,6.8 8.4,6.8", "6,4 6,10"),
    (6, "7.4,1 5,0 2.4,3 2.4,7.6 5,10 7.7,7.4 5.4,4.2 2.3,6"),
    (7, "1.8,0 8,0 4.2,10", "3.2,5.2 8.8,5.2"),
    (7, "1.8,2 1.8,0 8,0", "8,0 4.6,10", "3.6,5.2 8.6,5"),
    (7, "1.8,0 8,0 4,10"),
    (9, "7.6,3.8 4.6,5.6 2.3,2.8 5,0 7.6,2.6 7.4,7.2 5,10 2.4,8.8"),
    (9, "7.4,2.4 4.8,4.6 2.6,2.6 4.8,0 7.4,1.6 7.2,7.4 5,10 2.2,9.2"),
]
_UNIT = 6  # pixels


def styled_digits(copies=200, seed=0):
    """Return `copies` images of each style, framed as `read_digits` frames them, and labels."""
    rng = np.random.default_rng(seed)
    images = [_draw(strokes, rng) for _, *strokes in STYLES for _ in range(copies)]
    return np.array(images), np.repeat([style[0] for style in STYLES], copies)


def _draw(strokes, rng):
    """Every stroke passes through one random bend of the plane, so strokes that meet still do."""
    shape = np.array([[rng.uniform(0.75, 1.2), rng.normal(0, 0.07)], [rng.normal(-0.08, 0.12), 1]])
    waves, phases = rng.normal(0, 0.35, (2, 2)), rng.uniform(0, 2 * np.pi, 2)
    image, width = Image.new("F", (24 * _UNIT,) * 2), int(rng.integers(4, 11))
    for stroke in strokes:
        points = np.array([point.split(",") for point in stroke.split()], float) - 5
        steps = np.arange(len(points))
        curve = make_interp_spline(steps, points, k=3 if len(points) > 3 else 1)
        path = curve(np.linspace(0, steps[-1], 25))
        path = path @ shape + 0.45 * np.sin(path @ waves + phases)
        ImageDraw.Draw(image).line(((path + 12) * _UNIT).ravel().tolist(), 1, width, "curve")
    return frame(Mark(0, 0, np.asarray(image.crop(image.getbbox()))))
