import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw
from scipy.stats import norm
from sklearn.model_selection import cross_val_score
from threadpoolctl import threadpool_limits

import fastdigits as fd
from fastdigits.mixture.em import Mixture
from fastdigits.objects import extract_features
from fastdigits.objects.deciders import class_scores, score_gradient
from fastdigits.objects.encodings import ENCODINGS

pytest.importorskip("cv2")

EXAMPLE = Path(__file__).parents[1] / "examples" / "objects.py"
SMALL = {"sift_components": 6, "lab_components": 3, "random_state": 0}
INKS = {"crosses": (170, 0, 0), "discs": (0, 0, 200), "wedges": (0, 90, 0)}


def picture(kind, seed):
    """Nine marks of one shape and colour, on paper of a random size."""
    r = np.random.default_rng(seed)
    image = Image.new("RGB", r.integers(80, 96, 2).tolist(), "white")
    pen = ImageDraw.Draw(image)
    for x, y in np.mgrid[16:70:24, 16:70:24].reshape(2, -1).T + r.integers(-2, 3, (9, 2)):
        if kind == "discs":
            pen.ellipse((x - 5, y - 5, x + 5, y + 5), INKS[kind])
        elif kind == "wedges":
            pen.regular_polygon((int(x), int(y), 10), 3, int(r.integers(120)), INKS[kind])
        else:
            pen.line((x - 8, y, x + 8, y), INKS[kind], 4)
            pen.line((x, y - 8, x, y + 8), INKS[kind], 4)
    return np.array(image)


@pytest.fixture(scope="module")
def marks():
    y = np.repeat(list(INKS), 10)
    return np.array(extract_features([picture(kind, seed) for seed, kind in enumerate(y)])), y


@pytest.mark.parametrize("encoding", ["fisher", "max"])
@pytest.mark.parametrize("classifier", ["logistic", "network"])
@pytest.mark.parametrize("features", ["sift", ["lab"], ("lab", "sift")])
def test_learns_shapes_and_colours(marks, encoding, classifier, features):
    X, y = marks
    options = {**SMALL, "sift_components": 3}
    model = fd.ObjectClassifier(features, encoding=encoding, classifier=classifier, **options)
    assert model.fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.9


def test_encodings_match_their_definitions():
    r = np.random.default_rng(0)
    X, means, deviations = r.random((30, 4)), r.random((3, 4)), 0.2 + r.random((3, 4))
    mixture = Mixture(np.array([0.2, 0.3, 0.5]), means, deviations**2)
    joint = mixture.weights * norm.pdf(X[:, None], means, deviations).prod(axis=2)
    np.testing.assert_allclose(ENCODINGS["max"].encode(X, [mixture]), np.log(joint.max(axis=0)))

    shares = joint / joint.sum(axis=1, keepdims=True) / np.sqrt(mixture.weights)
    gaps = (X[:, None] - means) / deviations
    sums = np.einsum("nk,mnkd->mkd", shares, np.stack([gaps, (gaps**2 - 1) / 2**0.5])).ravel()
    roots = np.sign(sums) * np.abs(sums) ** 0.5
    expected = roots / np.linalg.norm(roots)
    np.testing.assert_allclose(ENCODINGS["fisher"].encode(X, [mixture]), expected)


def test_the_gradient_is_the_slope_of_the_score():
    r = np.random.default_rng(0)
    layers = [(r.normal(size=(rows, 5)), r.normal(size=rows)) for rows in (5, 1)]
    vector = r.normal(size=5)
    scores = class_scores(layers, vector + 1e-6 * np.eye(6, 5, -1))
    leads = scores[:, 0] - scores.mean(axis=1)
    np.testing.assert_allclose(score_gradient(layers, vector, 0), (leads[1:] - leads[0]) / 1e-6)


