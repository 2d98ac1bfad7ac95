import gzip

import numpy as np
import pytest
from PIL import ExifTags, Image

import fastdigits as fd
from fastdigits.datasets import load_input, load_train_test, open_picture
from fastdigits.datasets.appearance import background_of

DIGITS = fd.load_dataset("sample", split="test")[0][:12]
DIGIT = DIGITS[0]


def save(path, pixels, mode=None, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).convert(mode).save(path, **options)
    return path


@pytest.mark.parametrize(
    ("mode", "suffix"),
    [("L", "pgm"), ("P", "png"), ("P", "gif"), ("RGB", "bmp"), ("RGBA", "png"), ("CMYK", "tif")],
)
def test_modes(tmp_path, mode, suffix):
    path = save(tmp_path / f"a.{suffix}", DIGIT, mode)
    np.testing.assert_array_equal(open_picture(path), DIGIT, strict=True)


@pytest.mark.parametrize("zoom", [1, 20])
@pytest.mark.parametrize(
    ("suffix", "compression"),
    [*((s, None) for s in ("png", "jpg", "bmp", "gif", "tif", "webp", "pgm")), ("tif", "tiff_lzw")],
)
def test_gzipped_pictures(tmp_path, suffix, compression, zoom):
    pixels = np.random.default_rng(0).integers(256, size=(28 * zoom, 28 * zoom), dtype=np.uint8)
    plain = save(tmp_path / f"a.{suffix}", pixels, compression=compression)
    (tmp_path / f"b.{suffix}.gz").write_bytes(gzip.compress(plain.read_bytes()))
    np.testing.assert_array_equal(load_input(tmp_path).X, [open_picture(plain)] * 2)


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP"])
def test_a_picture_with_no_suffix(tmp_path, kind):
    path = save(tmp_path / "download", DIGIT, format=kind)
    np.testing.assert_array_equal(load_input(path).X, [open_picture(path)])


def test_sixteen_bits(tmp_path):
    path = save(tmp_path / "a.png", DIGIT.astype(np.uint16) * 257)
    np.testing.assert_array_equal(open_picture(path), DIGIT, strict=True)


def test_exif_rotation(tmp_path):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6  # turn clockwise to show
    path = save(tmp_path / "a.png", np.rot90(DIGIT[2:]), exif=exif)
    np.testing.assert_array_equal(open_picture(path), DIGIT[2:])


@pytest.mark.parametrize(("ink", "expected"), [(0, 255 - DIGIT), (255, DIGIT)])
@pytest.mark.parametrize("channels", [1, 3])
def test_ink_on_a_transparent_background(tmp_path, channels, ink, expected):
    path = save(tmp_path / "a.png", np.dstack([np.full_like(DIGIT, ink)] * channels + [DIGIT]))
    np.testing.assert_array_equal(open_picture(path), expected)


def test_a_transparent_margin_continues_the_paper():
    picture = np.pad(np.dstack([255 - DIGIT, np.full_like(DIGIT, 255)]), [(9, 9), (9, 9), (0, 0)])
    np.testing.assert_array_equal(open_picture(picture), 255 - np.pad(DIGIT, 9))


@pytest.mark.parametrize("array", [DIGIT / 255, DIGIT * 1.0, DIGIT.tolist(), DIGIT[..., None]])
def test_arrays_on_any_scale(array):
    np.testing.assert_array_equal(open_picture(array), DIGIT, strict=True)


@pytest.mark.parametrize("array", [DIGIT / 128 - 1, DIGIT * 9.0, DIGIT * np.nan])
def test_other_ranges_are_refused(array):
    with pytest.raises(ValueError, match="range 0 to 1 or 0 to 255"):
        open_picture(array)


def test_colour_is_kept_unless_grey_is_asked_for():
    colour = np.dstack(DIGITS[:3])
    np.testing.assert_array_equal(open_picture(colour), colour)
    np.testing.assert_allclose(
        open_picture(colour, grey=True), colour @ [0.299, 0.587, 0.114], atol=1
    )


