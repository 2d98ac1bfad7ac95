import numpy as np
import pytest
from sklearn.datasets import load_wine
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import fastdigits as fd


@parametrize_with_checks([fd.GaussianMixtureClassifier()])
def test_is_a_scikit_learn_estimator(estimator, check):
    check(estimator)


def test_one_component_is_naive_bayes():
    X, y = load_wine(return_X_y=True)
    weights = np.random.default_rng(0).random(len(y))
    ours = fd.GaussianMixtureClassifier(1, reg_covar=0).fit(X, y, weights)
    theirs = GaussianNB(var_smoothing=0).fit(X, y, weights)
    np.testing.assert_allclose(ours.predict_log_proba(X), theirs.predict_log_proba(X), atol=1e-8)
    assert ours.predict_proba(X[:0]).shape == (0, 3)


@pytest.mark.parametrize("white", [255, 1])
def test_defaults_suit_raw_pixels(dataset, white):
    X_train, y_train, X_test, y_test = dataset("sample")
    model = fd.GaussianMixtureClassifier(random_state=0).fit(X_train * (white / 255), y_train)
    assert model.score(X_test * (white / 255), y_test) > 0.88


def test_defaults_suit_unscaled_features_with_a_wild_row():
    X, y = load_wine(return_X_y=True)
    X[0] *= 1e6
    model = fd.GaussianMixtureClassifier(random_state=0).fit(X[::2], y[::2])
    assert model.score(X[1::2], y[1::2]) > 0.9


@pytest.mark.parametrize(("rows", "components", "floor"), [(200, 40, 0.65), (50, 50, 0.4)])
def test_defaults_suit_few_rows(dataset, rows, components, floor):
    X, y, _, _ = dataset("sample")
    model = make_pipeline(fd.PCA(components), fd.GaussianMixtureClassifier(random_state=0))
    assert model.fit(X[:rows], y[:rows]).score(X[-600:], y[-600:]) > floor


def test_draws_samples_of_a_class():
    X = np.array([[0, 0], [0, 1], [100, 0], [100, 1], [50, 0], [50, 1]])
    model = fd.GaussianMixtureClassifier(2, random_state=0).fit(X, ["edge"] * 4 + ["middle"] * 2)
    drawn = model.sample("edge", 100)
    assert set(drawn[:20, 0].round()) == {0, 100}
    np.testing.assert_array_equal(model.sample("edge", 100), drawn)
    assert (model.sample("edge", 100, random_state=1) != drawn).any()
    with pytest.raises(ValueError, match="'top' is not one of the classes"):
        model.sample("top")


def test_nan_is_named_and_leaves_the_model_as_it_was():
    X, y = load_wine(return_X_y=True)
    model = fd.GaussianMixtureClassifier().fit(X[:, :3], y)
    before = model.predict(X[:, :3])
    X[150, 5] = np.nan
    with pytest.raises(ValueError, match="row 150"):
        model.fit(X, y)
    np.testing.assert_array_equal(model.predict(X[:, :3]), before)


def test_survives_saving(tmp_path):
    X, y = load_wine(return_X_y=True)
    model = fd.GaussianMixtureClassifier().fit(X, y)
    fd.save_model(model, tmp_path / "model.npz")
    loaded = fd.load_model(tmp_path / "model.npz")
    np.testing.assert_array_equal(loaded.predict_proba(X), model.predict_proba(X))


def test_reaches_the_stated_accuracy_on_mnist(dataset):
    X_train, y_train, X_test, y_test = dataset("mnist")
    model = make_pipeline(fd.Deskew(), fd.PCA(50), fd.GaussianMixtureClassifier(64, random_state=0))
    assert model.fit(X_train, y_train).score(X_test, y_test) >= 0.975
