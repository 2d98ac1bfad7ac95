import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fastdigits as fd
from fastdigits._images import find_layout


def images(shape=(200, 14, 21)):
    """Random bytes above 0, so that a pixel blanked with fill=0 can be told apart."""
    return np.random.default_rng(0).integers(1, 256, shape, np.uint8)


def copies(X, kind, **options):
    enlarged, sources = fd.augment(X, np.arange(len(X)), kind, **options)
    return enlarged[len(X) :], X[sources[len(X) :]]


@pytest.mark.parametrize("dtype", [bool, "u1", ">i2", "i8", "f2", "f4", ">f8"])
@pytest.mark.parametrize("shape", [(9, 36), (9, 5, 7), (9, 5, 7, 3)])
def test_originals_come_first_in_the_same_dtype_and_shape(dtype, shape):
    X, y = images(shape).astype(dtype), np.array(list("abcdefghi"))
    X.flags.writeable = False
    enlarged, labels = fd.augment(X, y)
    assert (enlarged.shape, enlarged.dtype) == ((45, *shape[1:]), X.dtype)
    assert_array_equal(enlarged[:9], X)
    assert_array_equal(labels, np.tile(y, 5))


@pytest.mark.parametrize(("fraction", "uses"), [(0, {0}), (0.1, {0, 1}), (2.5, {2, 3})])
def test_fraction_spreads_copies_evenly_and_keeps_labels(fraction, uses):
    X = images()
    enlarged, sources = fd.augment(X, np.arange(200), "noise", fraction=fraction, noise=0)
    assert len(enlarged) == 200 + 200 * fraction
    assert set(np.bincount(sources) - 1) == uses
    assert_array_equal(enlarged, X[sources])


def test_the_seed_decides_the_copies():
    first, again, other = (fd.augment(images(), range(200), random_state=s)[0] for s in (1, 1, 2))
    assert_array_equal(first, again)
    for group in range(200, 1000, 200):
        assert (first[group : group + 200] != other[group : group + 200]).any()


@pytest.mark.parametrize(("scale", "offset"), [(255, 0), (127.5, -1)])
def test_pixel_scale_makes_no_difference(scale, offset):
    X = images()
    from_floats = fd.augment(X / scale + offset, range(200))[0]
    assert_allclose((from_floats - offset) * scale, fd.augment(X, range(200))[0], atol=0.501)


def test_noise_has_the_stated_deviation_and_never_wraps():
    noisy, clean = copies(images(), "noise", noise=0.04)
    change = noisy.astype(int) - clean
    unclipped = change[(clean > 60) & (clean < 195)]
    assert unclipped.std() == pytest.approx(0.04 * 254, rel=0.02)
    assert abs(unclipped.mean()) < 0.2
    assert abs(change).max() < 60


def test_mask_is_one_block_anywhere_inside_the_image():
    corners = set()
    for masked, clean in zip(*copies(images((200, 14, 21, 2)), "mask", fill=0), strict=True):
        top, left, _ = np.argwhere(masked == 0)[0]
        clean[top : top + 6, left : left + 9] = 0
        assert_array_equal(masked, clean)
        corners.add((top, left))
    assert_array_equal(np.max(list(corners), axis=0), (8, 12))


def test_dropout_blanks_the_stated_number_of_whole_pixels():
    dropped, clean = copies(images((200, 10, 6, 3)), "dropout", dropout=0.25, fill=0)
    blank = (dropped == 0).all(axis=3)
    assert set(blank.sum(axis=(1, 2))) == {15}
    assert blank.any(axis=0).all()
    assert_array_equal(dropped[~blank], clean[~blank])


def test_shift_makes_every_move_but_none():
    moves = []
    for moved, clean in zip(*copies(images((200, 6, 8, 2)), "shift", fill=0), strict=True):
        padded = np.pad(clean, [(2, 2), (2, 2), (0, 0)])
        moves += [
            (top, left)
            for top, left in itertools.product(range(5), repeat=2)
            if (padded[top : top + 6, left : left + 8] == moved).all()
        ]
    assert len(moves) == 200
    assert set(moves) == set(itertools.product(range(5), repeat=2)) - {(2, 2)}


def test_only_mask_and_shift_need_a_layout():
    X = images((5, 12))
    assert fd.augment(X, range(5), ("noise", "dropout"))[0].shape == (15, 12)
    assert fd.augment(X, range(5), image_shape=(3, 4))[0].shape == (25, 12)
    with pytest.raises(ValueError, match="12 features are not square"):
        fd.augment(X, range(5), "mask")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kinds": "blur"}, "'blur'"),
        ({"fraction": -1}, "fraction"),
        ({"noise": np.inf}, "noise"),
        ({"mask": 12}, "mask must be .* 0 to 1"),
        ({"shift": 0.5}, "shift must"),
        ({"shift": 21}, "too far"),
        ({"fill": -1}, "uint8"),
        ({"y": [1, 2]}, r"200 samples.*\(2,\)"),
        ({"X": np.zeros((0, 4)), "y": []}, "no samples"),
        ({"X": [np.ones(9), np.full(9, np.nan)], "y": [0, 1]}, "NaN or infinity in row 1"),
        ({"image_shape": (21, 14)}, "image_shape is"),
        ({"image_shape": 28}, "image_shape must"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        fd.augment(**{"X": images(), "y": range(200), **options})


@pytest.mark.parametrize(
    ("shape", "image_shape", "layout"),
    [
        ((16,), None, (4, 4, 1)),
        ((16,), [2, 4, 2], (2, 4, 2)),
        ((12,), None, None),
        ((2, 8), None, (2, 8, 1)),
        ((2, 8, 3), None, (2, 8, 3)),
    ],
)
def test_layout_comes_from_the_option_the_shape_or_a_square_width(shape, image_shape, layout):
    assert find_layout(np.zeros((1, *shape)), image_shape) == layout
