"""Composes pictures of handwriting whose text and boxes are known."""

import io
from dataclasses import dataclass, replace

import numpy as np
from PIL import Image, ImageDraw, ImageFilter
from scipy import interpolate, ndimage

# Each digit is strokes of x, y points on a 10 x 10 square; a stroke of four or more is a curve.
STROKES = {
    "0": ["5,0 2,3 2,7 5,10 8,7 8,3 5,0"],
    "1": ["5.5,0 4.5,10"],
    "2": ["2,2 5,0 7.5,2 6,6 2,10", "2,10 8.5,9.7"],
    "3": ["2,1 5,0 7,2 4,4.7", "4,4.7 7.5,6.5 6,9.5 2,9"],
    "4": ["3,0 1.5,6 8.5,5.7", "7,0.5 6.3,10"],
    "5": ["8,0 3,0.3 2.5,4.5", "2.5,4.5 6,4 7.5,7 5,10 2,9"],
    "6": ["7,0 3,3.5 2.5,8 5,10 7.5,7.5 5.5,5.5 2.6,7.5"],
    "7": ["1.5,0.3 8,0 4.5,10"],
    "8": ["5,4.7 2.7,2.3 5,0 7.3,2.2 5,4.7 2.4,7.6 5,10 7.5,7.6 5,4.7"],
    "9": ["7.5,1.5 5,0 2.5,2.5 4.5,5 7.5,2", "7.5,1.5 6.3,10"],
}
# The same digits from a writer who lifts the pen, and leaves a gap.
LIFTED = STROKES | {
    "0": ["4.4,0 2,3 2,7 4.4,10", "5.6,0 8,3 8,7 5.6,10"],
    "4": ["2.7,0 1.5,5.7 5.6,5.5", "7.2,0 6.6,10"],
    "5": ["4.3,0.3 9,0", "3,0.5 2.5,4.5", "2.5,4.5 6,4 7.5,7 5,10 2,9"],
    "7": ["1,0.3 6.8,0", "8,0.2 4.5,10"],
    "9": ["6.3,0.7 4,0.2 2,2.8 4,5 6.2,3.6", "7.7,0.3 6.6,10"],
}


def drawn(pen=0.07, strokes=STROKES):
    """Return a writer that draws wobbly strokes; `pen` is their width over the digit's height."""

    def write(digit, height, rng):
        side = 4 * height
        image = Image.new("L", (side, side))
        draw = ImageDraw.Draw(image)
        slant, stretch, radius = rng.uniform(-0.2, 0.1), rng.uniform(0.85, 1.1), pen * height
        for stroke in strokes[digit]:
            points = np.array([point.split(",") for point in stroke.split()], float) - 5
            points += 0.15 * np.sin(points[:, ::-1] + 9 * slant)
            steps = np.arange(len(points))
            curve = interpolate.make_interp_spline(steps, points, k=3 if len(points) > 3 else 1)
            x, y = curve(np.linspace(0, steps[-1], 40)).T * height / 5
            path = list(zip(x * stretch + slant * y + side / 2, y + side / 2, strict=True))
            draw.line(path, fill=255, width=round(2 * radius))
            for x, y in path:
                draw.ellipse((x - radius, y - radius, x + radius, y + radius), fill=255)
        return image.reduce(2)

    return write


def copied(images, labels):
    """Return a writer that enlarges MNIST's digits."""

    def write(digit, height, rng):
        image = Image.fromarray(images[rng.choice(np.flatnonzero(labels == int(digit)))])
        image = image.resize((round(1.4 * height),) * 2, Image.Resampling.BICUBIC)
        return image.point(lambda value: min(255, max(0, 2 * value - 100)))

    return write


@dataclass(frozen=True)
class Style:
    """How a page looks. Lengths other than `height` and `size` are in digit heights."""

    height: int = 48
    size: tuple[int, int] | None = None  # by default, the writing and its margin
    margin: float = 1.2
    spacing: float = 0.35
    paper: tuple[int, int, int] = (245, 243, 235)
    ink: tuple[int, int, int] = (25, 25, 40)
    ruling: tuple[int, int, int] | None = None
    grid: bool = False
    table: tuple[int, int, int] | None = None
    degrees: float = 0
    shadow: float = 0  # the share of the light that it takes
    specks: int = 0
    blur: float = 0
    noise: float = 0
    jpeg: int | None = None


PHOTO = Style(shadow=0.45, degrees=4, blur=0.7, noise=5, jpeg=70)
BLUE_LINES = (150, 175, 215)
STYLES = {
    "scan": Style(),
    "small writing": Style(height=18, noise=2),
    "close writing": Style(spacing=0.15),
    "photo": PHOTO,
    "deep shadow": replace(PHOTO, shadow=0.7, noise=3),
    "turned": replace(PHOTO, degrees=-15),
    "noisy": replace(PHOTO, noise=16, jpeg=None),
    "coarse JPEG": replace(PHOTO, jpeg=15),
    "specks": replace(PHOTO, specks=40),
    "ruled": replace(PHOTO, ruling=BLUE_LINES),
    "ruled in black": Style(ruling=(30, 30, 30), degrees=1, noise=3),
    "squared": replace(PHOTO, ruling=BLUE_LINES, grid=True, ink=(30, 40, 140), degrees=-7),
    "pencil": replace(PHOTO, ink=(165, 165, 165), noise=3),
    "pencil on squares": replace(PHOTO, ink=(130, 130, 130), ruling=(190, 200, 215), grid=True),
    "red on yellow": replace(PHOTO, ink=(220, 40, 40), paper=(250, 235, 120)),
    "yellow on white": Style(ink=(250, 220, 30), paper=(255, 255, 255)),
    "chalk": replace(PHOTO, ink=(225, 225, 215), paper=(40, 65, 50)),
    "on a dark table": replace(PHOTO, table=(70, 45, 30)),
    "ruled, on a table": replace(PHOTO, table=(150, 110, 70), ruling=BLUE_LINES),
    "framed blackboard": replace(PHOTO, ink=(230,) * 3, paper=(35,) * 3, table=(200, 190, 170)),
}


