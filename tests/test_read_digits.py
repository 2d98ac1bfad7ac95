import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageOps
from scipy import ndimage
from threadpoolctl import threadpool_limits

import fastdigits as fd
from fastdigits.handwriting import frame_digit, marks, morphology
from pages import LIFTED, PHOTO, STYLES, Style, close_ones, compose, copied, drawn, touching_pair

TEXT = "3141592\n6535897\n4062180"
PEN = drawn()


def page(text=TEXT, style=STYLES["scan"], writer=PEN):
    return compose(text, writer, style, np.random.default_rng(0))


def assert_reads(picture, text, boxes=None, slack=3):
    reading = fd.read_digits(picture)
    assert reading.text == text
    assert [digit.value for digit in reading.digits] == [int(c) for c in "".join(text.split())]
    if boxes:
        np.testing.assert_allclose([digit.box for digit in reading.digits], boxes, atol=slack)


@pytest.fixture(scope="module")
def sample():
    return fd.load_dataset("sample", split="test")


@pytest.mark.parametrize("name", STYLES)
def test_page_of_each_kind(name):
    picture, boxes = page(style=STYLES[name])
    assert_reads(picture, TEXT, boxes, slack=12 if name == "specks" else 8)  # one abuts a digit


@pytest.mark.parametrize("name", STYLES)
def test_one_large_digit_of_each_kind(name):
    digit = str(list(STYLES).index(name) % 10)
    assert_reads(page(digit, replace(STYLES[name], height=110, margin=0.7, specks=4))[0], digit)


@pytest.mark.parametrize("name", STYLES)
def test_blank_page_of_each_kind(name):
    assert_reads(page("", replace(STYLES[name], size=(480, 360)))[0], "")


@pytest.mark.parametrize(
    ("name", "seed"), [("coarse JPEG", 1003), ("specks", 1036), ("pencil on squares", 1048)]
)
def test_blank_page_with_marks_that_resemble_digits(name, seed):
    style = replace(STYLES[name], size=(640, 480))
    assert_reads(compose("", PEN, style, np.random.default_rng(seed))[0], "")


def test_a_small_digit_among_specks_is_kept():
    picture, boxes = page("3", Style(height=14, size=(320, 240)))
    for x in range(10, 320, 20):
        ImageDraw.Draw(picture).ellipse((x, 30, x + 4, 34), "black")
    assert_reads(picture, "3", boxes)


@pytest.mark.parametrize("shape", [(1, 1), (1, 700), (700, 2), (28, 28), (200, 300, 4)])
@pytest.mark.parametrize("value", [0, 128, 255])
def test_flat_picture(shape, value):
    picture = np.full(shape, value, np.uint8)
    assert_reads(picture, "")
    np.testing.assert_array_equal(frame_digit(picture), np.zeros((28, 28), np.uint8), strict=True)


@pytest.mark.parametrize("smoothness", [0, 1, 4])
def test_blank_but_grainy_paper(smoothness):
    grain = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(400, 500)), smoothness)
    assert_reads(180 + 7 * grain / grain.std(), "")


@pytest.mark.parametrize("pen", [0.015, 0.04, 0.17])
def test_thin_and_thick_pens(pen):
    assert_reads(page("0123456789", Style(height=90), drawn(pen))[0], "0123456789")


@pytest.mark.parametrize("text", ["0", "4", "5", "7", "9", "40579\n97540"])
def test_digits_in_two_strokes(text):
    picture, boxes = page(text, Style(height=80), drawn(0.06, LIFTED))
    assert ndimage.label(np.asarray(picture)[..., 0] < 128)[1] >= 2 * len(boxes)
    assert_reads(picture, text, boxes)


def test_digit_in_dashes():
    picture = np.array(page("3", Style(height=90))[0])
    picture[np.arange(len(picture)) % 16 < 5] = Style().paper
    assert_reads(picture, "3")


@pytest.mark.parametrize("text", ["1", "11", "1111", "17", "61", "1\n1\n1", "0\n0", "10\n01"])
@pytest.mark.parametrize("height", [40, 250])
def test_simple_digits_are_neither_ruling_nor_parts(text, height):
    assert_reads(page(text, Style(height=height, margin=0.3), drawn(0.05))[0], text)


@pytest.mark.parametrize("text", [*"0123456789", "2748"])
@pytest.mark.parametrize("pen", [0.04, 0.16])
def test_cropped_to_the_ink(text, pen):
    picture, _ = page(text, Style(height=70, margin=0), drawn(pen))
    assert_reads(picture, text)
    assert_reads(ImageOps.invert(picture), text)


def test_spaces_only_at_unusual_gaps():
    assert_reads(page("12 345\n678 90")[0], "12 345\n678 90")
    assert_reads(page("12345", Style(spacing=1.5))[0], "12345")


@pytest.mark.parametrize("degrees", [-25, 12])
def test_reading_order_of_a_turned_page(degrees):
    text = "23456789023456\n78\n902345678"
    assert_reads(page(text, replace(PHOTO, height=30, degrees=degrees))[0], text)


