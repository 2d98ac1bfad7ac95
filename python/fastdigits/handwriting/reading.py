"""The public functions, and what they return."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

import fastdigits as fd
from fastdigits._arrays import Array
from fastdigits.datasets.pictures import open_picture
from fastdigits.handwriting import grouping, layout
from fastdigits.handwriting.framing import SIDE, frame
from fastdigits.handwriting.loading import Picture, load
from fastdigits.handwriting.marks import find_marks, join
from fastdigits.handwriting.recognition import recognise

DOUBTFUL = 0.5  # `annotate` draws digits of lower confidence in red


@dataclass(frozen=True)
class Digit:
    """One digit that was read.

    Attributes
    ----------
    value : int
        The digit; with a model of your own, one of its labels.
    confidence : float
        From 0 to 1: the model's probability, lowered if the shape may be digits that touch, or
        half of a broken one.
    box : tuple of int
        Left, top, right and bottom, in pixels of the upright picture, as `Image.crop` takes them.
    """

    value: int
    confidence: float
    box: tuple[int, int, int, int]


@dataclass(frozen=True)
class Reading:
    """What a picture says.

    Attributes
    ----------
    text : str
        The digits, with a newline between lines and a space at each unusually wide gap.
    digits : tuple of Digit
        In the order of `text`.
    """

    text: str
    digits: tuple[Digit, ...]

    def annotate(self, picture: Picture) -> Image.Image:
        """Return a copy of the picture that was read, with each digit's box and value drawn on."""
        image = Image.fromarray(open_picture(picture)).convert("RGB")
        draw = ImageDraw.Draw(image)
        for digit in self.digits:
            left, top, right, bottom = digit.box
            size = max(10, (bottom - top) // 3)
            colour, gap = "#d11a2a" if digit.confidence < DOUBTFUL else "#0a7d3c", size // 12 + 1
            draw.rectangle((left - gap, top - gap, right + gap, bottom + gap), None, colour, gap)
            label, font = str(digit.value), ImageFont.load_default(size)
            corner = (left + gap, max(top - 3 * gap, size))
            a, b, c, d = draw.textbbox(corner, label, font, anchor="ls")
            draw.rectangle((a - 2 * gap, b - 2 * gap, c + 2 * gap, d + 2 * gap), colour)
            draw.text(corner, label, "white", font, anchor="ls")
        return image


def read_digits(picture: Picture, model: Any = None) -> Reading:
    """Read the handwritten digits in a photo, scan, screenshot or drawing.

    Parameters
    ----------
    picture : path, Pillow image or array
        One digit, or lines of separate digits, at any size and in any colours.
    model : classifier, optional
        Used in place of the shipped one. It has ``predict_proba``, and was fitted on images like
        MNIST's: 28 x 28, light on dark, from 0 to 255.

    Returns
    -------
    Reading
        The text, and each digit's value, confidence and box. A blank page has no digits.

    Raises
    ------
    ValueError
        If the file or the array is not a picture, or it holds too many marks to be writing.
    OSError
        If the file cannot be opened.
    """
    if model is not None and not hasattr(model, "predict_proba"):
        raise TypeError(f"model must be a fitted classifier with predict_proba, not {model!r}")
    image, size = load(picture)
    marks = grouping.find_digits(find_marks(image), image.size)
    if not marks:
        return Reading("", ())
    tilt = layout.page_tilt(marks)
    guesses = recognise(marks, tilt, _shipped_model() if model is None else model)
    lines = layout.arrange([guess.mark for guess in guesses], tilt)

    scale = np.tile(np.divide(size, image.size), 2)
    digits = [
        Digit(value, confidence, tuple(np.rint(mark.box * scale).astype(int).tolist()))
        for mark, value, confidence in guesses
    ]
    text = "\n".join(
        " ".join("".join(str(digits[i].value) for i in number) for number in line) for line in lines
    )
    return Reading(text, tuple(digits[i] for line in lines for number in line for i in number))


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
    image, _ = load(picture)
    marks = grouping.find_digits(find_marks(image), image.size)
    return frame(join(marks)) if marks else np.zeros((SIDE, SIDE), np.uint8)


@cache
def _shipped_model() -> Any:
    return fd.load_model(Path(__file__).with_name("digits.npz"))
