import pickle
import signal
from collections import defaultdict

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.datasets import load_wine
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks
from threadpoolctl import threadpool_limits

import fastdigits as fd
from fastdigits import _arrays, _core
from fastdigits.ntuple import classifier, tables

RULES = ["margin", "mistakes", "bleaching"]


class Oracle:
    """The three rules in plain Python, with a dictionary from (tuple, bits) to counters."""

    def __init__(self, model):
        self.model = model
        self.table = defaultdict(lambda: np.zeros(len(model.classes_), int))

    def rows(self, x):
        bits = x.astype(float)[self.model.features_] > self.model.thresholds_
        return [self.table[i, pattern.tobytes()] for i, pattern in enumerate(bits)]

    def learn(self, X, y):
        rule = self.model.rule
        for x, label in zip(X, y, strict=True):
            rows = self.rows(x)
            scores = np.sum(rows, axis=0)
            rival = np.where(np.arange(len(scores)) == label, -np.inf, scores).argmax()
            if rule == "margin" and scores[label] - scores[rival] >= self.model.margin * len(rows):
                continue
            if rule == "mistakes" and scores.argmax() == label:
                continue
            for row in rows:
                row[label] += 1
                row[rival] -= rule == "margin"

    def scores(self, x):
        rows = np.array(self.rows(x))
        if self.model.rule != "bleaching":
            return rows.mean(axis=0)
        for level in range(max(rows.max(), 1)):
            votes = (rows > level).mean(axis=0)
            if np.count_nonzero(votes == votes.max()) == 1:
                break
        return votes


def problem(n=150, features=37, classes=5, dtype=np.uint8):
    """Rows that differ from their class's in a few features, so that long addresses recur."""
    r = np.random.default_rng(0)
    y = r.permutation(n) % classes
    noise = r.uniform(0, 256, (n, features))
    X = np.where(r.random(noise.shape) < 0.06, noise, r.uniform(0, 256, (classes, features))[y])
    return X.astype(dtype), y