def test_max_models_the_positives_and_obeys_the_threshold(marks):
    X, y = marks[0][:20], marks[1][:20]
    model = fd.ObjectClassifier(encoding="max", pos_label="crosses", **SMALL).fit(X, y)
    (colours,) = model.mixtures_[1]
    assert colours.means_[:, 2].min() > -5  # no blue, which only the discs have
    assert [weights.shape for weights, _ in model.layers_] == [(9, 9), (1, 9)]
    assert model.error_rates(X, y) == (1, 0, 0)
    assert model.set_params(threshold=0).error_rates(X[:16], y[:16]) == (10 / 16, 6 / 16, 0)
    assert model.set_params(threshold=1).error_rates(X[:16], y[:16]) == (6 / 16, 0, 10 / 16)
    with pytest.raises(ValueError, match="labels among them"):
        model.error_rates(*marks)


def test_every_form_of_a_picture_has_the_same_features(tmp_path):
    pixels = picture("crosses", 0)
    Image.fromarray(pixels).save(tmp_path / "a.png")
    forms = [tmp_path / "a.png", pixels / 255, pixels.astype("f4"), Image.fromarray(pixels)]
    first, *others = extract_features([pixels, *forms])
    for other in others:
        np.testing.assert_equal(vars(other), vars(first))
    with pytest.raises(ValueError, match="range"):
        extract_features([pixels - 500.0])


def test_colours_are_in_cie_lab():
    halves = np.repeat(np.uint8([[[255, 0, 0], [255, 255, 255]]]), 5000, axis=0)
    centres = extract_features([halves], "lab")[0].descriptors["lab"]
    assert np.unique(centres.round(), axis=0).tolist() == [[53, 80, 67], [100, 0, 0]]


@pytest.mark.parametrize("encoding", ["fisher", "max"])
def test_answers_without_keypoints_or_colour(marks, encoding):
    blank = [np.zeros((50, 50), np.uint8), np.ones((1, 1, 3)), np.full((1, 900), 200)]
    model = fd.ObjectClassifier(encoding=encoding, **SMALL).fit(*marks)
    probabilities = model.predict_proba([*blank, picture("discs", 0)[..., 0]])
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    assert model.locate(blank[0]).box is None
    assert model.predict([]).shape == (0,)
    only_blank = fd.ObjectClassifier(encoding=encoding, random_state=0).fit(blank[:2], [5, -7])
    assert only_blank.predict(blank[:2]).tolist() == [5, -7]


@pytest.mark.parametrize("encoding", ["fisher", "max"])
def test_threads_batches_and_saving_change_nothing(marks, encoding, tmp_path):
    X, y = marks
    model = fd.ObjectClassifier(encoding=encoding, **SMALL).fit(X, y)
    expected = model.predict_proba(X)
    fd.save_model(model, tmp_path / "model.npz")
    loaded = fd.load_model(tmp_path / "model.npz")
    np.testing.assert_array_equal([loaded.predict_proba([image])[0] for image in X], expected)
    np.testing.assert_array_equal(model.predict_proba(np.tile(X, 3))[60:], expected)
    for threads in (1, 2, 7):
        with threadpool_limits(threads):
            np.testing.assert_array_equal(model.fit(X, y).predict_proba(X), expected)


def test_cross_validates(marks):
    X, y = marks
    assert cross_val_score(fd.ObjectClassifier(**SMALL), list(X), y, cv=2).min() > 0.9


