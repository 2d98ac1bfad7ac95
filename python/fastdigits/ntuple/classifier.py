"""The scikit-learn estimator."""

from collections.abc import Iterator, Sequence
from math import inf, isfinite
from numbers import Integral, Real
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state

from fastdigits import _core
from fastdigits._arrays import CHUNK_VALUES, Array, as_samples, require_finite, row_chunks
from fastdigits._estimator import checked_labels, checked_matrix, unchanged_on_failure
from fastdigits._images import Layout, find_layout, require_layout
from fastdigits._labels import label_positions
from fastdigits._progress import progress_bar
from fastdigits.ntuple import tuples
from fastdigits.ntuple.tables import Tables


class _Defaults(NamedTuple):
    n_tuples: int
    tuple_size: int
    n_epochs: int


_DEFAULTS = {
    "margin": _Defaults(1000, 8, 6),
    "mistakes": _Defaults(500, 10, 1),
    "bleaching": _Defaults(56, 28, 1),
}


class NTupleClassifier(ClassifierMixin, BaseEstimator):
    """Classify by summing counters that small groups of thresholded features select.

    Each tuple turns a few features into bits. The bits address a row of the tuple's table, which
    holds a 16-bit counter for each class. Counters stop at their limits and never wrap.

    Parameters
    ----------
    n_tuples, tuple_size : int, optional
        The number of tuples, and of bits in each. By default 1000 of 8 for "margin", 500 of 10
        for "mistakes", and 56 of 28 for "bleaching" (down to 12, if there are few features).
    rule : "margin", "mistakes" or "bleaching"
        "margin" raises the true class and lowers its best rival, unless the lead is wide enough.
        "mistakes" raises the true class of a misread sample. "bleaching" is WiSARD: it counts
        every sample, and predicts by the tables' votes, dropping low counts to break a tie.
    n_epochs : int, optional
        The most passes that `fit` makes. By default 6 for "margin", otherwise 1.
    margin : float
        The lead, per tuple, at which "margin" leaves a sample alone.
    threshold : float, optional
        A bit is on where its feature exceeds this. By default each bit has its own
        threshold, drawn from the feature's values.
    window : int, optional
        Each tuple reads a square of this many pixels a side; 0 is the whole image. By default a
        quarter of the image's side (at least 7) for "margin", otherwise 0.
    image_shape : (height, width) or (height, width, channels), optional
        For flat rows that are not square images.
    shuffle : bool
        Whether each pass takes the samples in a new random order.
    random_state : int, RandomState or None
    verbose : bool
        Whether to show the progress of training.

    Attributes
    ----------
    classes_ : array of shape (classes,)
    features_, thresholds_ : arrays of shape (n_tuples, tuple_size)
        Bit j of tuple i, highest first, is ``x[features_[i, j]] > thresholds_[i, j]``.
    counters_ : int16 array of shape (n_tuples, slots, classes)
    keys_ : uint32 array of shape (n_tuples, slots)
        The address in each slot, for tuples of more than 12 bits. For shorter ones the slot is
        the address, and this has no columns.
    rule_ : str
        The rule that filled the counters.
    n_iter_ : int
        The passes made by the last call.

    Examples
    --------
    >>> NTupleClassifier().fit([[0, 1], [9, 8]], ["low", "high"]).predict([[8, 9]]).tolist()
    ['high']
    """

    _fitted_shapes: ClassVar[dict[str, tuple[str | int, ...]]] = {
        "classes_": ("classes",),
        "features_": ("tuples", "bits"),
        "thresholds_": ("tuples", "bits"),
        "counters_": ("tuples", "slots", "classes"),
        "keys_": ("tuples", "keys"),
        "rule_": (),
    }
    counters_: Array
    keys_: Array

    def __init__(
        self,
        n_tuples: int | None = None,
        tuple_size: int | None = None,
        *,
        rule: str = "margin",
        n_epochs: int | None = None,
        margin: float = 4.0,
        threshold: float | None = None,
        window: int | None = None,
        image_shape: Sequence[int] | None = None,
        shuffle: bool = True,
        random_state: int | np.random.RandomState | None = 0,
        verbose: bool = False,
    ) -> None:
        self.n_tuples = n_tuples
        self.tuple_size = tuple_size
        self.rule = rule
        self.n_epochs = n_epochs
        self.margin = margin
        self.threshold = threshold
        self.window = window
        self.image_shape = image_shape
        self.shuffle = shuffle
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: ArrayLike, y: ArrayLike) -> "NTupleClassifier":
        """Draw new tuples and train their tables."""
        self._check_parameters()
        return self._start(X, y, None, self.n_epochs or _DEFAULTS[self.rule].n_epochs)

    def partial_fit(
        self, X: ArrayLike, y: ArrayLike, classes: ArrayLike | None = None
    ) -> "NTupleClassifier":
        """Make one pass over these samples.

        The first call needs `classes`, every label that will occur. It draws the tuples and
        thresholds from its own samples, so they should be typical.
        """
        self._check_parameters()
        if not hasattr(self, "classes_"):
            if classes is None:
                raise ValueError("classes must be passed on the first call to partial_fit")
            return self._start(X, y, np.unique(classes), 1)
        if classes is not None and not np.array_equal(np.unique(classes), self.classes_):
            raise ValueError(f"classes={classes} is not the same as before: {self.classes_}")
        if self.rule != self.rule_:
            raise ValueError(f"The rule was {self.rule_!r}: call fit to change to {self.rule!r}")
        matrix = _finite(checked_matrix(self, X, fitting=False))
        codes = _class_numbers(*checked_labels(y, len(matrix)), self.classes_)
        self._train(matrix, codes, 1, self._generator())
        return self

    def predict(self, X: ArrayLike) -> Array:
        """Return the class with the highest score; of tied classes, the lowest."""
        best = np.concatenate([scores.argmax(axis=1) for scores in self._scores(X)])
        return self.classes_[best]

    def decision_function(self, X: ArrayLike) -> Array:
        """Return each class's mean counter, or with "bleaching" its share of the tables' votes.

        With two classes, return the second's score minus the first's.
        """
        scores = np.concatenate(list(self._scores(X))) / len(self.features_)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def _check_parameters(self) -> None:
        for name, low, high in [
            ("n_tuples", 1, _core.NTUPLE_MOST_TUPLES),
            ("tuple_size", 1, 256),
            ("n_epochs", 1, inf),
            ("window", 0, inf),
        ]:
            value = getattr(self, name)
            if not (value is None or (isinstance(value, Integral) and low <= int(value) <= high)):
                raise ValueError(f"{name} must be an integer from {low} to {high}, not {value!r}")
        for name, choices in [("rule", tuple(_DEFAULTS)), ("shuffle", (True, False))]:
            if (value := getattr(self, name)) not in choices:
                raise ValueError(f"{name} must be one of {choices}, not {value!r}")
        if not (isinstance(self.margin, Real) and 0 < self.margin <= 65536):
            raise ValueError(f"margin must be above 0 and at most 65536, not {self.margin!r}")
        threshold = self.threshold
        if not (threshold is None or (isinstance(threshold, Real) and isfinite(threshold))):
            raise ValueError(f"threshold must be a finite number, not {threshold!r}")

    def _start(
        self, X: ArrayLike, y: ArrayLike, classes: Array | None, epochs: int
    ) -> "NTupleClassifier":
        with unchanged_on_failure(self):
            matrix = _finite(checked_matrix(self, X, fitting=True))
            given, codes = checked_labels(y, len(matrix))
            self.classes_ = given if classes is None else classes
            self.rule_ = self.rule
            shape = self._tuples_shape(matrix.shape[1])
            self.counters_, self.keys_ = Tables.empty(*shape, len(self.classes_))
            rng = self._generator()
            layout = (require_layout if self.window else find_layout)(X, self.image_shape)
            self.features_, self.thresholds_ = self._draw_tuples(matrix, layout, shape, rng)
            self._train(matrix, _class_numbers(given, codes, self.classes_), epochs, rng)
        return self

    def _tuples_shape(self, n_features: int) -> tuple[int, int]:
        defaults = _DEFAULTS[self.rule]
        # A tuple that reads most of the features would match little but its own training rows.
        size = min(defaults.tuple_size, max(12, n_features // 4))
        return int(self.n_tuples or defaults.n_tuples), int(self.tuple_size or size)

    def _generator(self) -> np.random.Generator:
        return np.random.default_rng(check_random_state(self.random_state).randint(2**31))

    def _draw_tuples(
        self, matrix: Array, layout: Layout | None, shape: tuple[int, int], rng: np.random.Generator
    ) -> tuple[Array, Array]:
        survey = tuples.draw_survey(matrix, rng)
        window = self.window
        if window is None and layout and self.rule == "margin":
            window = max(7, min(layout[:2]) // 4)
        if window and layout:
            features = tuples.deal_in_windows(survey, layout, window, shape, rng)
        else:
            features = tuples.deal(matrix.shape[1], shape, rng)
        if self.threshold is not None:
            thresholds = np.full(shape, float(self.threshold))
        else:
            thresholds = tuples.random_thresholds(survey, features, rng)
        return features.astype(np.int32), thresholds

    def _train(self, matrix: Array, codes: Array, epochs: int, rng: np.random.Generator) -> None:
        n = len(matrix)
        with progress_bar("Training", epochs * n, shown=bool(self.verbose), unit="sample") as bar:
            for epoch in range(epochs):
                order = rng.permutation(n) if self.shuffle else np.arange(n)
                updates = 0
                for chunk in row_chunks(*matrix.shape):
                    rows = order[chunk]
                    if matrix.size <= CHUNK_VALUES:  # `_finite` has converted it
                        updates += self._learn(matrix, codes, rows)
                    else:
                        gathered = as_samples(matrix[rows])
                        updates += self._learn(gathered, codes[rows], np.arange(len(rows)))
                        del gathered  # or two chunks would be held at once
                    bar.update(len(rows))
                self.n_iter_ = epoch + 1
                if updates == 0:
                    break

    def _learn(self, samples: Array, codes: Array, order: Array) -> int:
        margin = int(np.ceil(self.margin * len(self.features_)))
        # A model that joblib has memory-mapped is read-only.
        tables = Tables(*(np.require(array, None, "W") for array in (self.counters_, self.keys_)))
        updates = 0
        while len(order):
            tables, room = tables.with_room(len(order))
            self.counters_, self.keys_ = tables
            updates += _core.ntuple_train(
                samples, codes, order[:room], self.features_, self.thresholds_, *tables,
                self.rule_, margin,
            )  # fmt: skip
            order = order[room:]
        return updates

    def _scores(self, X: ArrayLike) -> Iterator[Array]:
        matrix = checked_matrix(self, X, fitting=False)
        model = (self.features_, self.thresholds_, self.counters_, self.keys_, self.rule_)
        chunks = list(row_chunks(len(matrix), matrix.shape[1] + len(self.classes_)))
        for chunk in chunks or [slice(0, 0)]:
            yield _core.ntuple_score(as_samples(matrix[chunk], first_row=chunk.start), *model)


def _finite(matrix: Array) -> Array:
    """Check every row before any is learnt. Convert them too, unless they are many."""
    if matrix.size <= CHUNK_VALUES:
        return as_samples(matrix, prefer_bytes=True)
    require_finite(matrix)
    return matrix


def _class_numbers(given: Array, codes: Array, classes: Array) -> Array:
    """Turn positions among the `given` classes into positions among `classes`."""
    numbers: Array = label_positions(given, classes)[codes]
    if (numbers < 0).any():
        label = given[codes[numbers < 0]].tolist()[0]
        raise ValueError(f"y has the label {label!r}, which is not in classes {classes}")
    return numbers
