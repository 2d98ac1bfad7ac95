import functools
import os
from pathlib import Path

import pytest

import fastdigits as fd
from fastdigits import _core


@pytest.fixture(params=_core.available_isas())
def isa(request):
    """Runs the test once on each instruction set that this machine has."""
    before = _core.active_isa()
    _core.select_isa(request.param)
    yield request.param
    _core.select_isa(before)


@pytest.fixture(scope="session")
def data_path():
    """Finds a file or folder under FASTDIGITS_DATA, or skips the test."""

    def find(name):
        root = os.environ.get("FASTDIGITS_DATA")
        if not root or not (Path(root) / name).exists():
            pytest.skip(f"needs {name} under FASTDIGITS_DATA")
        return Path(root) / name

    return find


@pytest.fixture(scope="session")
def dataset(data_path):
    """Loads (X_train, y_train, X_test, y_test) once, or skips the test. Do not modify them."""

    @functools.cache
    def load(name):
        source = name if name == "sample" else data_path(name)
        return (*fd.load_dataset(source, split="train"), *fd.load_dataset(source, split="test"))

    return load
