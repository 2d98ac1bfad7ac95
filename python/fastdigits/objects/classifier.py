"""The estimator that joins features, encodings and a decider."""

from collections.abc import Collection
from numbers import Integral, Real
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.random import RandomState
from numpy.typing import ArrayLike
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state, check_scalar
from sklearn.utils.validation import check_is_fitted

from fastdigits._arrays import Array
from fastdigits._estimator import checked_labels, unchanged_on_failure
from fastdigits._progress import progress_bar
from fastdigits.decomposition import PCA
from fastdigits.mixture import GaussianMixture
from fastdigits.objects.deciders import DECIDERS, class_scores, score_gradient
from fastdigits.objects.encodings import ENCODINGS, root_sift
from fastdigits.objects.features import (
    ImageFeatures,
    checked_kinds,
    extract_features,
    image_list,
    image_pool,
)
from fastdigits.objects.location import Location, strongest_region

_MOST_DESCRIPTORS = 50_000  # for one mixture
_PROJECTED_SIFT = 64
# Added to variances, in each descriptor's own units. Grey images would otherwise collapse in Lab.
_FLOORS = {"sift": 200.0, "lab": 1.0, "projected": 1e-5}
# Ten colours say less than hundreds of keypoints, yet each Fisher vector has unit length.
_FISHER_WEIGHTS = {"sift": 1.0, "lab": 0.3}


class ErrorRates(NamedTuple):
    """Fractions of all the images, so that the three sum to 1."""

    accuracy: float
    false_positives: float
    false_negatives: float