@pytest.mark.parametrize("kept", [0, 5, 150])
def test_a_damaged_picture_is_named(tmp_path, kept):
    path = save(tmp_path / "a.png", DIGIT)
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(ValueError, match=r"a\.png: "):
        open_picture(path)


@pytest.mark.parametrize(
    "classes", [[0, 2, 10], ["bus", "test", "train"], ["007", "7", "x"]], ids=str
)
@pytest.mark.parametrize("inside", ["", "unpacked"])
def test_class_folders(tmp_path, classes, inside):
    for i, digit in enumerate(DIGITS):
        save(tmp_path / inside / str(classes[i // 4]) / f"{i}.PNG", digit, ["L", "RGB", "P"][i % 3])
    for litter in [".DS_Store", "._0.png", "Thumbs.db", ".ipynb_checkpoints/0.png"]:
        (path := tmp_path / inside / str(classes[0]) / litter).parent.mkdir(exist_ok=True)
        path.write_bytes(b"litter")

    X, y = fd.load_dataset(tmp_path)
    np.testing.assert_array_equal(X, DIGITS, strict=True)
    assert y.tolist() == np.repeat(classes, 4).tolist()
    paths, _ = fd.load_dataset(tmp_path, as_paths=True)
    np.testing.assert_array_equal([open_picture(path) for path in paths], DIGITS)


def test_mixed_sizes_are_prepared_alike_for_training_testing_and_prediction(tmp_path):
    pictures = [np.kron(digit, np.ones((3 + i, 4), np.uint8)) for i, digit in enumerate(DIGITS[:4])]
    for i, picture in enumerate(pictures):
        save(tmp_path / "training" / "1a"[i // 2] / f"{i}.png", picture)
    lone = save(tmp_path / "testing/1/0.png", pictures[0])

    data = load_train_test([tmp_path])
    assert data.X_train.shape == (4, 64, 51)
    assert data.y_test.tolist() == ["1"]
    np.testing.assert_array_equal(data.X_test, data.X_train[:1])
    X_test, y_test = fd.load_dataset(tmp_path, split="test")
    np.testing.assert_array_equal(X_test, data.X_test)
    assert y_test.tolist() == ["1"]
    np.testing.assert_array_equal(load_input(lone, sample_shape=(64, 51)).X, data.X_test)


def test_dark_on_light_is_inverted_for_a_model_of_light_on_dark(tmp_path):
    paths = [save(tmp_path / "1.png", 255 - DIGIT), save(tmp_path / "2.png", DIGIT)]
    samples = load_input(tmp_path, sample_shape=(784,), background=background_of(DIGITS))
    np.testing.assert_array_equal(samples.X, [DIGIT.ravel()] * 2)
    assert samples.names == list(map(str, paths))
    assert samples.y is None


def test_only_pictures_unlike_the_training_data_are_framed(tmp_path):
    save(tmp_path / "1.png", np.pad(DIGIT, (30, 0)))
    save(tmp_path / "2.png", DIGIT)
    samples = load_input(tmp_path, sample_shape=(28, 28), frame=lambda picture: picture[30:, 30:])
    np.testing.assert_array_equal(samples.X, [DIGIT] * 2)


def test_a_picture_beside_class_folders_is_predicted_but_not_trained_on(tmp_path):
    for name in ["a/1.png", "b/1.png", "cover.png"]:
        save(tmp_path / name, DIGIT)
    assert fd.load_dataset(tmp_path)[1].tolist() == ["a", "b"]
    assert len(load_input(tmp_path).X) == 3


def test_backgrounds():
    assert background_of(255 - DIGITS.reshape(12, -1)) == "light"
    assert background_of(DIGITS / 127 - 1) == "dark"
    assert background_of(np.concatenate([DIGITS, 255 - DIGITS])) is None
    assert background_of(np.random.default_rng(0).random((12, 28, 28))) is None