def assert_matches_oracle(X, y, epochs=2, **options):
    seen = slice(len(X) * 3 // 4)
    labels = y[seen].copy()
    labels[::5] = np.roll(labels[::5], 1)  # wrong labels keep every rule updating
    model = fd.NTupleClassifier(shuffle=False, **options)
    for _ in range(epochs):
        model.partial_fit(X[seen], labels, classes=np.unique(y))
    oracle = Oracle(model)
    for _ in range(epochs):
        oracle.learn(X[seen], labels)
    expected = np.array([oracle.scores(x) for x in X])
    assert_array_equal(model.predict(X), expected.argmax(axis=1))
    if expected.shape[1] == 2:
        expected = expected[:, 1] - expected[:, 0]
    np.testing.assert_allclose(model.decision_function(X), expected, atol=1e-12)


@pytest.mark.parametrize("dtype", [np.uint8, np.float32, np.float64])
@pytest.mark.parametrize("tuple_size", [1, 8, 11, 13, 31, 70])
def test_addresses_match_the_oracle(isa, dtype, tuple_size):
    assert_matches_oracle(*problem(dtype=dtype), n_tuples=7, tuple_size=tuple_size)


@pytest.mark.parametrize("classes", [2, 3, 4, 7, 8, 10, 16, 17, 47])
def test_any_number_of_classes_matches_the_oracle(isa, classes):
    assert_matches_oracle(*problem(classes=classes), epochs=1, n_tuples=35, tuple_size=3)


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("tuple_size", [2, 10, 28])
def test_rules_match_the_oracle(rule, tuple_size):
    assert_matches_oracle(*problem(), rule=rule, n_tuples=34, tuple_size=tuple_size, margin=1.3)


@pytest.mark.parametrize("rule", RULES)
def test_many_samples_in_growing_hash_tables_match_the_oracle(rule, monkeypatch):
    monkeypatch.setattr(tables, "_FIRST_SLOTS", 8)
    assert_matches_oracle(*problem(1500), epochs=1, rule=rule, n_tuples=3, tuple_size=20)


def test_updates_stay_in_order_while_other_threads_address_ahead():
    assert_matches_oracle(*problem(12_000), epochs=1, n_tuples=2, tuple_size=9)


@pytest.mark.parametrize("threshold", [-1e300, -0.5, 0, 0.1, 127, 127.5, 255, 300, 1e300])
@pytest.mark.parametrize("dtype", [np.uint8, np.float32, np.float64])
def test_a_bit_is_on_strictly_above_its_threshold_in_every_dtype(isa, threshold, dtype):
    X = np.array([[0], [0.1], [1], [127], [128], [255]]).astype(dtype)
    model = fd.NTupleClassifier(1, 1, threshold=threshold).fit(X, [0, 1] * 3)
    model.counters_[0] = [[1, 0], [0, 1]]
    assert_array_equal(model.predict(X), X[:, 0].astype(float) > threshold)


@pytest.mark.parametrize("rule", RULES)
def test_threads_and_batch_size_change_nothing(rule):
    X, y = problem(9000)
    results = []
    for threads in (1, 2, 7):
        with threadpool_limits(threads):
            model = fd.NTupleClassifier(70, rule=rule).fit(X, y)
            results.append((model.counters_, model.decision_function(X)))
    for counters, scores in results[1:]:
        assert_array_equal(counters, results[0][0])
        assert_array_equal(scores, results[0][1])
    for count in (0, 1, 63, 65):
        assert_array_equal(model.decision_function(X[:count]), scores[:count])


@pytest.mark.parametrize("rule", RULES)
def test_a_memory_map_read_in_chunks_gives_the_same_model(rule, tmp_path, monkeypatch):
    X, y = problem()
    expected = fd.NTupleClassifier(20, rule=rule).fit(X, y).decision_function(X)
    np.save(tmp_path / "X.npy", np.asfortranarray(X, ">f4"))
    mapped = np.load(tmp_path / "X.npy", mmap_mode="r+")
    monkeypatch.setattr(_arrays, "CHUNK_VALUES", 1000)
    monkeypatch.setattr(classifier, "CHUNK_VALUES", 1000)
    model = fd.NTupleClassifier(20, rule=rule).fit(mapped, y)
    assert_array_equal(model.decision_function(mapped), expected)
    mapped[107, 3] = np.nan
    for call in (model.predict, lambda X: model.partial_fit(X, y)):
        with pytest.raises(ValueError, match="NaN or infinity in row 107"):
            call(mapped)
    assert_array_equal(model.decision_function(X), expected)


@pytest.mark.parametrize("rule", RULES)
def test_partial_fit_does_not_depend_on_how_the_samples_are_cut(rule):
    X, y = problem()
    options = {"rule": rule, "threshold": 100, "shuffle": False, "n_epochs": 1}
    whole = fd.NTupleClassifier(20, **options).partial_fit(X[:10], y[:10], classes=range(5))
    pieces = pickle.loads(pickle.dumps(whole))
    pieces.counters_.flags.writeable = pieces.keys_.flags.writeable = False
    whole.partial_fit(X[10:], y[10:])
    for row in range(10, len(X)):
        pieces.partial_fit(X[row : row + 1], y[row : row + 1])
    assert_array_equal(pieces.decision_function(X), whole.decision_function(X))


def test_partial_fit_refuses_to_change_classes_or_rule():
    X, y = problem()
    model = fd.NTupleClassifier(5)
    with pytest.raises(ValueError, match="classes must be passed"):
        model.partial_fit(X, y)
    model.partial_fit(X, y, classes=range(5))
    with pytest.raises(ValueError, match="label 5"):
        model.partial_fit(X, y + 1)
    with pytest.raises(ValueError, match="not the same"):
        model.partial_fit(X, y, classes=range(6))
    with pytest.raises(ValueError, match="call fit"):
        model.set_params(rule="mistakes").partial_fit(X, y)


@pytest.mark.parametrize(
    ("rule", "limits"), [("bleaching", [32767, 0]), ("margin", [32767, -32768])]
)
def test_counters_saturate(rule, limits):
    X, y = np.zeros((40_000, 1)), np.zeros(40_000, int)
    model = fd.NTupleClassifier(3, 1, rule=rule, margin=65536).partial_fit(X, y, classes=[0, 1])
    assert model.counters_[:, 0].tolist() == [limits] * 3


def test_the_most_tuples_of_full_counters_do_not_overflow_a_score(isa):
    model = fd.NTupleClassifier(65536, 1).fit([[0], [1]], [0, 1])
    model.counters_[:] = [-32768, 32767]
    assert model.decision_function([[0]]) == 65535


def test_training_stops_after_a_pass_with_no_update():
    assert 1 < fd.NTupleClassifier(n_epochs=1000).fit(*problem()).n_iter_ < 50


@pytest.mark.parametrize(
    "labels", [["b", "a", "c"], [10**9, -5, 7], [True, False, True], [4, 4, 4]]
)
@pytest.mark.parametrize("rule", RULES)
def test_labels_come_back_as_given(rule, labels):
    X = np.eye(3)
    assert fd.NTupleClassifier(rule=rule).fit(X, labels).predict(X).tolist() == labels


@pytest.mark.parametrize("rule", RULES)
def test_pixel_scale_makes_no_difference(dataset, rule):
    X, y, X_test, y_test = dataset("sample")
    by_class = np.argsort(y)  # the worst order for learning one sample at a time
    X, y = X[by_class], y[by_class]
    from_bytes = fd.NTupleClassifier(rule=rule).fit(X, y).predict(X_test)
    from_floats = fd.NTupleClassifier(rule=rule).fit(X / 255, y).predict(X_test / 255)
    assert np.mean(from_bytes == y_test) > (0.95 if rule == "margin" else 0.85)
    assert_array_equal(from_floats, from_bytes)


@pytest.mark.parametrize("rule", RULES)
def test_features_of_any_scale_with_outliers(rule):
    X, y = load_wine(return_X_y=True)
    X = (X - 3) * np.logspace(-200, 200, 13)
    X[0], X[2] = -1.7e308, 1.7e308
    assert fd.NTupleClassifier(rule=rule).fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.85


def test_tuples_stay_inside_windows_and_avoid_blank_margins():
    X = np.zeros((200, 30, 40, 3))
    X[:, 10:20, 25:] = np.random.default_rng(0).random((200, 10, 15, 3))
    y = np.arange(200) % 2
    features = fd.NTupleClassifier(window=4).fit(X, y).features_
    rows, columns, channels = np.unravel_index(features, X.shape[1:])
    assert np.ptp(rows, axis=1).max() == np.ptp(columns, axis=1).max() == 3
    assert set(channels.flat) == {0, 1, 2}
    assert np.mean(columns >= 23) > 0.95
    flat = fd.NTupleClassifier(window=4, image_shape=(30, 40, 3)).fit(X.reshape(200, -1), y)
    assert_array_equal(flat.features_, features)


def test_wisard_tuples_cover_each_pixel_once():
    X, y = problem(features=784)
    model = fd.NTupleClassifier(28, rule="bleaching").fit(X, y)
    assert sorted(model.features_.flat) == list(range(784))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rule": "votes"}, "rule must"),
        ({"n_tuples": 0}, "n_tuples must"),
        ({"n_tuples": 65537}, "65536"),
        ({"tuple_size": 2.5}, "tuple_size must"),
        ({"n_epochs": 0}, "n_epochs must"),
        ({"threshold": np.nan}, "threshold must"),
        ({"margin": 0}, "margin must"),
        ({"shuffle": "no"}, "shuffle must"),
        ({"random_state": "one"}, "seed"),
        ({"window": -1}, "window must"),
        ({"window": 3}, "not square"),
        ({"image_shape": (4, 4)}, "image_shape"),
        ({"n_tuples": 65536, "tuple_size": 12}, "limit is 8 GiB"),
    ],
)
def test_a_refused_fit_names_the_cause_and_keeps_the_model(options, message):
    X, y = problem()
    model = fd.NTupleClassifier(9).fit(X, y)
    before = model.decision_function(X)
    with pytest.raises(ValueError, match=message):
        model.set_params(**options).fit(*problem(features=20, classes=30))
    assert_array_equal(model.decision_function(X), before)


