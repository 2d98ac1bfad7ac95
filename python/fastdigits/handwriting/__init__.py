"""Reads handwritten digits in photos, scans, screenshots and drawings.

A model that is right on MNIST fails on a photo because nothing else looks like MNIST. Nearly all
of this package is there to make each digit look so:

- `loading` opens the picture at a working size;
- `polarity` makes its ink dark and its paper light, by the `canvas` if it is a screenshot;
- `paper` measures how far each pixel stands out from the paper, whatever the light;
- `ruling` erases the lines of ruled and squared paper;
- `marks` cuts what is left into connected marks;
- `grouping` joins marks into digits;
- `framing` redraws each digit at MNIST's size and stroke width;
- `recognition` classifies them all in one batch;
- `layout` puts them in reading order.
"""

from fastdigits.handwriting.reading import Digit, Reading, frame_digit, read_digits

__all__ = ["Digit", "Reading", "frame_digit", "read_digits"]