def test_frames_underlines_and_points_are_not_digits():
    picture, boxes = page("258")
    draw, (width, height) = ImageDraw.Draw(picture), picture.size
    draw.rectangle((12, 12, width - 12, height - 12), outline="black", width=2)
    draw.line((40, height - 35, width - 40, height - 38), "black", 3)
    x, y = (boxes[0][2] + boxes[1][0]) / 2, boxes[0][3] + 6
    draw.ellipse((x - 2, y - 2, x + 2, y + 2), "black")
    assert_reads(picture, "258", boxes)


@pytest.mark.parametrize("digit", "0268")
@pytest.mark.parametrize("dark_canvas", [False, True])
def test_canvas_in_a_window(digit, dark_canvas):
    drawing, [box] = page(digit, Style(height=170, size=(280, 280)))
    window = Image.new("RGB", (440, 450), (40, 42, 48))
    window.paste(drawing, (80, 80))
    for left in (80, 190):
        ImageDraw.Draw(window).rectangle((left, 385, left + 90, 420), "white")
        ImageDraw.Draw(window).text((left + 15, 393), "Clear", "black", font_size=15)
    assert_reads(ImageOps.invert(window) if dark_canvas else window, digit, [np.add(box, 80)])


def test_a_button_is_no_canvas():
    picture, boxes = page("3", Style(height=150, size=(300, 400)))
    ImageDraw.Draw(picture).rectangle((80, 345, 220, 390), "navy")
    ImageDraw.Draw(picture).text((110, 355), "Predict", "white", font_size=20)
    assert_reads(picture, "3", boxes)


@pytest.mark.parametrize("width", [20, 50])
def test_a_straight_bar_is_a_one(width):
    picture = Image.new("L", (240, 280), 255)
    ImageDraw.Draw(picture).rounded_rectangle((100, 15, 100 + width, 265), 8, 0)
    assert_reads(picture, "1")


def test_two_canvases_are_both_read():
    window = Image.new("RGB", (900, 600), "black")
    for digit, left in (("3", 150), ("7", 500)):
        window.paste(page(digit, Style(height=130, size=(240, 240)))[0], (left, 150))
    assert_reads(window, "37")


@pytest.mark.parametrize("text", ["", "28507"])
def test_boxes_of_a_form_are_not_digits(text):
    form = Image.new("RGB", (600, 200), Style().paper)
    for i in range(5 if text else 1):
        form.paste(page(text[i : i + 1], Style(height=60, size=(90, 110)))[0], (55 + 100 * i, 45))
        ImageDraw.Draw(form).rectangle((50 + 100 * i, 40, 150 + 100 * i, 160), None, "black", 2)
    assert_reads(form, text)


def test_ink_as_bright_as_its_paper():
    assert_reads(page(style=Style(ink=(255, 0, 0), paper=(0, 130, 0)))[0], TEXT)


def test_sheet_on_a_wooden_table():
    grain = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(600, 800, 1)), (1, 20, 0))
    table = Image.fromarray(((130, 90, 55) * (1 + 0.12 * grain / grain.std())).astype(np.uint8))
    table.paste(page()[0], (170, 120))
    assert_reads(table, TEXT)


def test_twelve_megapixels_turned_by_exif(tmp_path):
    picture, boxes = page(style=Style(height=40, size=(1000, 750), shadow=0.4, noise=3))
    exif = Image.Exif()
    exif[0x0112] = 6
    stored = picture.transpose(Image.Transpose.ROTATE_90).resize((3000, 4000))
    stored.save(tmp_path / "photo.jpg", exif=exif)
    assert_reads(tmp_path / "photo.jpg", TEXT, (4 * np.array(boxes)).tolist(), slack=8)


def test_every_form_of_a_picture(tmp_path):
    picture, boxes = page("2580", Style(paper=(255,) * 3, ink=(0,) * 3))
    grey = np.asarray(picture.convert("L"))
    files = {
        "black on clear.png": np.dstack([0 * grey] * 3 + [~grey]),
        "white on clear.png": np.dstack([0 * grey + 255, ~grey]),
        "16 bits.png": grey * np.uint16(257),
        "12 of 16 bits.png": grey * np.uint16(16),
        "10 of 16 bits.png": grey * np.uint16(4),
        "1 of 8 bits.png": grey // 128,
        "1 bit.png": grey > 128,
        "floats.tiff": grey / np.float32(255),
    }
    for name, pixels in files.items():
        Image.fromarray(pixels).save(tmp_path / name)
    picture.convert("P").save(tmp_path / "palette.gif")
    picture.convert("CMYK").save(tmp_path / "print.jpg")
    for form in (*tmp_path.iterdir(), picture, grey / 255, ~grey, grey.tolist()):
        assert_reads(form, "2580", boxes)


def test_mnist_images_as_they_are(sample):
    X, y = sample
    texts = [fd.read_digits(~image if i % 2 else image).text for i, image in enumerate(X[:100])]
    assert np.sum(np.array(texts) == y[:100].astype(str)) >= 98


