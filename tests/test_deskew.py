import numpy as np
import pytest
from scipy import ndimage
from threadpoolctl import threadpool_limits

import fastdigits as fd
from fastdigits import _core


def strokes(count, height, width):
    """Random ink, with paper along the border."""
    images = np.zeros((count, height, width), np.uint8)
    inner = np.random.default_rng(0).integers(0, 256, images[:, 1:-1, 1:-1].shape)
    images[:, 1:-1, 1:-1] = inner * (inner > 200)
    return images


def plain_deskew(image):
    image = image.astype(float)
    mean = np.array(ndimage.center_of_mass(image))
    covariance = np.cov(np.indices(image.shape).reshape(2, -1), aweights=image.ravel(), bias=True)
    shear = np.array([[1, 0], [np.clip(covariance[0, 1] / covariance[0, 0], -1, 1), 1]])
    offset = mean - shear @ (np.array(image.shape) - 1) / 2
    return ndimage.affine_transform(image, shear, offset, order=1, mode="grid-constant")


@pytest.mark.parametrize("shape", [(28, 28), (9, 17), (40, 7)])
@pytest.mark.parametrize(
    ("dtype", "result", "tolerance"),
    [("u1", "u1", 0.501), ("f4", "f4", 1e-3), (">f4", "f4", 1e-3), ("i8", "f8", 1e-3)],
)
def test_matches_an_affine_transform(shape, dtype, result, tolerance):
    images = strokes(10, *shape)
    upright = fd.Deskew().fit_transform(images.astype(dtype))
    assert upright.dtype == result
    np.testing.assert_allclose(upright, [plain_deskew(image) for image in images], atol=tolerance)


@pytest.mark.parametrize(
    ("gain", "paper"), [(1 / 255, 0), (2 / 255, -1), (-1, 255), (1, 1e9), (1e300, 0), (1e-300, 0)]
)
def test_scale_and_polarity_are_kept_and_change_nothing_else(gain, paper):
    images = strokes(5, 12, 12).astype(float)
    upright = fd.Deskew().fit_transform(images * gain + paper)
    expected = fd.Deskew().fit_transform(images)
    np.testing.assert_allclose((upright - paper) / gain, expected, atol=1e-3)


def test_the_paper_is_the_median_of_the_border():
    images = strokes(5, 12, 12) + 40.0
    specked = images.copy()
    specked[:, 0, 0] = 0
    upright, expected = fd.Deskew().fit_transform(specked), fd.Deskew().fit_transform(images)
    np.testing.assert_allclose(upright[:, 4:], expected[:, 4:], atol=1e-3)


def test_channels_move_together():
    grey = strokes(5, 12, 10).astype(float)
    tint, paper = np.array([1, -0.5, 0]), np.array([0, 200, 30])
    upright = fd.Deskew().fit_transform(grey[..., None] * tint + paper)
    expected = fd.Deskew().fit_transform(grey)[..., None] * tint + paper
    np.testing.assert_allclose(upright, expected, atol=1e-3)


@pytest.mark.parametrize("shape", [(1, 1), (1, 5), (5, 1), (6, 6)])
def test_a_blank_image_is_unchanged(shape):
    images = np.full((2, *shape), 7.0)
    np.testing.assert_array_equal(fd.Deskew().fit_transform(images), images)


def test_flat_rows_stay_flat():
    images = strokes(4, 6, 8)
    upright = fd.Deskew(image_shape=(6, 8)).fit_transform(images.reshape(4, -1))
    np.testing.assert_array_equal(upright, fd.Deskew().fit_transform(images).reshape(4, -1))


@pytest.mark.parametrize("threads", [1, 2, 7])
def test_threads_and_batches_change_nothing(threads):
    images = strokes(300, 28, 28).astype(np.float32)
    model = fd.Deskew().fit(images)
    with threadpool_limits(threads):
        together = model.transform(images)
    np.testing.assert_array_equal(together[::30], [model.transform([x])[0] for x in images[::30]])


def test_bad_images_are_refused():
    with pytest.raises(ValueError, match="image_shape"):
        fd.Deskew().fit(np.zeros((2, 48)))
    model = fd.Deskew().fit(np.zeros((2, 6, 8)))
    with pytest.raises(ValueError, match=r"\(8, 6\).*\(6, 8\)"):
        model.transform(np.zeros((2, 8, 6)))
    with pytest.raises(ValueError, match="NaN or infinity in row 1"):
        model.transform([np.zeros((6, 8)), np.full((6, 8), np.nan)])


@pytest.mark.parametrize(
    ("height", "width", "rows"), [(0, 4, 2), (5, 4, 2), (2**63, 2, 2), (3, 4, 1)]
)
def test_the_binding_checks_shapes(height, width, rows):
    with pytest.raises(ValueError, match=r"height and width|wrong shape"):
        _core.deskew(np.zeros((2, 12)), height, width, np.zeros((rows, 12)))


def test_channels_first_are_read_or_refused():
    X = np.random.default_rng(0).integers(256, size=(5, 3, 9, 9), dtype=np.uint8)
    grey = fd.Deskew().fit_transform(X[:, :1])
    assert np.array_equal(grey[:, 0], fd.Deskew().fit_transform(X[:, 0]))
    with pytest.raises(ValueError, match="channels first"):
        fd.Deskew().fit(X)