def test_an_interrupted_fit_keeps_the_model():
    X, y = problem()
    model = fd.NTupleClassifier().fit(X, y)
    before = model.decision_function(X)
    previous = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.1)
        with pytest.raises(KeyboardInterrupt):  # identical rows of two classes never settle
            model.set_params(n_epochs=10**9).fit(np.ones((50_000, 2)), np.arange(50_000) % 2)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)
    assert_array_equal(model.decision_function(X), before)


@pytest.mark.parametrize(
    ("name", "alter"),
    [
        ("features_", lambda array: array + 37),
        ("features_", lambda array: array - 37),
        ("features_", lambda array: array[:-1]),
        ("thresholds_", lambda array: array[:, :-1].copy()),
        ("counters_", lambda array: array[:, :-1].copy()),
        ("counters_", lambda array: array.astype(np.int8)),
        ("keys_", lambda array: np.ones((len(array), 3), np.uint32)),
    ],
)
@pytest.mark.parametrize("tuple_size", [4, 20])
def test_altered_attributes_raise(name, alter, tuple_size):
    X, y = problem()
    model = fd.NTupleClassifier(9, tuple_size).fit(X, y)
    setattr(model, name, alter(getattr(model, name)))
    for call in (model.predict, lambda X: model.partial_fit(X, y)):
        with pytest.raises(ValueError, match=r"expected|do not have"):
            call(X)


