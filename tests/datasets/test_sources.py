import gzip
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import fastdigits as fd
from fastdigits.datasets import load_input, load_train_test, load_training

X = np.random.default_rng(0).integers(0, 256, (30, 4, 4), dtype=np.uint8)
Y = np.arange(30) % 3
ARRAYS = (X[:20], Y[:20], X[20:], Y[20:])
MNIST_NAMES = [f"{p}-{k}-ubyte" for p in ("train", "t10k") for k in ("images-idx3", "labels-idx1")]


def write(folder, names, arrays=ARRAYS):
    paths = [folder / name for name in names]
    for path, array in zip(paths, arrays, strict=True):
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.suffix == ".csv":
            np.savetxt(path, array.reshape(len(array), -1), "%d", ",")
        else:
            {".npy": np.save, ".npz": np.savez}.get(path.suffix, fd.write_idx)(path, array)
    return paths


def assert_whole_set(sources):
    data = load_train_test(sources)
    for loaded, expected in zip(data[:4], ARRAYS, strict=True):
        np.testing.assert_array_equal(loaded.reshape(expected.shape), expected, strict=True)
    assert data.note is None


@pytest.mark.parametrize(
    "names",
    [
        MNIST_NAMES,
        [f"{name}.gz" for name in MNIST_NAMES],
        [name.replace("-idx", ".idx") for name in MNIST_NAMES],
        [name.replace("-idx", ".idx") + ".gz" for name in MNIST_NAMES],
        [f"MNIST/raw/{name}" for name in MNIST_NAMES],
        [f"{name}/{name}" for name in MNIST_NAMES],
        ["Xtrain.npy", "ytrain.npy", "X_test.npy", "y_test.npy"],
        ["X_train.csv", "y_train.csv", "X_test.csv", "y_test.csv"],
        [f"k49-{p}-{k}.npz" for p in ("train", "test") for k in ("imgs", "labels")],
        [f"{p}/{k}.npy" for p in ("train", "test") for k in ("images", "labels")],
    ],
    ids=lambda names: names[0],
)
def test_folders_and_files_under_their_usual_names(tmp_path, names):
    paths = write(tmp_path, names)
    (tmp_path / "README.md").write_text("About the training data")
    assert_whole_set([tmp_path])
    assert_whole_set(paths)
    assert_whole_set(paths[::2])
    np.testing.assert_array_equal(load_training(paths[:2])[1], Y[:20])


def test_gzip_without_its_suffix_and_beside_the_plain_files(tmp_path):
    for path in write(tmp_path, MNIST_NAMES):
        path.write_bytes(gzip.compress(path.read_bytes()))
    write(tmp_path, [f"{name}.gz" for name in MNIST_NAMES])
    assert_whole_set([tmp_path])


def test_keras_archive(tmp_path):
    arrays = {"x_test": X[20:], "x_train": np.asfortranarray(X[:20])}
    np.savez_compressed(tmp_path / "a.npz", **arrays, y_train=Y[:20, None], y_test=Y[20:] * 1.0)
    assert_whole_set([tmp_path / "a.npz"])
    assert_whole_set([tmp_path])


@pytest.mark.parametrize(
    "arrays",
    [
        {"images": X, "labels": Y},
        {"X": X, "y": np.eye(3)[Y]},
        {"arr_0": X, "arr_1": Y},
        {"data": X, "target": Y, "target_names": ["a", "b", "c"]},
        {"images": X, "labels": np.int32(Y[:, None] + np.arange(8))},  # as in QMNIST
    ],
)
def test_undivided_archives(tmp_path, arrays):
    np.savez(tmp_path / "a.npz", **arrays)
    samples, labels = fd.load_dataset(tmp_path / "a.npz")
    np.testing.assert_array_equal(samples, X, strict=True)
    np.testing.assert_array_equal(labels, Y, strict=True)
    with pytest.raises(ValueError, match="no test part"):
        fd.load_dataset(tmp_path / "a.npz", split="test")


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"x": X, "y": Y.astype(object)}, "pickled"),
        ({"a": X, "b": Y}, "cannot tell what the arrays a, b are"),
        ({"x": X, "y": Y / 2}, "whole numbers"),
        ({"x": np.where(Y == 2, np.nan, X.T).T, "y": Y}, "sample 2 contains NaN"),
        ({"x": X}, "no labels"),
    ],
)
def test_bad_archives(tmp_path, arrays, cause):
    np.savez(tmp_path / "a.npz", **arrays)
    with pytest.raises(ValueError, match=f"a.npz: .*{cause}"):
        fd.load_dataset(tmp_path / "a.npz")


