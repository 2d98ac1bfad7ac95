import numpy as np
import pytest
from sklearn import metrics
from sklearn.pipeline import make_pipeline

import fastdigits as fd
from fastdigits.recipes.models import MODELS, OPTIONS
from fastdigits.recipes.training import Plan

PIXEL_MODELS = [name for name, recipe in MODELS.items() if not recipe.photographs]


def confusion_of(result):
    return np.array(result["confusion"])


def test_json_agrees_with_scikit_learns_metrics(run, digits):
    X, y, X_test, y_test = digits
    result = run.json("evaluate train.npz test.npz -k 3 --metric l1 --weights distance")
    predicted = fd.knn_predict(X_test, X, y, k=3, metric="l1", weights="distance")
    assert result["labels"] == list(range(10))
    assert result["confusion"] == metrics.confusion_matrix(y_test, predicted).tolist()
    assert result["errors"] == (predicted != y_test).sum()
    assert result["accuracy"] == metrics.accuracy_score(y_test, predicted)
    assert result["precision"] == metrics.precision_score(y_test, predicted, average=None).tolist()
    assert result["recall"] == metrics.recall_score(y_test, predicted, average=None).tolist()
    assert (result["n_train"], result["n_test"]) == (400, 100)
    assert {"fit_seconds", "predict_seconds"} <= result.keys()


def test_four_idx_files_print_the_matrix_and_accuracy(run, digits):
    for name, array in zip("abcd", digits, strict=True):
        fd.write_idx(name, array)
    expected = run.json("evaluate train.npz test.npz --model ntuple")
    result = run("evaluate a b c d --model ntuple")
    assert np.loadtxt(result.stdout.splitlines()[2:12])[:, 1:].tolist() == expected["confusion"]
    assert f"Accuracy  {expected['accuracy']:.2%}" in result.stdout
    assert result.stderr == ""


def test_two_classes_get_false_positives_and_negatives(run):
    np.savez("train.npz", images=[[0], [9]], labels=["no", "yes"])
    np.savez("test.npz", images=[[8], [8], [1], [9]], labels=["no", "no", "yes", "yes"])
    text = run("evaluate train.npz test.npz -k 1").stdout
    assert "False positives  50.00% of all, taking yes as positive" in text
    assert "False negatives  25.00%" in text


def test_train_size_is_a_seeded_random_part_and_test_size_the_first(run, digits):
    X, y, _, y_test = digits
    np.savez("sorted.npz", images=X[y.argsort()], labels=np.sort(y))
    line = "evaluate sorted.npz test.npz --train-size 150 --test-size 60 -k 1 --seed"
    first, again, other = (run.json(line, seed) for seed in (1, 1, 2))
    assert first["confusion"] == again["confusion"] != other["confusion"]
    assert first["n_train"] == 150
    assert first["accuracy"] > 0.6
    assert confusion_of(first).sum(axis=1).tolist() == np.bincount(y_test[:60]).tolist()


def test_classes_without_test_samples_keep_their_row(run, digits):
    result = run.json("evaluate train.npz test.npz --test-size 1")
    assert result["labels"] == list(range(10))
    assert result["recall"].count(None) == 9


def test_one_file_is_split_and_the_output_says_so(run, digits):
    assert "split at random" in run("evaluate train.npz").stderr
    assert "split at random" in run.json("evaluate train.npz")["note"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("evaluate --model ntuple -k 3", "--model ntuple does not take -k"),
        ("evaluate --lda", "--model knn does not take --lda"),
        ("evaluate --model objects --deskew", "does not take --deskew"),
        ("evaluate --model objects --frame", "--frame is for"),
        ("evaluate --copies 2", "--copies needs --augment"),
        ("evaluate --augment noise,blur", "'blur' is not one of"),
        ("evaluate -k 0", "-k"),
        ("evaluate train.npz test.npz -k 401", "400"),
        ("evaluate train.npz test.npz --weights similarity", "cosine"),
        ("evaluate missing.csv", "missing.csv: No such file"),
        ("evaluate --report nowhere/report.html", "no folder"),
        ("evaluate train.npz --report train.npz", "train.npz is one of the inputs"),
    ],
)
def test_bad_input_gets_one_message(run, digits, line, message):
    assert message in run.error(line)


def test_a_test_set_of_other_classes_is_refused(run, digits):
    np.savez("letters.npz", images=digits[2][:2], labels=["a", "b"])
    assert "letters.npz: none of the test labels" in run.error("evaluate train.npz letters.npz")


def test_the_list_of_models_and_the_list_of_options_agree():
    assert {name for recipe in MODELS.values() for name in recipe.defaults} == set(OPTIONS)


