import numpy as np
import pytest
from scipy import ndimage
from scipy.interpolate import BSpline
from threadpoolctl import threadpool_limits

import fastdigits as fd
from fastdigits.features import describe


@pytest.fixture(scope="module")
def digits(dataset):
    return dataset("sample")[0][:150]


def features(images, **options):
    return fd.GradientFeatures(**options).fit_transform(images)


def likeness(first, second):
    return (first * second).sum(axis=1).min()


def plain_features(canvas):
    """Uses angles and the law of sines, where the kernel uses cross products."""
    dy, dx = (ndimage.sobel(canvas.astype(float), axis, mode="constant") for axis in (0, 1))
    apart = np.abs(np.angle((dx + 1j * dy)[..., None] / np.exp(1j * np.pi / 6 * np.arange(12))))
    shares = np.hypot(dx, dy)[..., None] * np.sin(np.maximum(np.pi / 6 - apart, 0))
    spline = BSpline.basis_element([-6, -2, 2, 6], extrapolate=False)
    window = np.nan_to_num(spline(np.arange(28) - np.arange(1.5, 28, 4)[:, None]))
    cells = np.einsum("iy,jx,yxk->ijk", window, window, shares, optimize=True)
    strengths = cells.sum(axis=2, keepdims=True)
    roots = np.sqrt(cells / np.sqrt(strengths + 0.3 * strengths.mean())).ravel()
    return roots / np.linalg.norm(roots)


def test_matches_a_plain_version(digits, isa):
    expected = [plain_features(image) for image in digits[:50]]
    np.testing.assert_allclose(features(digits[:50]), expected, atol=2e-4)


@pytest.mark.parametrize("shape", [(8, 8), (16, 45), (90, 60)])
def test_other_sizes_are_summed_in_boxes_and_interpolated(shape, isa):
    image = np.pad(np.random.default_rng(0).random(np.subtract(shape, 2)), 1)
    box = np.maximum(np.array(shape) // 28, 1)
    boxes = image.reshape(-1, box[0], shape[1] // box[1], box[1]).sum(axis=(1, 3))
    canvas = ndimage.zoom(
        boxes, 28 / np.array(boxes.shape), order=1, mode="grid-constant", grid_mode=True
    )
    np.testing.assert_allclose(features(image[None])[0], plain_features(canvas), atol=5e-4)


def test_aligning_undoes_position_size_and_slant(digits):
    slanted = np.linalg.inv([[1, 0, 0], [0, 3, 0], [0, 1, 3]])
    moved = ndimage.affine_transform(digits[:8], slanted, (0, -9, 0), (8, 130, 150), order=1)
    assert likeness(features(digits[:8], align=True), features(moved, align=True)) > 0.97
    assert likeness(features(digits[:8]), features(moved)) < 0.8


@pytest.mark.parametrize("align", [False, True])
@pytest.mark.parametrize(
    "restyle",
    [
        lambda X: (X / 255).astype(np.float32),
        lambda X: X / 127.5 - 1,
        lambda X: 255 - X,
        lambda X: X * 1e305,
        lambda X: X.astype(">i4") * 257,
        lambda X: X[..., None] * np.array([-1, -0.5, 0.2, 0]) + [255, 200, 0, 255],
    ],
)
def test_scale_polarity_and_colour_change_nothing(digits, restyle, align):
    expected = features(digits, align=align)
    np.testing.assert_allclose(features(restyle(digits), align=align), expected, atol=1e-3)


@pytest.mark.parametrize("align", [False, True])
@pytest.mark.parametrize("shape", [(1, 1), (1, 300), (300, 1), (5, 5)])
def test_a_blank_gives_zeros_and_a_dot_a_unit_vector(shape, align):
    images = np.full((2, *shape), 9.0)
    images[1, shape[0] // 2, shape[1] // 2] = 10
    lengths = np.linalg.norm(features(images, align=align), axis=1)
    np.testing.assert_allclose(lengths, [0, shape != (1, 1)], atol=1e-5)


def test_images_take_the_angles_in_turn(digits):
    found = describe(digits[:3].reshape(3, -1), (28, 28, 1), align=False, angles=[0, np.pi / 2])
    expected = features([digits[0], np.rot90(digits[1]), digits[2]])
    np.testing.assert_allclose(found, expected, atol=1e-4)


def test_projection_is_an_affine_map_of_the_features(digits, isa):
    projection = np.random.default_rng(0).standard_normal((7, 589), np.float32)
    found = describe(digits.reshape(-1, 784), (28, 28, 1), align=True, projection=projection)
    expected = features(digits, align=True) @ projection[:, :-1].T + projection[:, -1]
    np.testing.assert_allclose(found, expected, atol=1e-4)


@pytest.mark.parametrize("threads", [1, 2, 7])
def test_threads_and_batches_change_nothing(digits, threads, isa):
    with threadpool_limits(threads):
        together = features(digits, align=True)
    np.testing.assert_array_equal(
        together[::13], [features([x], align=True)[0] for x in digits[::13]]
    )


def test_floats_that_hold_bytes_give_the_same_bits(digits):
    faint = digits // 3
    np.testing.assert_array_equal(
        features(faint.astype(float), align=True), features(faint, align=True)
    )


def test_each_feature_has_a_name(digits):
    assert len(fd.GradientFeatures().fit(digits).get_feature_names_out()) == 588


def test_align_must_be_a_boolean(digits):
    with pytest.raises(ValueError, match="align must be True or False"):
        features(digits, align="no")


@pytest.mark.parametrize(
    "options",
    [
        {"angles": []},
        {"projection": np.zeros((3, 588), np.float32)},
        {"projection": np.zeros((0, 589), np.float32)},
    ],
)
def test_the_binding_checks_shapes(options):
    with pytest.raises(ValueError, match="expected"):
        describe(np.ones((1, 4)), (2, 2, 1), align=True, **options)


def test_a_point_that_is_nowhere_reads_paper(isa):
    assert not describe(np.eye(5).reshape(1, -1), (5, 5, 1), align=True, angles=[np.nan]).any()
