"""Rebuilds the model that `read_digits` uses: python scripts/train_digit_model.py

It learns from MNIST's training set, from copies in other pens, slants and positions, and from
drawn examples of styles that are common around the world but rare in MNIST.
"""

from pathlib import Path

import numpy as np
from scipy import ndimage
from scipy.interpolate import make_interp_spline
from scipy.spatial.distance import cdist

import fastdigits as fd

MODEL = Path(__file__).parents[1] / "python/fastdigits/handwriting/digits.npz"
RESTYLED_COPIES = 60_000
DRAWINGS_PER_STYLE = 300

# Each style is a digit, the degree of its splines (1 for straight lines), and its strokes as
# (x, y) points on a grid that is 10 high.
STYLES = [
    (1, 1, [[(1, 5), (5, 0), (5, 10)]]),  # with a long upstroke
    (1, 1, [[(2.5, 2.5), (5, 0), (5, 10)]]),  # with a flag
    (1, 1, [[(2.5, 2.5), (5, 0), (5, 10)], [(2, 10), (8, 10)]]),  # with a flag and a foot
    (4, 1, [[(6, 10), (6, 0), (0, 7), (8, 7)]]),  # closed at the top
    (4, 1, [[(4, 0), (1, 7), (8, 7)], [(5, 4), (5, 10)]]),  # with a short stem
    (
        6,
        2,
        [[(6, 0), (3, 3.5), (1.5, 8), (4, 10), (7, 7.5), (4.5, 5), (2, 6.5)]],
    ),  # straight-backed
    (7, 1, [[(1, 0), (8, 0), (4, 10)], [(3, 5), (9, 5)]]),  # crossed
    (7, 1, [[(1, 2.5), (1, 0), (8, 0), (5, 10)]]),  # with a hook
    (9, 2, [[(7, 2), (4, 0), (1, 2.5), (4, 5), (7, 2.5), (7, 7), (4, 10), (1, 9)]]),  # curled
]


def restyle(image, rng):
    """Slant, stretch and move a digit, then thicken or thin its strokes."""
    matrix = np.eye(2) + rng.normal(0, [[0.05, 0.06], [0.2, 0.1]])
    centre = np.full(2, 13.5)
    offset = centre - matrix @ centre + rng.normal(0, 0.8, 2)
    moved = ndimage.affine_transform(image / 255, matrix, offset, order=1)
    # A lower cut through blurred ink gives a wider stroke.
    blurred = ndimage.gaussian_filter(moved, 0.7)
    cut = rng.uniform(0.15, 0.65) * blurred.max()
    return np.clip(0.5 + (blurred - cut) * rng.uniform(2, 4), 0, 1) * (blurred > 0.03)


def draw(degree, strokes, rng):
    """Draw a style with an unsteady hand, framed as MNIST's digits are."""
    paths = []
    for stroke in strokes:
        points = rng.normal(stroke, 0.4)
        spline = make_interp_spline(np.linspace(0, 1, len(points)), points, degree)
        paths.append(spline(np.linspace(0, 1, 20 * len(points))))
    path = np.vstack(paths)
    path += 0.25 * np.sin(path[:, ::-1] / 2 + rng.uniform(0, 2 * np.pi, 2))
    path = path @ rng.normal([[0.95, 0], [-0.1, 1]], [[0.15, 0.08], [0.18, 0]])
    pen = rng.uniform(1.8, 3.6)
    path *= (20 - pen) / np.ptp(path, axis=0).max()
    pixels = np.indices((28, 28))[::-1].reshape(2, -1).T
    distances = cdist(pixels, path - path.mean(axis=0) + 14).min(axis=1).reshape(28, 28)
    return np.clip(0.5 + pen / 2 - distances, 0, 1)


def training_set(X, y):
    rng = np.random.default_rng(0)
    chosen = rng.permutation(len(X))[:RESTYLED_COPIES]
    styles = STYLES * DRAWINGS_PER_STYLE
    added = [restyle(image, rng) for image in X[chosen]]
    added += [draw(degree, strokes, rng) for _, degree, strokes in styles]
    images = np.concatenate([X, [np.rint(255 * image).astype(np.uint8) for image in added]])
    return images, np.concatenate([y, y[chosen], [digit for digit, _, _ in styles]])


if __name__ == "__main__":
    X, y = training_set(*fd.load_dataset("mnist", split="train"))
    fd.save_model(fd.DigitClassifier().fit(X, y), MODEL)