class ObjectClassifier(ClassifierMixin, BaseEstimator):
    """Classifies photographs of any size by their SIFT descriptors and their main colours.

    Every method takes a sequence of paths, arrays (grey or RGB), Pillow images or the results of
    `fastdigits.objects.extract_features`. Needs OpenCV: ``pip install 'fastdigits[vision]'``.

    Parameters
    ----------
    features : "sift", "lab" or both, default=("sift", "lab")
    encoding : {"fisher", "max"}, default="fisher"
        Fisher vectors under mixtures of all the images; or each component's largest log joint
        probability, under mixtures of the positive class (of each class, if there are over two).
    classifier : {"auto", "logistic", "network"}, default="auto"
        "auto" is logistic regression for "fisher", and a one-hidden-layer network for "max".
    sift_components, lab_components : int, default=50, 10
    threshold : float, default=0.5
        With two classes, the probability from which an image is positive. Needs no new fit.
    pos_label : optional
        With two classes, the one that shows the object. By default the later in sorted order.
    random_state : int or RandomState, optional
    verbose : bool, default=False
        Show progress bars.

    Attributes
    ----------
    classes_ : ndarray
    mixtures_ : list of lists of GaussianMixture
        For each of ``features_``.
    pca_ : PCA or None
        What projects RootSIFT descriptors, for Fisher vectors.
    centre_, scale_ : ndarray
        The decider's input is ``(encoding - centre_) * scale_``.
    layers_ : list of (weights, biases)
    """

    _fitted_shapes: ClassVar[dict[str, tuple[str | int, ...]]] = {
        "classes_": ("classes",),
        "features_": ("kinds",),
        "centre_": ("encoded",),
        "scale_": ("encoded",),
    }

    def __init__(
        self,
        features: str | Collection[str] = ("sift", "lab"),
        *,
        encoding: str = "fisher",
        classifier: str = "auto",
        sift_components: int = 50,
        lab_components: int = 10,
        threshold: float = 0.5,
        pos_label: Any = None,
        random_state: int | RandomState | None = None,
        verbose: bool = False,
    ) -> None:
        self.features = features
        self.encoding = encoding
        self.classifier = classifier
        self.sift_components = sift_components
        self.lab_components = lab_components
        self.threshold = threshold
        self.pos_label = pos_label
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: Any, y: ArrayLike) -> "ObjectClassifier":
        """Learn from images `X` and their labels."""
        X = image_list(X)
        classes, codes = checked_labels(y, len(X))
        with unchanged_on_failure(self):
            self.classes_ = classes
            self._check_parameters()
            self.features_, self.encoding_ = checked_kinds(self.features), self.encoding
            self._fit(extract_features(X, self.features_, verbose=self.verbose), codes)
        return self

    def predict_proba(self, X: Any) -> Array:
        """Return the probability of each class, for each image."""
        check_is_fitted(self)
        X = image_list(X)
        probabilities = np.empty((len(X), len(self.classes_)))
        with progress_bar("Images", len(X), shown=self.verbose, unit="image") as bar:
            for first in range(0, len(X), 64):
                images = extract_features(X[first : first + 64], self.features_)
                scores = class_scores(self.layers_, self._standardise(self._encode(images)))
                probabilities[first : first + 64] = softmax(scores, axis=1)
                bar.update(len(images))
        return probabilities

    def predict(self, X: Any) -> Array:
        """Return the class of each image."""
        probabilities, positive = self.predict_proba(X), self._positive()
        if positive is None:
            return self.classes_[probabilities.argmax(axis=1)]
        found = probabilities[:, positive] >= self.threshold
        return self.classes_[np.where(found, positive, 1 - positive)]

    def error_rates(self, X: Any, y: ArrayLike) -> ErrorRates:
        """Return the accuracy, false positives and false negatives of a model of two classes."""
        predicted, positive = self.predict(X), self._positive()
        classes, codes = checked_labels(y, len(predicted))
        if positive is None or not len(codes) or not np.isin(classes, self.classes_).all():
            raise ValueError(
                f"Error rates need two classes, and labels among them: the model has "
                f"{self.classes_.tolist()}, and y has {classes.tolist()}"
            )
        wrong, found = predicted != classes[codes], predicted == self.classes_[positive]
        return ErrorRates(*(float(x.mean()) for x in (~wrong, wrong & found, wrong & ~found)))

    def locate(self, image: Any, label: Any = None, n_keypoints: int = 40) -> Location:
        """Find the keypoints most responsible for a class (the predicted one), and box them."""
        check_is_fitted(self)
        check_scalar(n_keypoints, "n_keypoints", Integral, min_val=1)
        if "sift" not in self.features_:
            raise ValueError("Only SIFT features have a place: fit with 'sift' among the features")
        (described,) = images = extract_features([image], self.features_)
        code = self._code(self.predict(images)[0] if label is None else label)
        vector = self._standardise(self._encode(images))[0]
        gradient = score_gradient(self.layers_, vector, code) * self.scale_
        encoding, (descriptors, mixtures) = ENCODINGS[self.encoding_], self._parts(described)[0]
        width = len(encoding.encode(descriptors, mixtures))  # SIFT's part comes first
        credit = encoding.credit(descriptors, mixtures, gradient[:width])
        return strongest_region(self.classes_.tolist()[code], described, credit, n_keypoints)

    def _fit(self, images: list[ImageFeatures], codes: Array) -> None:
        random, positive = check_random_state(self.random_state), self._positive()
        groups = [images]
        if self.encoding == "max":
            modelled = range(len(self.classes_)) if positive is None else [positive]
            groups = [[images[i] for i in np.flatnonzero(codes == code)] for code in modelled]
        self.pca_: PCA | None = None
        self.mixtures_ = [
            [self._fit_mixture(kind, group, random) for group in groups] for kind in self.features_
        ]
        encoded = self._encode(images)
        self.centre_ = encoded.mean(axis=0)
        self.scale_ = self._scales(encoded).astype(np.float32)
        usual = "network" if self.encoding == "max" else "logistic"
        fit_decider = DECIDERS[usual if self.classifier == "auto" else self.classifier]
        self.layers_ = fit_decider(self._standardise(encoded), codes, random.randint(2**31))

    def _fit_mixture(
        self, kind: str, images: list[ImageFeatures], random: RandomState
    ) -> GaussianMixture:
        samples = np.concatenate([image.descriptors[kind] for image in images])
        if len(samples) > _MOST_DESCRIPTORS:
            samples = samples[random.choice(len(samples), _MOST_DESCRIPTORS, replace=False)]
        floor = _FLOORS[kind]
        if (kind, self.encoding) == ("sift", "fisher"):
            self.pca_ = PCA(min(_PROJECTED_SIFT, len(samples)))
            samples, floor = self.pca_.fit_transform(root_sift(samples)), _FLOORS["projected"]
        return GaussianMixture(
            min(getattr(self, f"{kind}_components"), len(samples)),
            reg_covar=floor,
            tol=1e-2,
            max_iter=500,
            random_state=random.randint(2**31),
            verbose=self.verbose,
        ).fit(samples)

    def _scales(self, encoded: Array) -> Array:
        """Return what brings each kind of feature's part of the vectors to about unit length."""
        if self.encoding == "max":
            widths = [sum(len(one.weights_) for one in mixtures) for mixtures in self.mixtures_]
            return np.repeat(widths, widths) ** -0.5 / np.maximum(encoded.std(axis=0), 1e-3)
        widths = [2 * mixtures[0].means_.size for mixtures in self.mixtures_]
        weights = np.array([_FISHER_WEIGHTS[kind] for kind in self.features_])
        return np.repeat(weights / weights.max(), widths)

    def _parts(self, image: ImageFeatures) -> list[tuple[Array, list[Any]]]:
        """Pair each kind of descriptor, as its mixtures see it, with those mixtures."""
        parts = []
        for kind, mixtures in zip(self.features_, self.mixtures_, strict=True):
            descriptors = image.descriptors[kind]
            if kind == "sift" and self.pca_ is not None:
                descriptors = self.pca_.transform(root_sift(descriptors))
            parts.append((descriptors, [mixture._mixture() for mixture in mixtures]))
        return parts

    def _encode(self, images: list[ImageFeatures]) -> Array:
        encode = ENCODINGS[self.encoding_].encode

        def vector(image: ImageFeatures) -> Array:
            return np.concatenate([encode(*part) for part in self._parts(image)], dtype=np.float32)

        with image_pool() as pool:
            return np.array(list(pool.map(vector, images)))

    def _standardise(self, encoded: Array) -> Array:
        return (encoded - self.centre_) * self.scale_

    def _check_parameters(self) -> None:
        if len(self.classes_) < 2:
            raise ValueError(f"Fitting needs images of 2 classes or more, not {len(self.classes_)}")
        for name, known in (("encoding", [*ENCODINGS]), ("classifier", ["auto", *DECIDERS])):
            if getattr(self, name) not in known:
                raise ValueError(f"{name} must be one of {known}, not {getattr(self, name)!r}")
        for name in ("sift_components", "lab_components"):
            check_scalar(getattr(self, name), name, Integral, min_val=1)
        self._positive()

    def _positive(self) -> int | None:
        """Check the decision rule, and return the positive class's index if there are two."""
        if not (isinstance(self.threshold, Real) and 0 <= float(self.threshold) <= 1):
            raise ValueError(f"threshold must be from 0 to 1, not {self.threshold!r}")
        if len(self.classes_) == 2:
            return 1 if self.pos_label is None else self._code(self.pos_label)
        if self.threshold != 0.5 or self.pos_label is not None:
            raise ValueError(f"threshold and pos_label need 2 classes, not {len(self.classes_)}")
        return None

    def _code(self, label: Any) -> int:
        if label not in (labels := self.classes_.tolist()):
            raise ValueError(f"{label!r} is not one of the classes, {labels}")
        return labels.index(label)