def random_text(rng, lines=3, length=7):
    return "\n".join("".join(map(str, rng.integers(0, 10, length))) for _ in range(lines))


def compose(text, writer, style, rng):
    """Return a picture of the text, and the box of each digit in reading order."""
    cover, owners = _write(text, writer, style, rng)
    sheet = Image.new("RGB", cover.size, style.paper)
    _rule(sheet, style, rng)
    sheet.paste(style.ink, mask=cover)
    for x, y in rng.random((style.specks, 2)) * sheet.size:
        side = rng.uniform(0.02, 0.07) * style.height
        ImageDraw.Draw(sheet).ellipse((x, y, x + side, y + side), fill=style.ink)

    turn = {"angle": style.degrees, "expand": True}
    sheet = sheet.rotate(
        resample=Image.Resampling.BILINEAR, fillcolor=style.table or style.paper, **turn
    )
    boxes = [
        (columns.start, rows.start, columns.stop, rows.stop)
        for rows, columns in ndimage.find_objects(np.asarray(owners.rotate(**turn)))
    ]
    return _photograph(sheet, style, rng), boxes


def _write(text, writer, style, rng):
    """Return how far ink covers each pixel, and the number of the digit that covers it."""
    height, placed, right, bottom = style.height, [], 1, 1
    for row, line in enumerate(text.split("\n")):
        x = 0
        for character in line:
            if character == " ":
                x += height
                continue
            glyph = writer(character, round(height * rng.uniform(0.88, 1.12)), rng)
            glyph = glyph.crop(glyph.getbbox())
            y = round(height * (1.8 * row + rng.uniform(0, 0.15) * (len(text) > 1)))
            placed.append((glyph, x, y))
            right, bottom = max(right, x + glyph.width), max(bottom, y + glyph.height)
            x += glyph.width + round(height * style.spacing * rng.uniform(0.7, 1.3))
    margin = round(2 * style.margin * height)
    size = style.size or (right + margin, bottom + margin)
    cover, owners = Image.new("L", size), Image.new("I", size)
    for number, (glyph, x, y) in enumerate(placed, 1):
        corner = (x + (size[0] - right) // 2, y + (size[1] - bottom) // 2)
        cover.paste(255, corner, glyph)
        owners.paste(number, corner, glyph.point(lambda value: 255 * (value > 100)))
    return cover, owners


def _rule(sheet, style, rng):
    if style.ruling:
        draw, width = ImageDraw.Draw(sheet), max(1, round(style.height / 30))
        pitch = style.height * (rng.uniform(0.6, 1.0) if style.grid else rng.uniform(1.2, 1.8))
        for at in np.arange(rng.uniform(0, pitch), max(sheet.size), pitch):
            draw.line((0, at, sheet.width, at), style.ruling, width)
            if style.grid:
                draw.line((at, 0, at, sheet.height), style.ruling, width)
        if not style.grid:
            draw.line((style.height / 2, 0, style.height / 2, sheet.height), (220, 120, 130), width)


def _photograph(sheet, style, rng):
    pixels = np.asarray(sheet.filter(ImageFilter.GaussianBlur(style.blur)), np.float32)
    if style.shadow:
        # Light that fades across the page, and the curved edge of something in its way.
        y, x = np.ogrid[-1 : 1 : sheet.height * 1j, -1 : 1 : sheet.width * 1j]
        angle, softness = rng.uniform(0, 2 * np.pi), 10 ** rng.uniform(-2.3, -0.7)
        across = x * np.cos(angle) + y * np.sin(angle) + 0.15 * np.sin(4 * x + 3 * y + angle)
        shade = 0.4 + 0.4 * np.tanh(across / softness) + 0.1 * (x + 1)
        pixels = pixels * (1 - style.shadow * shade[..., None]).astype(np.float32)
    if style.noise:
        pixels = pixels + style.noise * rng.standard_normal((*pixels.shape[:2], 1), np.float32)
    picture = Image.fromarray(pixels.clip(0, 255).astype(np.uint8))
    if style.jpeg:
        picture.save(stream := io.BytesIO(), "JPEG", quality=style.jpeg)
        picture = Image.open(stream)
    return picture


def close_ones(writer, rng):
    """Return a picture of 11 whose boxes overlap, or are up to a quarter of a height apart."""
    return compose("11", writer, Style(spacing=rng.uniform(-0.1, 0.2), margin=0.6), rng)[0]


def touching_pair(writer, rng):
    """Return a picture of two digits, the second pushed to the left until their ink overlaps."""
    first, second = (np.zeros((120, 240), np.uint8) for _ in range(2))
    for layer, centre in ((first, 80), (second, 160)):
        glyph = writer(str(rng.integers(10)), 48, rng)
        glyph = np.asarray(glyph.crop(glyph.getbbox()))
        top, left = 60 - len(glyph) // 2, centre - glyph.shape[1] // 2
        layer[top : top + len(glyph), left : left + glyph.shape[1]] = glyph
    while np.count_nonzero(np.minimum(first, second) > 128) < 8:
        second = np.roll(second, -1, axis=1)
    return ~np.maximum(first, second)