@pytest.mark.parametrize(
    ("model", "options"),
    [
        ("knn", ["--deskew", "--augment shift", "--augment shift --copies 3"]),
        ("pca-knn", ["-k 1", "--metric l1", "--components 5", "--standardize", "--lda"]),
        ("pca-knn", ["--augment none", "--deskew --standardize"]),
        ("ntuple", ["--tuples 20", "--tuple-size 2", "--rule mistakes", "--seed 1"]),
        ("logistic", ["-C 0.001", "-C inf", "--strategy ovr"]),
        ("gmm", ["--components 5", "--gaussians 9"]),
    ],
)
def test_each_option_changes_the_result(run, digits, model, options):
    results = [run.json(f"evaluate train.npz test.npz --model {model} {o}") for o in ["", *options]]
    assert len({str(result["confusion"]) for result in results}) == len(results)


def test_the_options_in_force_include_a_zero(run, digits):
    options = run.json("evaluate train.npz test.npz --augment noise --copies 0")["options"]
    assert options["copies"] == 0
    assert "deskew" not in options


def test_logistic_penalty_is_for_pixels_from_0_to_1(run, digits):
    X, y, X_test, y_test = digits
    predicted = fd.LogisticRegression(C=0.01).fit(X / 255, y).predict(X_test / 255)
    result = run.json("evaluate train.npz test.npz --model logistic -C 0.01")
    assert result["confusion"] == metrics.confusion_matrix(y_test, predicted).tolist()


def test_damage_takes_the_colour_of_the_paper(digits):
    X, y, _, _ = digits
    copies = Plan("knn", augment=("mask",)).fit(255 - X, y).X[len(X) :]
    assert (copies >= 255 - X).all()


def test_pca_knn_can_be_built_from_public_parts(run, digits):
    X, y, X_test, y_test = digits
    model = make_pipeline(
        fd.PCA(100, center="global"),
        fd.KNeighborsClassifier(15, metric="cosine", weights="similarity"),
    ).fit(*fd.augment(X, y, ("noise", "dropout")))
    expected = metrics.confusion_matrix(y_test, model.predict(X_test)).tolist()
    assert run.json("evaluate train.npz test.npz --model pca-knn")["confusion"] == expected


@pytest.mark.parametrize(("name", "least"), [("noise", 0.930), ("mask", 0.792)])
def test_pca_knn_on_damaged_digits(run, data_path, name, least):
    files = data_path("occluded/train.npz"), data_path(f"occluded/{name}.npz")
    results = [run.json(f"evaluate --model pca-knn --seed {seed}", *files) for seed in range(5)]
    assert np.mean([result["accuracy"] for result in results]) >= least


def test_mnist(run, data_path):
    assert run.json("evaluate -k 25", data_path("mnist"))["errors"] == 391


def test_compare_scores_every_digit_model_as_evaluate_does(run, digits):
    results = run.json("compare train.npz test.npz")
    assert list(results) == PIXEL_MODELS
    assert all(result["accuracy"] > 0.7 for result in results.values())
    assert results["knn"]["confusion"] == run.json("evaluate train.npz test.npz")["confusion"]


def test_compare_leaves_out_a_model_that_needs_images(run):
    labels = np.arange(100) % 2
    np.savez("data.npz", X=np.random.default_rng(0).random((100, 5)) + labels[:, None], y=labels)
    result = run("compare data.npz --models digits,knn")
    assert [line.split()[:2] for line in result.stdout.splitlines()[1:]] == [["knn", "100.00%"]]
    assert "digits is left out" in result.stderr
    assert "None of the models" in run.error("compare data.npz --models digits --json")


def test_tune_agrees_with_leaving_each_sample_out(run):
    rng = np.random.default_rng(0)
    X, y = rng.random((20, 4)), rng.integers(3, size=20)
    np.savez("train.npz", X=X, y=y)
    result = run.json("tune train.npz train.npz")

    def errors(k, metric):
        others = ~np.eye(20, dtype=bool)
        return sum(
            fd.knn_predict(X[[i]], X[rest], y[rest], k, metric=metric)[0] != y[i]
            for i, rest in enumerate(others)
        )

    counts = {(k, m): errors(k, m) for k in range(1, 20) for m in ("l2", "l1", "cosine")}
    assert (result["k"], result["metric"]) == min(counts, key=counts.get)
    assert result["sweep"]["l1"] == [counts[k, "l1"] for k in result["ks"]]


def test_tune_keeps_away_from_the_part_that_evaluate_tests_on(run, digits):
    tuned = run.json("tune train.npz --max-k 3 --metric l1")
    assert tuned["n_train"] == run.json("evaluate train.npz")["n_train"] < 400


def test_tune_prints_options_that_evaluate_takes(run, digits):
    best = run("tune train.npz test.npz --weights similarity --deskew").stdout.splitlines()[-1]
    flags = best.removeprefix("Best:").split("(")[0]
    used = run.json(f"evaluate train.npz test.npz {flags}")["options"]
    assert (used["metric"], used["weights"], used["deskew"]) == ("cosine", "similarity", True)
