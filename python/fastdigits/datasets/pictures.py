"""One picture, read as a person sees it."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from fastdigits._arrays import Array
from fastdigits.datasets.files import DataError, Source, open_data

if TYPE_CHECKING:
    from PIL.Image import Image

# Pillow knows many more, some of which it hands to other programs.
_FORMATS = {
    "PNG": ".png",
    "JPEG": ".jpg .jpeg .jfif",
    "BMP": ".bmp",
    "GIF": ".gif",
    "TIFF": ".tif .tiff",
    "WEBP": ".webp",
    "PPM": ".pbm .pgm .ppm .pnm",
}
# Pictures that cannot be read count too, so that they are refused and not passed over.
_SUFFIXES = {*" ".join(_FORMATS.values()).split(), ".heic", ".heif", ".avif"}


def open_picture(picture: "Source | Image | ArrayLike", *, grey: bool = False) -> Array:
    """Read a picture upright, opaque and in bytes.

    EXIF rotation is applied; palettes, CMYK and 16-bit values are converted; ink on a transparent
    background is laid on white or black, whichever shows it.

    Parameters
    ----------
    picture : path, Pillow image or array
        An array is (height, width), or has 1 to 4 channels last: grey, grey and alpha, RGB, RGBA.
        Its values run from 0 to 1, to 255 or, for integers, to 65535.
    grey : bool
        Convert colour to grey.

    Returns
    -------
    ndarray of uint8
        (height, width) if `grey` is set or the picture has no colour, else (height, width, 3).
    """
    from PIL import Image

    if isinstance(picture, str | os.PathLike):
        image = _decode(picture)
    else:
        image = _plain(picture if isinstance(picture, Image.Image) else _from_array(picture))
    pixels = np.array(image.convert("L") if grey else image)
    if pixels.ndim == 3 and all(np.array_equal(pixels[..., 0], pixels[..., c]) for c in (1, 2)):
        return pixels[..., 0].copy()
    return pixels


def is_picture(path: Path) -> bool:
    """Tell whether a file is named like a picture, gzipped or not."""
    return Path(path.name.lower().removesuffix(".gz")).suffix in _SUFFIXES


def _decode(path: Source) -> "Image":
    from PIL import Image, UnidentifiedImageError

    with open_data(path) as stream:
        try:
            return _plain(Image.open(stream, formats=list(_FORMATS)))
        except UnidentifiedImageError:
            raise DataError(path, f"not a picture in {', '.join(_FORMATS)} format") from None
        except (OSError, SyntaxError, Image.DecompressionBombError) as error:
            raise DataError(path, f"cannot read the picture: {error}") from error


def _plain(image: "Image") -> "Image":
    """Return the image upright, in mode L or RGB."""
    from PIL import Image, ImageOps

    image = ImageOps.exif_transpose(image)
    if image.mode.startswith(("I", "F")):  # Pillow's own conversion clips these to white
        return _from_array(np.asarray(image))
    if image.has_transparency_data:
        image = image.convert("RGBA")
        if image.getchannel("A").getextrema()[0] != 255:
            image = Image.alpha_composite(Image.new("RGBA", image.size, _backdrop(image)), image)
    return image.convert("L" if image.mode in ("1", "L") else "RGB")


def _backdrop(image: "Image") -> tuple[int, ...]:
    """Choose the colour that shows through the transparent parts of an RGBA image."""
    from PIL import ImageStat

    image = image.crop(image.getbbox())
    alpha = np.asarray(image.getchannel("A"))
    visible = alpha > alpha.max() // 2
    tones = np.asarray(image.convert("L"))[visible]
    # A solid shape with marks on it is a sheet of paper, and the backdrop continues the sheet.
    if visible.mean() > 0.75 and np.ptp(tones) > 64:
        return tuple(ImageStat.Stat(image.convert("RGB"), image.getchannel("A")).median)
    return (0, 0, 0) if tones.size and tones.mean() > 160 else (255, 255, 255)


def _from_array(picture: ArrayLike) -> "Image":
    from PIL import Image

    pixels = np.asarray(picture)
    if pixels.ndim == 3 and pixels.shape[2] == 1:
        pixels = pixels[..., 0]
    has_layout = pixels.ndim == 2 or (pixels.ndim == 3 and pixels.shape[2] <= 4)
    if not has_layout or pixels.size == 0 or pixels.dtype.kind not in "buif":
        raise ValueError(
            "a picture is a path, or an array of numbers of shape (height, width) or "
            f"(height, width, 1 to 4 channels), not {pixels.dtype} of shape {pixels.shape}"
        )
    if pixels.dtype != np.uint8:
        scaled = pixels.astype(np.float64) * (255 / _white_level(pixels))
        pixels = np.rint(scaled).clip(0, 255).astype(np.uint8)
    return Image.fromarray(np.ascontiguousarray(pixels))


def _white_level(pixels: Array) -> int:
    low, high = float(pixels.min()), float(pixels.max())
    is_float = pixels.dtype.kind == "f"
    overshoot = 0.25 if is_float else 0  # resampling and noise stray a little past the range
    for white in (1, 255) if is_float else (1, 255, 65535):
        fits = -overshoot * white <= low and high <= (1 + overshoot) * white
        # Standardised values, such as -1 to 1, would pass for a black picture in 0 to 255.
        if fits and (white == 1 or not is_float or high > 16 or low >= 0):
            return white
    raise ValueError(
        f"pixel values must lie in the range 0 to 1 or 0 to 255, not {low:g} to {high:g}"
    )
