"""Files that earlier versions saved must go on working, and every estimator must survive a save."""

import json
from pathlib import Path

import numpy as np
import pytest

import fastdigits as fd
from fastdigits.recipes.models import MODELS

FOLDER = Path(__file__).with_name("models")


@pytest.mark.parametrize("name", [*MODELS, "mixture"])
def test_a_kept_file_predicts_as_recorded(name, isa):
    predicted = fd.load_model(FOLDER / f"{name}.npz").predict(np.load(FOLDER / "queries.npy"))
    assert predicted.tolist() == json.loads((FOLDER / f"{name}.json").read_text())


@pytest.mark.parametrize("name", [name for name in fd.__all__ if name[0].isupper()])
def test_every_estimator_answers_identically_once_loaded(name, dataset, tmp_path):
    X, y, queries, _ = dataset("sample")
    model = getattr(fd, name)().fit(X[:40], y[:40] % 3)
    fd.save_model(model, tmp_path / "model.npz")
    loaded = fd.load_model(tmp_path / "model.npz")
    assert loaded.get_params() == model.get_params()
    method = next(m for m in ("predict_proba", "predict", "transform") if hasattr(model, m))
    before, after = (getattr(each, method)(queries[:10]) for each in (model, loaded))
    np.testing.assert_array_equal(after, before, strict=True)


def test_parameters_of_every_kind(tmp_path):
    model = fd.LogisticRegression(C=np.inf, class_weight={1: np.float32(2), 0: 1.5})
    fd.save_model(model.fit([[0], [1], [2], [3]], [0, 1, 0, 1]), tmp_path / "model.npz")
    assert repr(fd.load_model(tmp_path / "model.npz")) == repr(model)
