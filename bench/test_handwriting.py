"""No other library reads a page without a neural network, so these jobs have no peer."""

import numpy as np
import pytest
from PIL import Image

import fastdigits as fd

# The picture's size, the side of each digit's tile, and the rows and columns of digits.
PAGES = {
    "one digit, 280 x 280": ((280, 280), 280, 1, 1),
    "40 digits, 12-megapixel JPEG": ((4000, 3000), 200, 4, 10),
    "600 digits, 2-megapixel JPEG": ((1700, 1200), 56, 20, 30),
}


@pytest.mark.parametrize("job", PAGES)
def test_read_digits(race, job, tmp_path):
    size, side, rows, columns = PAGES[job]
    X, _ = fd.load_dataset("sample", split="train")
    tiles = X[: rows * columns].reshape(rows, columns, 28, 28).swapaxes(1, 2).reshape(rows * 28, -1)
    ink = Image.fromarray(tiles).resize((columns * side, rows * side))
    page = Image.new("RGB", size, (235, 230, 220))
    page.paste((30, 30, 90), ((size[0] - ink.width) // 2, (size[1] - ink.height) // 2), ink)
    light = np.linspace(1, 0.6, size[0], dtype=np.float32)[:, None]
    Image.fromarray((np.asarray(page) * light).astype(np.uint8)).save(path := tmp_path / "page.jpg")

    reading = race(f"read_digits: {job}", "fastdigits", lambda: fd.read_digits(path))
    assert len(reading.digits) == pytest.approx(rows * columns, rel=0.02)
