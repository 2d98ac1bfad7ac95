"""Files that hold the same samples in different ways give the same result, or an error."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fastdigits as fd

ROW_AND_COLUMN = [f"{row}x{column}" for row in range(28) for column in range(28)]


def frame_of(X, columns=ROW_AND_COLUMN):
    return pd.DataFrame(X.reshape(len(X), -1), columns=columns)


def predictions(result):
    return [int(line.split(",")[1]) for line in result.stdout.splitlines()[1:]]


@pytest.fixture
def expected(digits):
    X, y, X_test, _ = digits
    return fd.knn_predict(X_test, X, y)


@pytest.fixture
def errors(digits, expected):
    return (expected != digits[3]).sum()


def test_named_columns_are_matched_by_name(run, digits, expected, errors):
    X, y, X_test, y_test = digits
    Path("set").mkdir()
    frame_of(X).assign(label=y).to_csv("set/train.csv", index=False)
    shuffled = frame_of(X_test).assign(Ziffer=y_test).sample(frac=1, axis=1, random_state=0)
    shuffled.to_csv("set/test.csv", index=False)
    assert run.json("evaluate set")["errors"] == errors
    np.testing.assert_array_equal(fd.load_dataset("set", "test")[0], X_test.reshape(-1, 784))

    run("train set -o model.npz")
    shuffled.assign(weight=0.5).rename(columns=str.upper).to_csv("new.csv", index=False)
    assert predictions(run("predict model.npz new.csv")) == expected.tolist()
    shuffled.rename(columns={"3x4": "other"}).drop(columns="Ziffer").to_csv("new.csv", index=False)
    assert "new.csv: it lacks the column '3x4'" in run.error("predict model.npz new.csv")


@pytest.mark.parametrize("columns", [ROW_AND_COLUMN, [f"p{783 - i}" for i in range(784)]])
def test_a_model_fitted_on_a_data_frame_knows_its_columns(run, digits, expected, columns):
    X, y, X_test, _ = digits
    fd.save_model(fd.KNeighborsClassifier().fit(frame_of(X, columns), y), "model.npz")
    frame_of(X_test, columns).sort_index(axis=1).to_csv("new.csv", index=False)
    result = run("predict model.npz new.csv")
    assert (predictions(result), result.stderr) == (expected.tolist(), "")


@pytest.mark.parametrize("names", [range(1, 785), [f"V{i + 1}" for i in range(784)], None])
def test_other_numbered_headings_go_by_position(run, digits, errors, names):
    X, y, X_test, y_test = digits
    frame_of(X, range(784)).assign(label=y).to_csv("train.csv", index=False)
    frame_of(X_test, names).assign(label=y_test).to_csv("test.csv", index=False, header=bool(names))
    assert run.json("evaluate train.csv test.csv")["errors"] == errors


def test_a_row_of_pixels_that_pandas_took_for_a_header_names_nothing(run, digits):
    X, y, X_test, y_test = digits
    for name, images, labels in [("train.csv", X, y), ("test.csv", X_test, y_test)]:
        np.savetxt(name, np.c_[labels, images.reshape(-1, 784)], "%d", ",")
        pd.read_csv(name).to_csv(name, index=False)
    wrong = fd.knn_predict(X_test[1:], X[1:], y[1:]) != y_test[1:]
    assert run.json("evaluate train.csv test.csv")["errors"] == wrong.sum()


@pytest.mark.parametrize("scale", [1, 255])
@pytest.mark.parametrize("light", ["train", "test"])
def test_arrays_on_the_other_background_are_inverted(run, digits, errors, light, scale):
    X, y, X_test, y_test = digits
    images, labels = (X, y) if light == "train" else (X_test, y_test)
    np.savez(f"{light}.npz", images=(255 - images) / scale, labels=labels)
    result = run.json("evaluate train.npz test.npz")
    assert result["errors"] == errors
    assert "inverted" in result["note"]
    assert run.json("evaluate train.npz test.npz --keep-scale")["errors"] > 50


@pytest.mark.parametrize("trained", range(3))
def test_a_mean_subtracted_from_only_one_part_is_refused(run, digits, errors, trained):
    X, y, X_test, y_test = digits
    scales = [lambda X: X / 255, lambda X: X / 255 - 0.5, lambda X: (X / 255 - 0.13) / 0.31]
    np.savez("train.npz", images=scales[trained](X), labels=y)
    for tested, scale in enumerate(scales):
        np.savez("test.npz", images=scale(X_test), labels=y_test)
        if tested == trained:
            assert run.json("evaluate train.npz test.npz")["errors"] == errors
        else:
            assert "--keep-scale" in run.error("evaluate train.npz test.npz")


def test_bytes_that_wrapped_around_are_refused(run, digits):
    np.savez("signed.npz", images=digits[2].astype(np.int8), labels=digits[3])
    assert "from -128 to 127" in run.error("evaluate train.npz signed.npz")


def test_standardized_pixels_and_unclipped_noise_are_left_alone(run, digits):
    X, y, X_test, y_test = digits
    mean, deviation = X.mean(axis=0), X.std(axis=0) + 0.01
    noise = np.random.default_rng(0).normal(0, 0.4, X_test.shape)
    for train, test in [
        ((X - mean) / deviation, (X_test - mean) / deviation),
        (X / 255, X_test / 255 + noise),
        (X / 127.5 - 1, X_test / 127.5 - 1 + noise),
    ]:
        np.savez("set.npz", x_train=train, y_train=y, x_test=test, y_test=y_test)
        result = run.json("evaluate set.npz")
        assert result["errors"] == (fd.knn_predict(test, train, y) != y_test).sum()
        assert result["note"] is None


@pytest.mark.parametrize("spelling", ["{}", "{:02}", "{:.1f}"])
def test_a_label_may_be_spelled_in_another_way(run, digits, errors, spelling):
    _, _, X_test, y_test = digits
    np.savez("text.npz", images=X_test, labels=[*map(spelling.format, y_test)])
    assert run.json("evaluate train.npz text.npz")["errors"] == errors
    assert run.json("evaluate text.npz test.npz -k 1")["errors"] == 0
    run("train train.npz -o model.npz")
    assert f"{100 - errors} of 100 agree" in run("predict model.npz text.npz").stderr


def test_labels_that_training_lacks_are_pointed_out(run, digits):
    np.savez("from-one.npz", images=digits[2], labels=digits[3] + 1)
    assert "training set lacks (such as 10)" in run("evaluate train.npz from-one.npz").stderr


def test_channels_first_as_in_pytorch(run, digits):
    X, y, X_test, y_test = digits
    np.savez("torch.npz", x_train=X[:, None], y_train=y, x_test=X_test[:, None], y_test=y_test)
    results = (
        run.json(f"evaluate {data} --deskew") for data in ("torch.npz", "train.npz test.npz")
    )
    assert next(results)["confusion"] == next(results)["confusion"]


@pytest.mark.parametrize("index", [False, True])
@pytest.mark.parametrize("name", [None, "digit", "Ziffer"])
def test_labels_that_pandas_saved_beside_the_samples(run, digits, name, index):
    X, y, _, _ = digits
    frame_of(X[:70], None).to_csv("X.csv", index=index)
    pd.Series(y[:70], name=name).to_csv("y.csv", index=index)
    np.testing.assert_array_equal(fd.load_dataset("X.csv")[1], y[:70])


def test_labels_beside_the_samples_are_matched_by_id(run, digits):
    X, y, _, _ = digits
    frame_of(X).to_csv("X.csv", index_label="id")
    labels = pd.Series(y, name="label").sample(frac=1, random_state=0)
    labels.to_csv("y.csv", index_label="id")
    np.testing.assert_array_equal(fd.load_dataset("X.csv")[1], y)
    labels.rename(lambda row: row + 1).to_csv("y.csv", index_label="id")
    assert "y.csv: its ids are not those of the samples" in run.error("evaluate X.csv")


def test_a_first_column_named_like_an_id_is_one_if_it_never_repeats(run, digits):
    X, y, X_test, _ = digits
    frame_of(X).set_axis(y).to_csv("train.csv", index_label="kind_id")
    frame_of(X_test[:3]).set_axis([50, 7, 9]).to_csv("new.csv", index_label="ScanId")
    run("train train.csv -o model.npz")
    lines = run("predict model.npz new.csv").stdout.splitlines()[1:]
    assert [line.split(",")[0] for line in lines] == ["50", "7", "9"]


@pytest.mark.parametrize(
    "line",
    [
        "train set -o set/y_train.npy",
        "train set/X_train.npy -o set/y_train.npy",
        "predict model.npz set -o set/X_test.npy",
        "evaluate pictures --report pictures/a/0.png",
    ],
)
def test_no_file_of_a_source_is_overwritten(run, digits, write_folder, line):
    Path("set").mkdir()
    for name, array in zip(["X_train", "y_train", "X_test", "y_test"], digits, strict=True):
        np.save(f"set/{name}.npy", array)
    write_folder("pictures", digits[0][:4], "aabb")
    run("train set -o model.npz")
    assert "is one of the inputs" in run.error(line)
    for _ in range(2):  # a result that lies beside the data may be replaced
        run("predict model.npz set -o set/submission.csv")


@pytest.mark.parametrize("trained", ["pictures", "usps"])
def test_photos_are_redrawn_for_any_set_of_digits(run, digits, write_folder, data_path, trained):
    write_folder("pictures", *digits[:2])
    source = data_path("usps") if trained == "usps" else trained
    assert run.json("evaluate", source, data_path("handwriting"))["accuracy"] > 0.7


def test_tune_holds_out_the_same_part_of_images_beside_their_labels(run, digits):
    np.save("X.npy", digits[0])
    np.save("y.npy", digits[1])
    tuned = run.json("tune X.npy y.npy --max-k 1")
    assert tuned["n_train"] == run.json("evaluate X.npy y.npy")["n_train"] < 400
