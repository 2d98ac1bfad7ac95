import io
import json
import zipfile

import numpy as np
import pandas as pd
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.exceptions import NotFittedError
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

import fastdigits as fd
from fastdigits.persistence import archive

CODES = np.arange(60) % 3
X = np.random.default_rng(0).random((60, 16)) + CODES[:, None]


def fit_lda(labels=CODES, samples=X):
    return make_pipeline(StandardScaler(), LinearDiscriminantAnalysis()).fit(samples, labels)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.npz"


@pytest.fixture
def round_trip(path):
    def save_and_load(model):
        fd.save_model(model, path)
        return fd.load_model(path)

    return save_and_load


@pytest.fixture
def refused(path):
    """Saves a model, lets `edit` change its manifest and arrays, and expects load to refuse it."""

    def check(edit, message):
        fd.save_model(fit_lda(), path)
        with np.load(path) as file:
            arrays = dict(file)
        manifest = json.loads(arrays.pop("manifest").item())
        edit(manifest, arrays)
        np.savez(path, manifest=json.dumps(manifest).encode(), **arrays)
        with pytest.raises(ValueError, match=message) as error:
            fd.load_model(path)
        assert str(path) in str(error.value)

    return check


def scaler_in(manifest):
    return manifest["model"]["parameters"]["steps"][0]["tuple"][1]


MEAN = "model.steps.0.1.mean_"


@pytest.mark.parametrize(
    "names",
    [
        np.array([-5, 7, 10**9]),
        np.array([1, 2, 3], np.uint8),
        np.array([0.0, 1.0, 2.0]),
        np.array([True, False, True]),
        np.array(["cat", "007", "naïve"]),
        np.array(["cat", "007", "naïve"], object),
    ],
    ids=lambda names: str(names.dtype),
)
def test_labels_keep_their_values_and_type(round_trip, names):
    model = fit_lda(names[CODES])
    np.testing.assert_array_equal(round_trip(model).predict(X), model.predict(X), strict=True)


def test_feature_names_are_still_checked(round_trip):
    frame = pd.DataFrame(X).add_prefix("pixel")
    loaded = round_trip(fit_lda(samples=frame))
    assert list(loaded.feature_names_in_) == list(frame.columns)
    with pytest.raises(ValueError, match="feature names"):
        loaded.predict(frame.iloc[:, ::-1])


@pytest.mark.filterwarnings("ignore:Stochastic Optimizer")
def test_discriminants_and_network(round_trip):
    network = MLPClassifier((5, 4), max_iter=20, random_state=np.random.RandomState(0))
    model = make_pipeline(LinearDiscriminantAnalysis(), "passthrough", network).fit(X, CODES)
    loaded = round_trip(model)
    np.testing.assert_array_equal(loaded.predict_proba(X), model.predict_proba(X))
    np.testing.assert_array_equal(loaded.predict(X), model.predict(X))
    assert loaded[-1].hidden_layer_sizes == (5, 4)
    network.intercepts_[1] = network.intercepts_[1][:1]
    with pytest.raises(ValueError, match=r"intercepts_\[1\] has the shape \(1,\)"):
        round_trip(model)


def test_a_model_is_saved_to_the_same_bytes_again(round_trip, path):
    loaded = round_trip(fit_lda())
    first = path.read_bytes()
    fd.save_model(loaded, path)
    assert path.read_bytes() == first


def test_what_cannot_be_saved_leaves_the_old_file(path):
    class StandardScaler(MinMaxScaler):
        pass

    path.write_text("old")
    with pytest.raises(NotFittedError):
        fd.save_model(LinearDiscriminantAnalysis(), path)
    for scaler in (MinMaxScaler(), StandardScaler()):
        with pytest.raises(ValueError, match="Scaler cannot be saved"):
            fd.save_model(scaler.fit(X), path)
    model = fit_lda()
    model[0].extra_ = print
    with pytest.raises(ValueError, match="extra_ cannot be saved"):
        fd.save_model(model, path)
    assert path.read_text() == "old"


def test_an_interrupted_save_leaves_the_old_file_and_no_other(path, monkeypatch):
    def interrupt(*args, **kwargs):
        raise KeyboardInterrupt

    path.write_text("old")
    monkeypatch.setattr(archive.npy, "write_array", interrupt)
    with pytest.raises(KeyboardInterrupt):
        fd.save_model(fit_lda(), path)
    assert list(path.parent.iterdir()) == [path]
    assert path.read_text() == "old"


