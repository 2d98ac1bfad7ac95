import csv
import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fastdigits as fd
from fastdigits.recipes.models import MODELS

SCALES = {
    "bytes": lambda X: X,
    "unit": lambda X: X / np.float32(255),
    "signed": lambda X: X / 127.5 - 1,
    "deep": lambda X: X * np.uint16(257),
}


def rows_of(result):
    header, *rows = csv.reader(io.StringIO(result.stdout))
    assert header == ["ImageId", "Label"]
    return rows


def labels_of(result):
    return [int(label) for _, label in rows_of(result)]


def on_paper(image):
    """Enlarged, dark on light and off-centre."""
    page = np.full((150, 200), 255, np.uint8)
    page[10:94, 100:184] -= image.repeat(3, axis=0).repeat(3, axis=1)
    return page


@pytest.mark.parametrize("submission", ["submission.csv", "submission.csv.gz"])
def test_a_kaggle_submission(run, digits, submission):
    X, y, X_test, _ = digits
    train = pd.DataFrame(X.reshape(-1, 784)).add_prefix("pixel")
    pd.concat([pd.Series(y, name="label"), train], axis=1).to_csv("train.csv", index=False)
    pd.DataFrame(X_test.reshape(-1, 784), columns=train.columns).to_csv("test.csv", index=False)
    assert "400 samples" in run("train train.csv -o model.npz").stderr
    assert run("predict model.npz test.csv -o", submission).stdout == ""
    expected = {"ImageId": list(range(1, 101)), "Label": fd.knn_predict(X_test, X, y).tolist()}
    assert pd.read_csv(submission).to_dict("list") == expected


def test_a_dash_is_standard_output(run, digits):
    run("train train.npz -o model.npz")
    printed = run("predict model.npz test.npz -o -")
    assert len(rows_of(printed)) == 100
    assert not Path("-").exists()
    run("predict model.npz test.npz -o ./-")
    assert Path("-").read_text() == printed.stdout


@pytest.mark.parametrize(
    "model", [*(n for n, r in MODELS.items() if not r.photographs), "pca-knn --standardize --lda"]
)
def test_a_saved_model_predicts_as_in_evaluate_and_in_python(run, digits, model):
    _, _, X_test, y_test = digits
    run(f"train train.npz --deskew --model {model} -o model.npz")
    result = run("predict model.npz test.npz")
    errors = run.json(f"evaluate train.npz test.npz --deskew --model {model}")["errors"]
    assert (labels_of(result) != y_test).sum() == errors
    assert f"{100 - errors} of 100 agree" in result.stderr
    assert fd.load_model("model.npz").predict(X_test).tolist() == labels_of(result)


@pytest.mark.parametrize("trained", SCALES)
def test_any_scale_of_pixels_meets_any_other(run, digits, trained):
    X, y, X_test, y_test = digits
    expected = fd.knn_predict(X_test, X, y)
    np.savez("train.npz", images=SCALES[trained](X), labels=y)
    run("train train.npz -o model.npz")
    for tested, scale in SCALES.items():
        np.savez(f"{tested}.npz", images=scale(X_test), labels=y_test)
        result = run(f"evaluate train.npz {tested}.npz")
        assert f"{(expected != y_test).sum()} of 100" in result.stdout
        assert ("rescaled" in result.stderr) == (tested != trained)
    together = run("predict model.npz", *(f"{name}.npz" for name in SCALES))
    assert labels_of(together) == expected.tolist() * len(SCALES)
    assert rows_of(together)[100][0] == "unit.npz:1"


def test_an_unknown_scale_is_refused_unless_kept(run, digits):
    X, _, X_test, _ = digits
    run("train train.npz -o model.npz")
    np.save("standardized.npy", (X_test - X.mean()) / X.std())
    message = run.error("predict model.npz standardized.npy")
    assert "standardized.npy" in message
    assert "--keep-scale" in message
    assert len(rows_of(run("predict model.npz standardized.npy --keep-scale"))) == 100


