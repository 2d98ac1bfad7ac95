import copy
from importlib.resources import files

import numpy as np
import pytest
from scipy import ndimage
from sklearn.datasets import load_digits
from sklearn.exceptions import NotFittedError
from threadpoolctl import threadpool_limits

import fastdigits as fd

SHIPPED = files("fastdigits.handwriting") / "digits.npz"


@pytest.fixture(scope="module")
def small(dataset):
    X, y, X_test, y_test = dataset("sample")
    chosen = np.random.default_rng(0).permutation(len(X))[:200]
    return X[chosen], y[chosen], X_test, y_test


@pytest.fixture(scope="module")
def model(small):
    return fd.DigitClassifier().fit(*small[:2])


def test_learns_from_two_hundred_digits(model, small):
    assert model.score(*small[2:]) > 0.94


def test_probabilities_match_predictions_and_accuracy(model, small):
    X, y = small[2:]
    probabilities = model.predict_proba(X)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    np.testing.assert_array_equal(probabilities.argmax(axis=1), model.predict(X))
    assert probabilities.max(axis=1).mean() == pytest.approx(model.score(X, y), abs=0.04)


@pytest.mark.parametrize("restyle", [lambda X: X / 255, lambda X: 255 - X.reshape(-1, 784)])
def test_predicts_on_another_scale_than_it_learned(model, small, restyle):
    X = small[2]
    np.testing.assert_allclose(model.predict_proba(restyle(X)), model.predict_proba(X), atol=1e-3)


def test_takes_small_images_as_flat_rows(isa):
    X, y = load_digits(return_X_y=True)
    assert fd.DigitClassifier().fit(X[:600:6], y[:600:6]).score(X[600:], y[600:]) > 0.8


@pytest.mark.parametrize(
    "labels", [["one"], ["b", "a"], [True, True, True], [10**9, -5, 7, 7], list(range(20))]
)
def test_tiny_sets_of_colour_images_are_learned(labels):
    X = np.random.default_rng(0).random((len(labels), 9, 13, 3))
    assert fd.DigitClassifier().fit(X, labels).predict(X).tolist() == labels


def test_blank_images_get_the_commonest_class():
    X = np.zeros((8, 5, 5))
    assert fd.DigitClassifier().fit(X, [1] * 6 + [0] * 2).predict(X[:1]).tolist() == [1]


@pytest.mark.parametrize("threads", [1, 2, 7])
def test_threads_and_batches_change_nothing(model, small, threads):
    with threadpool_limits(threads):
        together = fd.DigitClassifier().fit(*small[:2]).predict_proba(small[2])
    singly = [model.predict_proba(image[None])[0] for image in small[2][::37]]
    np.testing.assert_array_equal(together[::37], singly)


def test_survives_saving(model, small, tmp_path):
    fd.save_model(model, tmp_path / "model.npz")
    loaded = fd.load_model(tmp_path / "model.npz")
    np.testing.assert_array_equal(loaded.predict_proba(small[2]), model.predict_proba(small[2]))


@pytest.mark.parametrize(
    ("X", "y", "options", "message"),
    [
        (np.ones((2, 4)), [0, 1], {"C": 0}, "C must be"),
        (np.ones((2, 4)), [0, 1, 2], {}, "2 samples, but y has 3"),
        (np.ones((2, 4)), [0.5, 1.5], {}, "continuous"),
        (np.ones((2, 5)), [0, 1], {}, "not square images"),
        (np.ones((20_002, 1)), np.arange(20_002) // 2, {}, "10,001 classes"),
        (np.where(np.arange(9)[:, None] == 7, np.nan, np.eye(9)), [0] * 9, {}, "NaN.* row 7$"),
    ],
)
def test_a_refused_fit_keeps_the_old_model(model, small, X, y, options, message):
    refitted = copy.copy(model).set_params(**options)
    with pytest.raises(ValueError, match=message):
        refitted.fit(X, y)
    np.testing.assert_array_equal(refitted.predict(small[2][:9]), model.predict(small[2][:9]))


def test_predicting_needs_a_fit(small):
    with pytest.raises(NotFittedError):
        fd.DigitClassifier().predict(small[2])


@pytest.mark.parametrize("name", ["projections_", "coef_", "view_weights_"])
@pytest.mark.parametrize("damage", [lambda array: array * np.nan, lambda array: array[..., 1:]])
def test_a_damaged_model_raises(model, small, name, damage):
    damaged = copy.copy(model)
    setattr(damaged, name, damage(getattr(model, name)))
    with pytest.raises(ValueError, match=r"damaged|expected|shorter"):
        damaged.predict(small[2][:3])


@pytest.mark.parametrize(
    "distort",
    [
        lambda X: X,
        lambda X: ndimage.grey_dilation(X, (1, 3, 3)),
        lambda X: ndimage.grey_erosion(X, (1, 2, 1)),
        lambda X: np.roll(X, (2, -2), (1, 2)),
        lambda X: ndimage.affine_transform(
            X, [[1, 0, 0], [0, 1, 0], [0, -0.4, 1]], (0, 0, 5.6), order=1
        ),
    ],
    ids=["plain", "thick", "thin", "shifted", "slanted"],
)
def test_the_shipped_model_reads_other_styles(small, distort):
    assert fd.load_model(SHIPPED).score(distort(small[2]), small[3]) > 0.97


def test_the_shipped_model_is_small_and_accurate(dataset):
    assert len(SHIPPED.read_bytes()) <= 2_000_000
    assert fd.load_model(SHIPPED).score(*dataset("mnist")[2:]) >= 0.993


def test_mnist_errors_and_rejection(dataset):
    X, y, X_test, y_test = dataset("mnist")
    probabilities = fd.DigitClassifier().fit(X, y).predict_proba(X_test)
    wrong, confidence = probabilities.argmax(axis=1) != y_test, probabilities.max(axis=1)
    assert wrong.sum() <= 45
    assert (1 - confidence).sum() == pytest.approx(wrong.sum(), rel=0.6)
    assert wrong[confidence.argsort()[200:]].sum() <= 5


@pytest.mark.parametrize(("name", "floor"), [("usps", 0.975), ("fashion-mnist", 0.92)])
def test_the_same_defaults_suit_other_sets(dataset, name, floor):
    X, y, X_test, y_test = dataset(name)
    assert fd.DigitClassifier().fit(X, y).score(X_test, y_test) >= floor


def test_augmenting_teaches_it_noise_and_masks(data_path):
    train, noisy, masked = (
        fd.load_dataset(data_path(f"occluded/{name}.npz")) for name in ("train", "noise", "mask")
    )
    model = fd.DigitClassifier().fit(*fd.augment(*train, ("noise", "mask", "shift")))
    assert model.score(*noisy) >= 0.98
    assert model.score(*masked) >= 0.92
