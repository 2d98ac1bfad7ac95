"""k nearest neighbours as a scikit-learn estimator."""

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import unique_labels
from sklearn.utils.validation import check_is_fitted

from fastdigits import _core
from fastdigits._arrays import Array, as_samples, require_finite
from fastdigits._estimator import (
    checked_labels,
    checked_matrix,
    checked_weights,
    class_weights,
    limited_threads,
    unchanged_on_failure,
)
from fastdigits._labels import label_positions
from fastdigits.neighbors.growth import Grown, append_rows
from fastdigits.neighbors.multiplicity import search_by_weight
from fastdigits.neighbors.searcher import (
    Neighbors,
    Searcher,
    checked_k,
    checked_metric,
    without_self,
)
from fastdigits.neighbors.voting import check_voting, vote_shares, vote_weights, winners

# A fitted model is prepared as if for this many queries.
_EXPECTED_QUERIES = 1_000_000


class KNeighborsClassifier(ClassifierMixin, BaseEstimator):
    """Exact k-nearest-neighbour classifier, which prepares its references once, in `fit`.

    Parameters
    ----------
    n_neighbors : int, default=5
    weights : {"uniform", "distance", "similarity"}, default="uniform"
    metric : {"l2", "l1", "cosine", "minkowski"}, default="minkowski"
    tie_break : {"lowest", "nearest"}, default="lowest"
        As in `knn_predict`.
    p : {1, 2}, default=2
        The power for ``metric="minkowski"``, so the default is L2.
    class_weight : dict, "balanced" or None, default=None
        Multiplies the votes of each class. It does not change which rows are neighbours.
    copy : bool, default=True
        If False, `X` is borrowed and must not change. A large one, such as a memory map, is then
        read in chunks by every search, and never held whole.
    algorithm : {"auto", "brute"}, default="auto"
        Both give the neighbours of measuring every pair.
    n_jobs : int or None, default=None
        The most threads to use. None and -1 are all of them, -2 all but one, and so on.
    verbose : bool, default=False
        Show a progress bar during long searches.

    Attributes
    ----------
    references_ : array of shape (n_samples, n_features)
    classes_ : array of shape (n_classes,)
    label_codes_ : array of shape (n_samples,)
        Each reference's position in `classes_`.
    sample_weight_ : array of shape (n_samples,) or None
        A weight is a multiplicity: neighbours are taken until their weights total `n_neighbors`.

    Examples
    --------
    >>> model = KNeighborsClassifier(n_neighbors=1).fit([[0], [2], [9]], [0, 0, 1])
    >>> model.predict([[1], [8]]).tolist()
    [0, 1]
    """

    _fitted_shapes: ClassVar[dict[str, tuple[str | int, ...]]] = {
        "references_": ("n_samples_fit_", "n_features_in_"),
        "classes_": ("classes",),
        "label_codes_": ("n_samples_fit_",),
        "sample_weight_": ("n_samples_fit_",),
        "class_weight_": ("classes",),
    }
    _searcher: Searcher | None = None
    _grown: Grown | None = None

    def __init__(
        self,
        n_neighbors: int = 5,
        *,
        weights: str = "uniform",
        metric: str = "minkowski",
        p: float = 2,
        tie_break: str = "lowest",
        class_weight: Any = None,
        copy: bool = True,
        algorithm: str = "auto",
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.weights = weights
        self.metric = metric
        self.p = p
        self.tie_break = tie_break
        self.class_weight = class_weight
        self.copy = copy
        self.algorithm = algorithm
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> "KNeighborsClassifier":
        """Take `X` as the references, with labels `y`."""
        with unchanged_on_failure(self), limited_threads(self.n_jobs):
            references = checked_matrix(self, X, fitting=True)
            classes, codes = checked_labels(y, len(references))
            if self.copy:
                samples = as_samples(references, prefer_bytes=True)
                shared = np.may_share_memory(samples, references)
                references = samples.copy() if shared else samples
            else:
                require_finite(references)
            weights = checked_weights(sample_weight, len(codes))
            self._store(references, classes, codes, weights)
            self._grown = None
            self._current_searcher()
        return self

    def partial_fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        classes: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> "KNeighborsClassifier":
        """Add references, which may bring new classes. The next search prepares them.

        `classes` names classes that `predict_proba` should have columns for even before they occur.
        """
        first = not hasattr(self, "references_")
        with unchanged_on_failure(self):
            added = as_samples(checked_matrix(self, X, fitting=first), prefer_bytes=True)
            added_classes, added_codes = checked_labels(y, len(added))
            labels = added_classes[added_codes]
            weights = checked_weights(sample_weight, len(added))
            if not first and (weights is not None or self.sample_weight_ is not None):
                parts = ((self.sample_weight_, self.n_samples_fit_), (weights, len(added)))
                weights = np.concatenate([np.ones(n) if w is None else w for w, n in parts])
            all_classes = unique_labels(labels, *([] if classes is None else [classes]))
            if not first:
                all_classes = unique_labels(all_classes, self.classes_)
                labels = np.concatenate([self.classes_[self.label_codes_], labels])
            old = added[:0] if first else self.references_
            self._grown = append_rows(old, added, self._grown)
            codes = label_positions(labels, all_classes)
            self._store(self._grown.rows, all_classes, codes, weights)
        return self

    def kneighbors(
        self,
        X: ArrayLike | None = None,
        n_neighbors: int | None = None,
        return_distance: bool = True,
    ) -> Neighbors | Array:
        """Search as `knn_search` does. Without `X`, each reference searches the others."""
        k = self.n_neighbors if n_neighbors is None else n_neighbors
        if X is None:
            check_is_fitted(self)
            k = checked_k(k, self.n_samples_fit_ - 1, "n_neighbors")
            found = without_self(self._search(self.references_, k + 1), 0)
        else:
            queries = checked_matrix(self, X, fitting=False)
            found = self._search(queries, checked_k(k, self.n_samples_fit_, "n_neighbors"))
        return found if return_distance else found[1]

    def predict(self, X: ArrayLike) -> Array:
        """Return the class that wins each row's vote."""
        queries = checked_matrix(self, X, fitting=False)
        predicted = np.empty(len(queries), np.int64)
        n_classes = len(self.classes_)
        with limited_threads(self.n_jobs):
            for rows, classes, votes in self._ballots(queries):
                ks = [classes.shape[1]]
                predicted[rows] = winners(classes, votes, n_classes, self.tie_break, ks)[:, 0]
        return self.classes_[predicted]

    def predict_proba(self, X: ArrayLike) -> Array:
        """Return each class's share of each row's vote, in the order of `classes_`."""
        queries = checked_matrix(self, X, fitting=False)
        n_classes = len(self.classes_)
        shares = np.empty((len(queries), n_classes))
        with limited_threads(self.n_jobs):
            for rows, classes, votes in self._ballots(queries):
                shares[rows] = vote_shares(classes, votes, n_classes)
        return shares

    def __getstate__(self) -> dict[str, Any]:
        # Prepared references suit only this CPU, and copies must not grow into the same room.
        state = super().__getstate__()
        return {name: state[name] for name in state.keys() - {"_searcher", "_grown"}}

    def _checked_metric(self) -> _core.Metric:
        if self.p not in (1, 2):
            raise ValueError(f"p must be 1 or 2, not {self.p!r}")
        metric = checked_metric(f"l{int(self.p)}" if self.metric == "minkowski" else self.metric)
        check_voting(self.weights, self.tie_break, metric)
        return metric

    def _store(
        self, references: Array, classes: Array, codes: Array, weights: Array | None
    ) -> None:
        self._checked_metric()
        if self.algorithm not in ("auto", "brute"):
            raise ValueError(f"algorithm must be 'auto' or 'brute', not {self.algorithm!r}")
        checked_k(self.n_neighbors, np.iinfo(np.int64).max, "n_neighbors")
        self.references_ = references
        self.n_samples_fit_ = len(references)
        self.classes_ = classes
        self.label_codes_ = codes
        self.sample_weight_ = weights
        self.class_weight_ = None
        if self.class_weight is not None:
            self.class_weight_ = class_weights(self.class_weight, classes, codes, weights)

    def _current_searcher(self) -> Searcher:
        metric = self._checked_metric()
        searcher = self._searcher
        if not searcher or searcher.references is not self.references_ or searcher.metric != metric:
            searcher = self._searcher = Searcher(
                self.references_, metric, _EXPECTED_QUERIES, self.n_neighbors, keep=self.copy
            )
        return searcher

    def _search(self, queries: Array, k: int) -> Neighbors:
        with limited_threads(self.n_jobs):
            return self._current_searcher().search(queries, k, progress=self.verbose)

    def _ballots(self, queries: Array) -> Iterator[tuple[slice | Array, Array, Array]]:
        """Yield which queries they are for, and the classes and votes of their neighbours."""
        searcher, k = self._current_searcher(), self.n_neighbors
        if self.sample_weight_ is None:
            k = checked_k(k, self.n_samples_fit_, "n_neighbors")
            for chunk, found in searcher.search_in_chunks(queries, k, progress=self.verbose):
                yield chunk, *self._votes(*found, 1)
        else:
            weighted = search_by_weight(
                searcher, queries, k, self.sample_weight_, progress=self.verbose
            )
            for which, distances, rows, counts in weighted:
                yield which, *self._votes(distances, rows, counts)

    def _votes(self, distances: Array, rows: Array, counts: Array | int) -> tuple[Array, Array]:
        classes = self.label_codes_[rows].astype(np.int64, copy=False)
        votes = vote_weights(distances, self.weights) * counts
        if self.class_weight_ is not None:
            weighted = votes * self.class_weight_[classes]
            votes = np.where(weighted.any(axis=1, keepdims=True), weighted, votes)
        return classes, votes
