import json
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

import fastdigits as fd
from fastdigits.cli import main
from pages import Style, compose, drawn


@pytest.fixture(autouse=True)
def _pictures(run):
    for name, text in {"page.png": "301\n72", "five.jpg": "5"}.items():
        compose(text, drawn(), Style(), np.random.default_rng(0))[0].save(name)
    Image.new("L", (50, 50), 255).save("blank.png")


def test_one_picture_prints_only_its_text(run):
    assert run("read page.png").stdout == "301\n72\n"
    blank = run("read blank.png")
    assert (blank.stdout, blank.stderr) == ("", "blank.png: no digits found\n")


def test_several_pictures_are_named(run):
    assert run("read page.png five.jpg").stdout == "page.png: 301\npage.png: 72\nfive.jpg: 5\n"


def test_json(run):
    five, blank = map(json.loads, run("read five.jpg blank.png --json").stdout.splitlines())
    digit = fd.read_digits("five.jpg").digits[0]
    expected = asdict(digit) | {"box": list(digit.box)}
    assert five == {"file": "five.jpg", "text": "5", "digits": [expected]}
    assert blank == {"file": "blank.png", "text": "", "digits": []}


def test_annotate_writes_a_new_picture(run):
    before = Path("page.png").read_bytes()
    assert "page.png.read.png" in run("read page.png --annotate").stderr
    assert Path("page.png").read_bytes() == before
    with Image.open("page.png.read.png") as written:
        np.testing.assert_array_equal(written, fd.read_digits("page.png").annotate("page.png"))


def test_a_bad_picture_does_not_stop_the_others():
    Path("notes.png").write_text("no picture")
    result = CliRunner().invoke(main, ["read", "notes.png", "absent.png", "five.jpg"])
    assert (result.exit_code, result.stdout) == (1, "five.jpg: 5\n")
    first, second = result.stderr.splitlines()
    assert first.startswith("Error: notes.png: not a picture")
    assert second == "Error: absent.png: No such file or directory"


@pytest.mark.parametrize(
    "change",
    [
        lambda X: X,
        lambda X: X.reshape(len(X), -1) / 255,
        lambda X: ~X,
        lambda X: X[:, 4:25, 4:25],
        lambda X: np.stack([X] * 3, axis=-1),
    ],
    ids=["bytes", "flat floats", "dark on light", "no margin", "colour"],
)
def test_model_file_in_the_form_that_it_was_trained_on(run, dataset, change):
    X, y, *_ = dataset("sample")
    np.savez("train.npz", images=change(X[:1000]), labels=(y[:1000] + 1) % 10)
    run("train train.npz -k 3 -o model.npz")
    assert run("read page.png --model-file model.npz").stdout == "412\n83\n"


def test_model_file_that_cannot_read_pictures(run):
    fd.save_model(fd.KNeighborsClassifier(1).fit(np.eye(3), [0, 1, 2]), "table.npz")
    assert "table.npz does not hold" in run.error("read page.png --model-file table.npz")
    fd.save_model(fd.NTupleClassifier(1).fit(np.eye(2, 784), [0, 1]), "ntuple.npz")
    assert "no probabilities" in run.error("read page.png --model-file ntuple.npz")
