"""PCA against scikit-learn and intelex, which get float32 that is already converted."""

import numpy as np
import pytest
from sklearn.datasets import load_digits

MODULES = {
    "fastdigits": "fastdigits",
    "scikit-learn": "sklearn.decomposition",
    "intelex": "sklearnex.decomposition",
}

pytestmark = pytest.mark.parametrize("contender", MODULES)


def make(contender, components):
    return pytest.importorskip(MODULES[contender]).PCA(components)


def pixels(contender, images):
    rows = images.reshape(len(images), -1)
    return rows if contender == "fastdigits" else rows.astype(np.float32)


@pytest.mark.parametrize(("name", "target"), [("mnist", 1.5), ("fashion-mnist", None)])
def test_fit_bytes(race, dataset, contender, name, target):
    model, X = make(contender, 100), pixels(contender, dataset(name)[0])
    race(f"PCA(100) fit, {name} bytes", contender, lambda: model.fit(X), target=target)


def test_fit_floats(race, dataset, contender):
    X = dataset("mnist")[0].reshape(-1, 784).astype(np.float32)
    X = (X - X.mean()) / X.std()
    model = make(contender, 100)
    race("PCA(100) fit, standardised mnist", contender, lambda: model.fit(X))


def test_fit_wide(race, dataset, contender):
    """The peers answer this one approximately."""
    X = np.sqrt(dataset("mnist")[0][:6400].reshape(800, -1), dtype=np.float32)
    model = make(contender, 50)
    race("PCA(50) fit, 800 x 6,272", contender, lambda: model.fit(X))


@pytest.mark.parametrize("components", [2, 50])
def test_fit_few_of_many(race, dataset, contender, components):
    """The peers may answer these approximately too."""
    X = np.sqrt(dataset("fashion-mnist")[0][:32_000].reshape(8000, -1), dtype=np.float32)
    model = make(contender, components)
    race(f"PCA({components}) fit, 8,000 x 3,136", contender, lambda: model.fit(X))


def test_fit_small(race, contender):
    model, X = make(contender, 20), load_digits().data.astype(np.float32)
    race("PCA(20) fit, 8x8 digits", contender, lambda: model.fit(X), target=1)


@pytest.mark.parametrize(("rows", "target"), [(10_000, 2), (1, 1)])
def test_transform(race, dataset, contender, rows, target):
    X = pixels(contender, dataset("mnist")[2])
    model = make(contender, 100).fit(X)
    job = f"PCA(100) transform, {rows:,} x 784"
    race(job, contender, lambda: model.transform(X[:rows]), target=target)
