"""Makes the README's picture from the sample's digits: python scripts/make_read_picture.py"""

from pathlib import Path

import numpy as np
from PIL import Image

import fastdigits as fd
from pages import BLUE_LINES, Style, compose, copied

PICTURE = Path(__file__).parents[1] / "docs/images/read-digits.jpg"
STYLE = Style(
    height=50, margin=0.7, spacing=0.3, ink=(25, 40, 130), ruling=BLUE_LINES, grid=True,
    degrees=3, shadow=0.4, blur=0.5, noise=3,
)  # fmt: skip

if __name__ == "__main__":
    writer = copied(*fd.load_dataset("sample", split="test"))
    photo, _ = compose("3141592\n2718 280\n6022140", writer, STYLE, np.random.default_rng(1))
    reading = fd.read_digits(photo)
    both = Image.new("RGB", (2 * photo.width + 12, photo.height), "white")
    both.paste(photo)
    both.paste(reading.annotate(photo), (photo.width + 12, 0))
    both.save(PICTURE, quality=80, optimize=True)
    print(reading.text)
