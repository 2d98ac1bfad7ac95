"""The public functions, and what they return."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

import fastdigits as fd
from fastdigits._arrays import Array
from fastdigits.handwriting import layout, paper
from fastdigits.handwriting.framing import SIDE, frame
from fastdigits.handwriting.marks import find_marks, join
from fastdigits.handwriting.paper import Picture


@dataclass(frozen=True)
class Digit:
    """One digit that was read."""

    value: int
    confidence: float
    box: tuple[int, int, int, int]


@dataclass(frozen=True)
class Reading:
    """What a picture says."""

    text: str
    digits: tuple[Digit, ...]


def read_digits(picture: Picture, model: Any = None) -> Reading:
    """Read the handwritten digits in a photo, scan, screenshot or drawing."""
    image, size = paper.load(picture)
    marks = layout.find_digits(find_marks(image), (image.height, image.width))
    if not marks:
        return Reading("", ())
    model = _shipped_model() if model is None else model
    tilt = layout.page_tilt(marks)
    joins = layout.possible_joins(marks)
    candidates = marks + [whole for _, whole, _ in joins]
    probabilities = model.predict_proba(np.array([frame(mark, tilt) for mark in candidates]))
    best = probabilities.max(axis=1)
    chosen = set(range(len(marks)))
    gains = [odds + np.log(best[k] / best[parts].prod()) for k, (parts, _, odds) in enumerate(joins, len(marks))]
    for k in np.argsort(gains)[::-1]:
        if gains[k] > 0 and chosen.issuperset(joins[k][0]):
            chosen = chosen.difference(joins[k][0]) | {len(marks) + k}
    marks = [candidates[i] for i in sorted(chosen)]
    probabilities = probabilities[sorted(chosen)]
    values = model.classes_[probabilities.argmax(axis=1)].tolist()
    lines = layout.arrange(marks, tilt)
    text = "\n".join(" ".join("".join(str(values[i]) for i in n) for n in line) for line in lines)
    scale = np.tile(np.divide(size, image.size), 2)
    order = [i for line in lines for number in line for i in number]
    digits = [
        Digit(
            values[i],
            float(probabilities[i].max()),
            tuple(np.rint(marks[i].box * scale).astype(int).tolist()),
        )
        for i in order
    ]
    return Reading(text, tuple(digits))


def frame_digit(picture: Picture) -> Array:
    """Redraw a picture of one digit as MNIST would hold it.

    Parameters
    ----------
    picture : path, Pillow image or array
        Any picture that `read_digits` takes. All the writing in it counts as one digit.

    Returns
    -------
    ndarray of uint8, of shape (28, 28)
        Light on dark and centred; all zeros for a blank picture.
    """
    image, _ = paper.load(picture)
    marks = layout.find_digits(find_marks(image), (image.height, image.width))
    return frame(join(marks)) if marks else np.zeros((SIDE, SIDE), np.uint8)


@cache
def _shipped_model() -> Any:
    return fd.load_model(Path(__file__).with_name("digits.npz"))