def test_the_binding_checks_indices_and_survives_full_hash_tables():
    X, y = problem()
    model = fd.NTupleClassifier(9, 20).fit(X, y)
    state = (model.features_, model.thresholds_, model.counters_, model.keys_, "margin")
    for labels, order in [(y + 1, [0]), (y - 1, [0]), (y[1:], [0]), (y, [150]), (y, [-1])]:
        with pytest.raises(ValueError, match="expected"):
            _core.ntuple_train(X, labels, np.array(order), *state, 1)
    model.keys_[:] = 1
    assert model.predict(X).shape == y.shape


@pytest.mark.parametrize("rule", RULES)
def test_a_saved_model_predicts_and_goes_on_learning(rule, tmp_path):
    X, y = problem()
    model = fd.NTupleClassifier(9, rule=rule).fit(X[:50], y[:50])
    fd.save_model(model, tmp_path / "model.npz")
    loaded = fd.load_model(tmp_path / "model.npz")
    scores = [each.partial_fit(X, y).decision_function(X) for each in (model, loaded)]
    assert_array_equal(*scores)


@parametrize_with_checks([fd.NTupleClassifier(rule=rule) for rule in RULES])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("name", "deskew", "options", "floor"),
    [
        ("mnist", False, {}, 0.98),
        ("mnist", True, {}, 0.988),
        ("fashion-mnist", False, {}, 0.885),
        ("mnist", False, {"rule": "mistakes"}, 0.90),
        ("mnist", False, {"rule": "mistakes", "threshold": 127, "shuffle": False}, 0.90),
        ("mnist", False, {"rule": "bleaching"}, 0.935),
    ],
)
def test_accuracy(dataset, name, deskew, options, floor):
    X, y, X_test, y_test = dataset(name)
    model = make_pipeline(fd.Deskew() if deskew else None, fd.NTupleClassifier(**options))
    assert model.fit(X, y).score(X_test, y_test) >= floor