def test_framing_undoes_enlargement_and_inversion(sample):
    for image in sample[0][:20]:
        canvas = Image.new("L", (400, 300), 255)
        canvas.paste(Image.fromarray(~image).resize((200, 200)), (170, 20))
        framed = frame_digit(canvas)
        assert np.corrcoef(framed.ravel(), image.ravel())[0, 1] > 0.75
        np.testing.assert_allclose(ndimage.center_of_mass(framed), 14, atol=0.3)


def test_touching_digits_get_a_low_confidence(sample):
    rng = np.random.default_rng(0)
    pairs = [fd.read_digits(touching_pair(copied(*sample), rng)).digits for _ in range(100)]
    assert sum(digits[0].confidence < 0.5 for digits in pairs) >= 96
    assert min(digit.confidence for digit in fd.read_digits(page()[0]).digits) > 0.5
    (run,) = fd.read_digits(page("8080", Style(spacing=-0.1))[0]).digits
    assert run.confidence < 0.05


def test_close_ones_are_not_joined(sample):
    rng, writer = np.random.default_rng(0), copied(*sample)
    pictures = [close_ones(writer, rng) for _ in range(60)]
    apart = [p for p in pictures if ndimage.label(np.asarray(p)[..., 0] < 220)[1] == 2]
    assert len(apart) > 40
    assert sum(fd.read_digits(picture).text != "11" for picture in apart) <= 2


def test_halves_of_a_broken_digit_are_joined_or_doubted(sample):
    rng, fooled = np.random.default_rng(0), 0
    for digit in "02345689" * 8:
        picture = np.array(compose(digit, copied(*sample), Style(margin=0.6), rng)[0])
        picture[:, picture.shape[1] // 2 :][:, :2] = Style().paper
        digits = fd.read_digits(picture).digits
        fooled += len(digits) > 1 and min(d.confidence for d in digits) > 0.5
    assert fooled <= 5


def test_real_drawings_and_photos(data_path):
    paths = list(data_path("handwriting").glob("*/*"))
    wrong = [path for path in paths if fd.read_digits(path).text != path.parent.name]
    assert len(paths) == 55
    assert len(wrong) <= 2, wrong


def test_threads_change_nothing():
    readings = set()
    for threads in (1, 2, 7):
        with threadpool_limits(threads):
            readings.add(fd.read_digits(page(style=PHOTO)[0]))
    assert len(readings) == 1


def test_own_model_gives_its_labels(sample):
    model = fd.KNeighborsClassifier(3).fit(sample[0], np.array(list("abcdefghij"))[sample[1]])
    assert fd.read_digits(page("101")[0], model).text == "bab"


def test_annotation_draws_only_round_the_digits():
    picture, [(left, top, right, bottom)] = page("7")
    before = np.array(picture)
    changed = (np.asarray(fd.read_digits(picture).annotate(picture)) != before).any(axis=2)
    assert changed[top:bottom, left - 5 : left].any(axis=1).all()
    assert not changed[top + 5 : bottom - 5, left + 2 : right - 2].any()
    np.testing.assert_array_equal(picture, before)


def test_bad_input_is_named(tmp_path, monkeypatch):
    page()[0].save(path := tmp_path / "cut.jpg")
    path.write_bytes(path.read_bytes()[:2000])
    with pytest.raises(ValueError, match=r"cut\.jpg.*truncated"):
        fd.read_digits(path)
    with pytest.raises(FileNotFoundError, match=r"absent\.png"):
        fd.read_digits(tmp_path / "absent.png")
    with pytest.raises(ValueError, match="shape"):
        fd.read_digits(np.zeros((5, 28, 28)))
    with pytest.raises(TypeError, match="predict_proba"):
        fd.read_digits(page()[0], "model.npz")
    monkeypatch.setattr(marks, "MOST_MARKS", 20)
    with pytest.raises(ValueError, match="21 marks, and the limit is 20"):
        fd.read_digits(page()[0])


@pytest.mark.parametrize("seed", range(40))
def test_any_picture_gives_a_sound_reading(seed):
    rng = np.random.default_rng(seed)
    height, width = (2 ** rng.uniform(0, 8, 2)).astype(int)
    blots = ndimage.gaussian_filter(rng.normal(size=(height, width)), rng.uniform(0, 6, 2))
    for digit in fd.read_digits(blots > np.quantile(blots, rng.random())).digits:
        left, top, right, bottom = digit.box
        assert 0 <= left < right <= width
        assert 0 <= top < bottom <= height
        assert 0 <= digit.confidence <= 1


def test_morphology_agrees_with_scipy():
    image = np.random.default_rng(0).integers(0, 256, (23, 31), np.uint8)
    dilated = ndimage.maximum_filter(image, (7, 11), mode="constant")
    np.testing.assert_array_equal(morphology.dilate(image, 3, 5), dilated)
    closed = ndimage.grey_closing(np.pad(image, 7, mode="edge"), 7)[7:-7, 7:-7]
    np.testing.assert_array_equal(morphology.close(image, 7, continues=True), closed)


def test_needs_no_opencv():
    program = (
        "import sys, fastdigits as fd; sys.modules['cv2'] = None;"
        "X, y = fd.load_dataset('sample', split='test');"
        "assert fd.read_digits(X[0]).text == str(y[0])"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