@pytest.mark.parametrize("lost", [slice(100, 101), slice(-30, None)], ids=["a byte", "the end"])
def test_damaged_archives(tmp_path, lost):
    np.savez(path := tmp_path / "a.npz", x=X, y=Y)
    content = bytearray(path.read_bytes())
    del content[lost]
    path.write_bytes(content)
    with pytest.raises(ValueError, match=r"a\.npz: the archive is damaged"):
        fd.load_dataset(path)


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ((X[:3], Y[:2], X, Y), "train-images.*3 images but 2 labels.*train-labels"),
        ((Y, X, X, Y), "train-images.*swapped"),
        ((X, X, X, Y), "train-labels.*swapped"),
        ((X, Y, X[:, :3], Y), "t10k-images.*12 values.*16"),
        ((X, Y, X.reshape(30, 2, 8), Y), r"t10k-images.*\(2, 8\).*\(4, 4\)"),
    ],
)
def test_files_that_do_not_belong_together(tmp_path, arrays, cause):
    with pytest.raises(ValueError, match=cause):
        load_train_test(write(tmp_path, MNIST_NAMES, arrays))


def test_wrong_sources(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"fashion-mnist.*'mnsit'"):
        fd.load_dataset("mnsit")
    with pytest.raises(ValueError, match="found no pictures, IDX files"):
        fd.load_dataset(tmp_path)
    with pytest.raises(ValueError, match="split must be"):
        fd.load_dataset("sample", split="all")
    with pytest.raises(ValueError, match="not 3"):
        load_train_test(["a", "b", "c"])


def test_a_source_without_a_test_part_is_split_by_class_and_seed(tmp_path):
    labels = np.repeat([0, 1, 2, 3], [50, 10, 2, 1])
    np.savez(path := tmp_path / "a.npz", x=np.arange(63)[:, None], y=labels)
    data = load_train_test([path], seed=1)

    assert np.bincount(data.y_test).tolist() == [10, 2, 1]
    assert sorted([*data.X_train[:, 0], *data.X_test[:, 0]]) == list(range(63))
    np.testing.assert_array_equal(labels[data.X_test[:, 0]], data.y_test)
    assert "13 of 63" in data.note
    np.testing.assert_array_equal(load_train_test([path], seed=1).X_test, data.X_test)
    assert set(load_train_test([path], seed=2).X_test.flat) != set(data.X_test.flat)
    assert len(load_training([path])[1]) == 63


def test_a_kaggle_folder(tmp_path):
    names = ["train.csv", "test.csv", "sample_submission.csv"]
    train, test, _ = write(tmp_path, names, [np.c_[Y, X.reshape(30, 16)], X[:5], Y])
    assert "test.csv has no labels" in load_train_test([tmp_path]).note
    with pytest.raises(ValueError, match=r"test\.csv: has no labels.*predict"):
        load_train_test([train, test])
    np.testing.assert_array_equal(load_input(tmp_path, sample_shape=(4, 4)).X, X[:5])


def test_one_sample_saved_on_its_own(tmp_path):
    np.save(tmp_path / "a.npy", X[0])
    samples = load_input(tmp_path / "a.npy", sample_shape=(16,))
    np.testing.assert_array_equal(samples.X, X[:1].reshape(1, 16))
    assert samples.y is None


def test_the_sample_is_small_balanced_and_credited():
    data = load_train_test([])
    assert (data.X_train.shape, data.X_train.dtype) == ((6000, 28, 28), np.uint8)
    assert np.bincount(data.y_train).tolist() == [600] * 10
    assert np.bincount(data.y_test).tolist() == [100] * 10
    folder = Path(fd.__file__).parent / "datasets/sample"
    assert sum(path.stat().st_size for path in folder.iterdir()) <= 1_500_000
    assert "LeCun" in (folder / "CREDIT.md").read_text()


def test_each_part_of_the_sample_comes_from_the_same_part_of_mnist(dataset):
    def pairs(images, labels):
        return set(zip(map(bytes, images), labels, strict=True))

    sample, mnist = dataset("sample"), dataset("mnist")
    assert pairs(*sample[:2]) < pairs(*mnist[:2])
    assert pairs(*sample[2:]) < pairs(*mnist[2:])


def test_loading_imports_nothing_heavy():
    code = "import sys, fastdigits; fastdigits.load_dataset('sample'); print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"PIL", "pooch", "tqdm", "sklearn", "scipy", "pandas"} & set(imported)
