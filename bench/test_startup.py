"""Whole processes, start-up included, against the scripts that a user would otherwise write."""

import subprocess
import sys

import pytest

SCIKIT_LEARN_SCRIPT = """
import sys
from sklearn.metrics import confusion_matrix
from sklearn.neighbors import KNeighborsClassifier
from fastdigits import load_dataset

(X_train, y_train), (X, y) = (load_dataset(sys.argv[1], split=s) for s in ("train", "test"))
model = KNeighborsClassifier(25).fit(X_train.reshape(-1, 784).astype("f4"), y_train)
print(confusion_matrix(y, model.predict(X.reshape(-1, 784).astype("f4"))))
"""


def python(*arguments):
    return lambda: subprocess.run([sys.executable, *arguments], check=True, capture_output=True)


@pytest.mark.parametrize(
    ("contender", "code"),
    [("fastdigits", "from fastdigits import knn_predict"), ("NumPy alone", "import numpy")],
)
def test_import(race, contender, code):
    race("import, ready to search", contender, python("-c", code), target=0.5)


@pytest.mark.parametrize("contender", ["fastdigits", "scikit-learn"])
@pytest.mark.parametrize("name", ["sample", "mnist"])
def test_evaluate(race, data_path, name, contender):
    source = name if name == "sample" else str(data_path(name))
    ours = python("-m", "fastdigits", "evaluate", source, "-k", "25")
    call = ours if contender == "fastdigits" else python("-c", SCIKIT_LEARN_SCRIPT, source)
    race(f"fastdigits evaluate {name} -k 25", contender, call, target=2)


@pytest.mark.parametrize(
    "command",
    ["info", "tune", "compare", "train --model digits -o MODEL", "predict MODEL sample"],
)
def test_other_commands(race, tmp_path, command):
    def words(line):
        return [str(tmp_path / "m.npz") if word == "MODEL" else word for word in line.split()]

    if command.startswith("predict"):
        python("-m", "fastdigits", *words("train --model digits -o MODEL"))()
    race(f"fastdigits {command}", "fastdigits", python("-m", "fastdigits", *words(command)))
