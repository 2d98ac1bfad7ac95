"""DigitClassifier against the simplest models, and the image transformers against their peers."""

from functools import partial

import numpy as np
import pytest
from scipy import ndimage
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

import fastdigits as fd

PEER_IMAGES = 1000  # peers that loop in Python transform this many, and their time is scaled up


def pixels(images):
    return images.reshape(len(images), -1).astype(np.float32) / 255


@pytest.fixture(scope="module")
def model(dataset):
    return fd.DigitClassifier().fit(*dataset("mnist")[:2])


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("contender", ["fastdigits", "scikit-learn"])
def test_fit(race, dataset, contender):
    X, y, _, _ = dataset("mnist")
    ours = contender == "fastdigits"
    estimator, X = (fd.DigitClassifier(), X) if ours else (LogisticRegression(), pixels(X))
    job = "DigitClassifier fit, MNIST, against logistic regression"
    race(job, contender, lambda: estimator.fit(X, y), target=1)


@pytest.mark.parametrize("contender", ["fastdigits", "scikit-learn"])
def test_small_fit(race, dataset, contender):
    X, y = (part[:5000] for part in dataset("mnist")[:2])
    estimator, X = (fd.DigitClassifier(), X) if contender == "fastdigits" else (SVC(), pixels(X))
    race("DigitClassifier fit, 5,000 images, against SVC", contender, lambda: estimator.fit(X, y))


@pytest.mark.parametrize("contender", ["fastdigits", "knn_predict"])
@pytest.mark.parametrize("count", [1, 10_000])
def test_predict(race, dataset, model, count, contender):
    X, y, X_test, _ = dataset("mnist")
    calls = {
        "fastdigits": lambda: model.predict(X_test[:count]),
        "knn_predict": lambda: fd.knn_predict(X_test[:count], X, y, k=25),
    }
    race(f"DigitClassifier predict, {count:,} of MNIST", contender, calls[contender], target=1)


def deskew_with_scipy(image):
    mean = np.array(ndimage.center_of_mass(image))
    y, x = np.arange(28) - mean[:, None]
    shear = np.array([[1, 0], [y @ image @ x / (y**2 @ image.sum(axis=1)), 1]])
    return ndimage.affine_transform(image, shear, mean - shear @ [13.5, 13.5], order=1)


def deskew_with_opencv(cv2, image):
    moments = cv2.moments(image)
    slant = moments["mu11"] / moments["mu02"]
    x, y = moments["m10"] / moments["m00"], moments["m01"] / moments["m00"]
    shear = np.array([[1, slant, x - 13.5 * (1 + slant)], [0, 1, y - 13.5]])
    return cv2.warpAffine(image, shear, (28, 28), flags=cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR)


@pytest.mark.parametrize("contender", ["fastdigits", "scipy", "opencv"])
@pytest.mark.parametrize("count", [100, 60_000])
def test_deskew(race, dataset, count, contender):
    X, job = dataset("mnist")[0][:count], f"Deskew, {count:,} of MNIST"
    if contender == "fastdigits":
        race(job, contender, lambda: fd.Deskew().fit_transform(X))
        return
    deskew = deskew_with_scipy
    if contender == "opencv":
        deskew = partial(deskew_with_opencv, pytest.importorskip("cv2"))
    part = X[:PEER_IMAGES]
    race(job, contender, lambda: [deskew(image) for image in part], per=len(part) / count)


@pytest.mark.parametrize("contender", ["fastdigits", "scikit-image"])
@pytest.mark.parametrize("count", [100, 60_000])
def test_gradient_features(race, dataset, count, contender):
    X, job = dataset("mnist")[0][:count], f"GradientFeatures, {count:,} of MNIST, against HOG"
    if contender == "fastdigits":
        race(job, contender, lambda: fd.GradientFeatures().fit_transform(X))
        return
    hog, part = pytest.importorskip("skimage.feature").hog, X[:PEER_IMAGES]
    race(job, contender, lambda: [hog(x, 12, (4, 4), (1, 1)) for x in part], per=len(part) / count)
