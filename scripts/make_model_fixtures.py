"""Writes a small saved file of each model to tests/models/, with what it predicts.

The files stand for those that users have saved, so this only adds the ones that are missing. To
replace one is to say that such files no longer load, which needs a new format version.
"""

import json
from pathlib import Path

import numpy as np
from sklearn.pipeline import make_pipeline

import fastdigits as fd
from fastdigits.recipes.training import Plan

FOLDER = Path(__file__).parents[1] / "tests" / "models"
PLANS = [
    Plan("knn", {"k": 3}),
    Plan("pca-knn", {"components": 8, "standardize": True, "lda": True}, deskew=True, augment=()),
    Plan("ntuple", {"tuples": 20, "tuple_size": 4}),
    Plan("logistic"),
    Plan("gmm", {"gaussians": 2}),
]


def small_digits(split, count):
    """Return 8x8 images of three classes, with names for labels."""
    X, y = fd.load_dataset("sample", split=split)
    rows = np.flatnonzero(y < 3)[:count]
    images = X[rows, 2:26, 2:26].reshape(-1, 8, 3, 8, 3).mean(axis=(2, 4)).astype(np.uint8)
    return images, np.array(["zero", "one", "two"])[y[rows]]


def fit_models():
    X, y = small_digits("train", 30)
    for plan in PLANS:
        yield plan.model, plan.fit(X, y).model
    digits = Plan("digits").fit(X, y).model
    # Coarse weights compress to a small file.
    for weights in (digits.projections_, digits.coef_):
        step = np.abs(weights).max() / 8
        weights[...] = np.round(weights / step) * step + 0.0
    yield "digits", digits
    yield "mixture", make_pipeline(fd.PCA(4), fd.GaussianMixture(3, random_state=0)).fit(X)
    yield "objects", fd.ObjectClassifier("lab", lab_components=2, random_state=0).fit(X, y)


def main():
    FOLDER.mkdir(exist_ok=True)
    queries = small_digits("test", 12)[0]
    np.save(FOLDER / "queries.npy", queries)
    for name, model in fit_models():
        if not (path := FOLDER / f"{name}.npz").exists():
            fd.save_model(model, path)
            path.with_suffix(".json").write_text(json.dumps(model.predict(queries).tolist()) + "\n")


if __name__ == "__main__":
    main()