@pytest.mark.parametrize("change", [lambda X: X // 3, lambda X: X * 0, lambda X: X * 1.3 - 20])
def test_faint_blank_and_overshooting_images_are_left_alone(run, digits, change):
    X, y, X_test, _ = digits
    run("train train.npz -o model.npz")
    np.save("new.npy", change(X_test))
    result = run("predict model.npz new.npy")
    assert result.stderr == ""
    assert labels_of(result) == fd.knn_predict(change(X_test), X, y).tolist()


def test_measurements_are_never_rescaled(run):
    np.savez("train.npz", X=[[0, 0], [255, 255]], y=[0, 1])
    np.save("new.npy", [[1, 1], [0, 1]])
    run("train train.npz -k 1 -o model.npz")
    result = run("predict model.npz new.npy")
    assert labels_of(result) == [0, 0]
    assert "but in training from 0 to 255" in result.stderr


def test_models_saved_from_python(run, digits):
    X, y, X_test, _ = digits
    fd.save_model(fd.KNeighborsClassifier().fit(X / 255, y), "knn.npz")
    assert labels_of(run("predict knn.npz test.npz")) == fd.knn_predict(X_test, X, y).tolist()
    fd.save_model(fd.NTupleClassifier(20).fit(X / 255, y), "ntuple.npz")
    assert "does not record what it expects" in run("predict ntuple.npz test.npz").stderr
    fd.save_model(fd.PCA(2).fit(X), "pca.npz")
    assert "not a classifier" in run.error("predict pca.npz test.npz")


def test_pictures_on_paper_are_redrawn_for_a_model_of_mnist(run, digits, write_folder):
    _, _, X_test, y_test = digits
    write_folder("pages", map(on_paper, X_test[:20]), y_test[:20])
    run("train sample -o model.npz")
    rows = rows_of(run("predict model.npz pages"))
    assert sum(Path(path).parent.name == label for path, label in rows) >= 17
    assert run.json("evaluate sample pages")["errors"] <= 3


def test_frame_trains_on_pictures_as_predict_will_redraw_them(run, digits, write_folder):
    X, y, _, _ = digits
    write_folder("pages", map(on_paper, X[:12]), y[:12])
    write_folder("moved", (np.roll(on_paper(image), -80, axis=1) for image in X[:12]), y[:12])
    assert run.json("evaluate pages moved -k 1 --frame")["errors"] == 0
    run("train pages -k 1 --frame -o model.npz")
    assert "12 of 12 agree" in run("predict model.npz moved").stderr


def test_photographs(run, write_folder):
    rng = np.random.default_rng(0)
    tints = {"red": (1, 0.2, 0.2), "blue": (0.2, 0.2, 1)}
    labels = list(tints) * 6
    pictures = [(rng.integers(256, size=(40 + i, 48, 3)) * tints[c]) for i, c in enumerate(labels)]
    write_folder("photos", [picture.astype(np.uint8) for picture in pictures], labels)
    run("train photos --model objects --features lab -o model.npz")
    assert "12 of 12 agree" in run("predict model.npz photos").stderr
    eager = "--positive blue --threshold 1e-30 --report report.html"
    text = run(f"evaluate photos --model objects --features lab {eager}").stdout
    assert "False positives  50.00% of all, taking blue as positive" in text
    assert "Misread: 1 of 1" in Path("report.html").read_text(encoding="utf-8")


def test_names_and_labels_stay_text_in_a_spreadsheet(run, write_folder):
    labels = ["=1+1", "@home", "-5", "a,b", " +x"]
    images = [np.eye(8, k=shift, dtype=np.uint8) * 255 for shift in range(5)]
    write_folder("=set", images, labels)
    run("train =set -k 1 -o model.npz")
    rows = rows_of(run("predict model.npz =set"))
    assert {label for _, label in rows} == {"'=1+1", "'@home", "-5", "a,b", "' +x"}
    assert all(name.startswith("'=set") for name, _ in rows)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("predict model.npz test.npz -o test.npz", "test.npz is one of the inputs"),
        ("predict model.npz test.npz -o ./model.npz", "model.npz is one of the inputs"),
        ("train train.npz -o train.npz", "train.npz is one of the inputs"),
        ("train train.npz -o -", "cannot go to standard output"),
        ("evaluate train.npz --report -", "cannot go to standard output"),
        ("train train.npz -o models/", "not the name of a file"),
        ("train train.npz -k 401 -o model.npz", "400"),
        ("predict train.npz test.npz", "train.npz: it has no manifest"),
        ("predict missing.npz test.npz", "missing.npz: No such file"),
        ("predict model.npz narrow.npy", "narrow.npy: has 9 values"),
    ],
)
def test_bad_input_gets_one_message_and_changes_no_file(run, digits, line, message):
    run("train train.npz -o model.npz")
    np.save("narrow.npy", np.ones((2, 9)))
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert message in run.error(line)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
