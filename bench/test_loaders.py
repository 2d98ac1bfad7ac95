"""Loading MNIST from a Kaggle-style CSV file and from IDX."""

import gzip

import numpy as np
import pytest

import fastdigits as fd


@pytest.fixture(scope="module", params=[1000, 70_000])
def table(request, dataset, tmp_path_factory):
    X_train, y_train, X_test, y_test = dataset("mnist")
    images, labels = np.concatenate([X_train, X_test]), np.concatenate([y_train, y_test])
    rows = np.column_stack([labels.astype(np.uint8), images.reshape(-1, 784)])[: request.param]
    path = tmp_path_factory.mktemp("tables") / "train.csv"
    header = ",".join(["label", *(f"pixel{i}" for i in range(784))])
    np.savetxt(path, rows, "%d", ",", header=header, comments="")
    return path, rows


@pytest.mark.parametrize("contender", ["fastdigits", "pandas", "pandas, uint8"])
def test_csv(race, table, contender):
    path, rows = table
    job = f"Load CSV, {len(rows):,} rows of MNIST"
    if contender == "fastdigits":
        images, _ = race(job, contender, lambda: fd.load_dataset(path), target=1)
    else:
        pd = pytest.importorskip("pandas")
        dtype = np.uint8 if "uint8" in contender else None
        images = race(job, contender, lambda: pd.read_csv(path, dtype=dtype)).iloc[:, 1:]
    np.testing.assert_array_equal(images, rows[:, 1:])


@pytest.mark.parametrize("contender", ["fastdigits", "gzip and NumPy"])
def test_idx(race, data_path, contender):
    path = data_path("mnist/train-images-idx3-ubyte.gz")

    def unchecked(path):
        return np.frombuffer(gzip.decompress(path.read_bytes()), np.uint8, offset=16)

    read = fd.read_idx if contender == "fastdigits" else unchecked
    assert race("Load IDX, gzipped MNIST", contender, lambda: read(path)).size == 60_000 * 784