@pytest.mark.parametrize("encoding", ["fisher", "max"])
@pytest.mark.parametrize("zoom", [1, 4])
def test_locates_each_object_of_a_scene(marks, encoding, zoom):
    model = fd.ObjectClassifier("sift", encoding=encoding, **SMALL).fit(*marks)
    scene = Image.new("RGB", (400, 200), "white")
    corners = {"wedges": (20, 100), "crosses": (290, 10)}
    for kind, corner in corners.items():
        scene.paste(Image.fromarray(picture(kind, 99)), corner)
    scene = scene.resize((400 * zoom, 200 * zoom))
    for kind, corner in corners.items():
        found = model.locate(scene, kind, n_keypoints=5)
        low, high = np.reshape(found.box, (2, 2))
        assert ((low <= found.keypoints) & (found.keypoints <= high)).all()
        assert (np.abs(found.keypoints[0] / zoom - corner - 40) < 45).all()
        assert len(found.scores) <= 5
        assert found.scores.tolist() == sorted(found.scores, reverse=True)
        assert found.draw(scene).getpixel((low[0], high[1] - 1)) == (255, 0, 0)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"features": ("sift", "hog")}, "features must be"),
        ({"features": ()}, "features must be"),
        ({"encoding": "mean"}, "encoding must be"),
        ({"classifier": "svm"}, "classifier must be"),
        ({"sift_components": 0}, "sift_components"),
        ({"threshold": 2}, "from 0 to 1"),
        ({"threshold": 0.7}, "need 2 classes"),
    ],
)
def test_a_bad_option_is_named(marks, options, message):
    with pytest.raises(ValueError, match=message):
        fd.ObjectClassifier(**options).fit(*marks)


def test_bad_input_is_named_and_leaves_the_model_as_it_was(marks, tmp_path, monkeypatch):
    X, y = marks
    model = fd.ObjectClassifier("lab", **SMALL).fit(X, y)
    for single in ("photo.jpg", picture("discs", 0), np.zeros((30, 784)), X[0]):
        with pytest.raises(ValueError, match=r"pass \[image\]"):
            model.predict(single)
    (tmp_path / "note.jpg").write_text("not a picture")
    with pytest.raises(ValueError, match=r"note\.jpg"):
        model.fit([X[0], tmp_path / "note.jpg"], [0, 1])
    with pytest.raises(ValueError, match="2 classes or more"):
        model.fit(X[:3], y[:3])
    with pytest.raises(ValueError, match="Only SIFT"):
        model.locate(X[0])
    with pytest.raises(ValueError, match="without 'lab'"):
        model.predict(extract_features([picture("discs", 0)], "sift"))
    assert model.score(X, y) == 1
    monkeypatch.setitem(sys.modules, "cv2", None)
    with pytest.raises(ImportError, match=r"pip install 'fastdigits\[vision\]'"):
        model.predict([picture("discs", 0)])


def test_the_example_prints_three_tables(tmp_path, monkeypatch, capsys):
    for seed, (split, kind, name) in enumerate(
        (split, kind, name) for split in ("train", "test") for kind in INKS for name in "abc"
    ):
        (tmp_path / split / kind).mkdir(parents=True, exist_ok=True)
        Image.fromarray(picture(kind, seed)).save(tmp_path / split / kind / f"{name}.png")
    monkeypatch.setattr(sys, "argv", ["objects.py", str(tmp_path), "--seeds", "1"])
    runpy.run_path(str(EXAMPLE), run_name="__main__")
    tables = [table.splitlines() for table in capsys.readouterr().out.strip().split("\n\n")]
    assert [table[0].split(",")[0] for table in tables] == ["SIFT", "Lab", "both"]
    for row in (row.split() for table in tables for row in table[1:]):
        assert sum(map(float, row[1:])) == pytest.approx(100, abs=0.2)


def test_tells_real_photographs_apart(data_path):
    train, test = (
        fd.load_dataset(data_path("caltech4"), s, as_paths=True) for s in ("train", "test")
    )
    model = fd.ObjectClassifier(random_state=0).fit(train[0][::5], train[1][::5])
    assert model.score(test[0][::4], test[1][::4]) >= 0.95


def test_finds_a_class_with_few_examples(data_path):
    paths, labels = fd.load_dataset(data_path("caltech4"), "train", as_paths=True)
    planes, faces = (list(np.array(paths)[labels == name]) for name in ("airplanes", "faces"))
    model = fd.ObjectClassifier(random_state=0).fit(planes[:30] + faces[:5], [0] * 30 + [1] * 5)
    assert model.score(planes[-10:] + faces[-10:], [0] * 10 + [1] * 10) >= 0.8
