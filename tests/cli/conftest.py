import json

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from fastdigits.cli import main


class Shell:
    """Runs a command line in this process."""

    def __call__(self, line, *more):
        result = self._invoke(line, more)
        assert result.exit_code == 0, result.output
        return result

    def json(self, line, *more):
        return json.loads(self(line, *more, "--json").stdout)

    def error(self, line, *more):
        """Returns the one line that explains a failure."""
        result = self._invoke(line, more)
        assert result.exit_code != 0
        assert result.stdout == ""
        assert result.stderr.splitlines()[-1].startswith("Error: ")
        return result.stderr.splitlines()[-1]

    def _invoke(self, line, more):
        return CliRunner().invoke(main, [*line.split(), *map(str, more)], catch_exceptions=False)


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Shell()


@pytest.fixture
def digits(run, dataset):
    """Writes train.npz and test.npz to the current folder, and returns what they hold."""
    X, y, X_test, y_test = dataset("sample")
    X, y, X_test, y_test = X[:400], y[:400], X_test[:100], y_test[:100]
    np.savez("train.npz", images=X, labels=y)
    np.savez("test.npz", images=X_test, labels=y_test)
    return X, y, X_test, y_test


@pytest.fixture
def write_folder(tmp_path):
    """Saves images as PNG, in a folder for each label."""

    def write(name, images, labels):
        for index, (image, label) in enumerate(zip(images, labels, strict=True)):
            (tmp_path / name / str(label)).mkdir(parents=True, exist_ok=True)
            Image.fromarray(image).save(tmp_path / name / str(label) / f"{index}.png")

    return write