def test_saving_keeps_links_and_permissions(path):
    path.touch(0o600)
    link = path.with_name("latest")
    link.symlink_to(path)
    fd.save_model(fit_lda(), link)
    assert link.is_symlink()
    assert path.stat().st_mode & 0o777 == 0o600
    assert fd.load_model(path).score(X, CODES) == 1


def test_a_missing_folder_is_reported_by_the_name_given(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"nowhere.model\.npz"):
        fd.save_model(fit_lda(), tmp_path / "nowhere" / "model.npz")


def test_newer_format(refused):
    refused(lambda manifest, _: manifest.update(format_version=2), "newer fastdigits")


@pytest.mark.parametrize(
    ("mean", "message"),
    [
        (np.zeros(15), r"shape \(15,\)"),
        (np.zeros(16, np.int64), "type i8"),
        (np.full(16, np.nan), "NaN"),
        (np.full(16, print), "holds object"),
    ],
)
def test_changed_array(refused, mean, message):
    refused(lambda _, arrays: arrays.update({MEAN: mean}), message)


def test_missing_parts(refused):
    refused(lambda _, arrays: arrays.pop(MEAN), "mean_ is missing")
    refused(lambda manifest, _: scaler_in(manifest)["fitted"].pop("mean_"), "mean_ is missing")
    refused(lambda manifest, _: manifest.pop("model"), "damaged")
    refused(lambda manifest, _: manifest.update(model=[1]), "not an estimator")


@pytest.mark.parametrize(
    ("fitted", "message"),
    [
        ({"n_features_in_": 17}, r"mean_ has the shape \(16,\).*needs \(17,\)"),
        ({"transform": 1}, "sets transform"),
        ({"__dict__": 1}, "sets __dict__"),
        ({"var_": {"call": "print"}}, "means nothing"),
    ],
)
def test_changed_attribute(refused, fitted, message):
    refused(lambda manifest, _: scaler_in(manifest)["fitted"].update(fitted), message)


def test_only_listed_classes_are_made_and_no_cache_of_pickles_is_used(refused):
    refused(lambda manifest, _: scaler_in(manifest).update(estimator="MinMaxScaler"), "MinMax")
    refused(lambda manifest, _: manifest["model"]["parameters"].update(memory="."), "memory")


def test_other_kinds_of_file(path):
    with pytest.raises(FileNotFoundError):
        fd.load_model(path)
    path.write_text("<html>")
    with pytest.raises(ValueError, match=r"not an \.npz"):
        fd.load_model(path)
    np.savez(path, images=X)
    with pytest.raises(ValueError, match="no manifest"):
        fd.load_model(path)


def test_damage_is_refused_or_harmless(path):
    model = fit_lda()
    fd.save_model(model, path)
    sound = path.read_bytes()
    for position in range(0, len(sound), 29):
        path.write_bytes(sound[:position])
        with pytest.raises(ValueError, match="Cannot load the model"):
            fd.load_model(path)
        path.write_bytes(sound[:position] + bytes([sound[position] ^ 0x10]) + sound[position + 1 :])
        try:
            loaded = fd.load_model(path)
        except ValueError:
            continue
        np.testing.assert_array_equal(loaded.predict_proba(X), model.predict_proba(X))


def test_a_header_cannot_ask_for_more_than_the_file_holds(path):
    header = io.BytesIO()
    fields = {"descr": "|u1", "fortran_order": False, "shape": (1 << 50,)}
    np.lib.format.write_array_header_1_0(header, fields)
    with zipfile.ZipFile(path, "w") as file:
        file.writestr("manifest.npy", header.getvalue())
    with pytest.raises(ValueError, match="does not match its shape"):
        fd.load_model(path)


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_MANIFEST_BYTES"])
def test_size_limits(path, monkeypatch, limit):
    fd.save_model(fit_lda(), path)
    monkeypatch.setattr(archive, limit, 100)
    with pytest.raises(ValueError, match="past the limit of 100"):
        fd.load_model(path)
    with pytest.raises(ValueError, match="past the limit of 100"):
        fd.save_model(fit_lda(), path)
