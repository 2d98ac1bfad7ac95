"""The one list of models, which drives every command.

To add a model, write a function under ``@_model`` that returns its steps. The first line of its
docstring is its help, and its keyword parameters are the options that it takes, with their
defaults; `OPTIONS` describes each option once. Seeds and progress are set by `training`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

import fastdigits as fd
from fastdigits._arrays import Array
from fastdigits.neighbors.voting import WEIGHTS

Steps = list[Any]

METRICS = ("l2", "l1", "cosine")


class Option(NamedTuple):
    flag: str
    kind: type | tuple[str, ...]  # a positive int or float, bool, str, or the words allowed
    help: str


OPTIONS = {
    "k": Option("-k", int, "Neighbours that vote."),
    "metric": Option("--metric", METRICS, "Distance between samples."),
    "weights": Option(
        "--weights",
        WEIGHTS,
        "Weight of a vote. pca-knn uses similarity with the cosine metric, else uniform.",
    ),
    "components": Option("--components", int, "Most principal components to keep."),
    "standardize": Option("--standardize", bool, "Give each pixel mean 0 and variance 1."),
    "lda": Option("--lda", bool, "Project the components on linear discriminants."),
    "tuples": Option("--tuples", int, "Number of tuples."),
    "tuple_size": Option("--tuple-size", int, "Pixels in a tuple."),
    "rule": Option("--rule", ("margin", "mistakes", "bleaching"), "How the tables learn."),
    "C": Option("-C", float, "Inverse penalty, for pixels scaled to 0..1; inf for none."),
    "strategy": Option("--strategy", ("multinomial", "ovr"), "One model, or one for each class."),
    "gaussians": Option(
        "--gaussians", int, "For each class; by default one for every 15 samples, up to 64."
    ),
    "features": Option("--features", ("sift", "lab", "sift,lab"), "What describes a photograph."),
    "encoding": Option("--encoding", ("fisher", "max"), "How features become one vector."),
    "classifier": Option("--classifier", ("auto", "logistic", "network"), "What decides."),
    "positive": Option("--positive", str, "Of two classes, the object's; by default the later."),
    "threshold": Option("--threshold", float, "Probability from which an image is positive."),
}


class Problem(NamedTuple):
    """What a model may need to know about its training set."""

    samples: int
    features: int
    labels: Array
    pixel_span: float  # from black to white; 1 if the features are not pixels


@dataclass(frozen=True)
class Recipe:
    steps: Callable[..., Steps]
    augment: tuple[str, ...] = ()  # the damaged copies that it adds unless told otherwise
    photographs: bool = False  # it takes pictures of any size, rather than rows of pixels
    shortcut: Callable[..., Any] | None = None  # makes an equal of it without scikit-learn

    @property
    def summary(self) -> str:
        return str(self.steps.__doc__).splitlines()[0]

    @property
    def defaults(self) -> dict[str, Any]:
        """The options that it takes. None leaves the choice to the model."""
        return self.steps.__kwdefaults__ or {}


MODELS: dict[str, Recipe] = {}


def _model(name: str, **traits: Any) -> Callable[[Callable[..., Steps]], Recipe]:
    return lambda steps: MODELS.setdefault(name, Recipe(steps, **traits))


def _given(**parameters: Any) -> dict[str, Any]:
    return {name: value for name, value in parameters.items() if value is not None}


class _KnnFunction:
    """Classifying all of MNIST takes less time than importing scikit-learn for the estimator."""

    def __init__(self, **options: Any) -> None:
        self._classify = partial(fd.knn_predict, **options)

    def fit(self, X: Array, y: Array) -> None:
        self.predict = partial(self._classify, X_train=X, y_train=y)


@_model("knn", shortcut=_KnnFunction)
def _knn(_: Problem, *, k: int = 5, metric: str = "l2", weights: str = "uniform") -> Steps:
    """Exact nearest neighbours."""
    return [fd.KNeighborsClassifier(k, metric=metric, weights=weights)]


@_model("pca-knn", augment=("noise", "dropout"))
def _pca_knn(
    problem: Problem,
    *,
    k: int = 15,
    metric: str = "cosine",
    weights: str | None = None,
    components: int = 100,
    standardize: bool = False,
    lda: bool = False,
) -> Steps:
    """Neighbours among principal components; stands up to noise."""
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
    from sklearn.preprocessing import StandardScaler

    from fastdigits._flatten import Flatten

    weights = weights or ("similarity" if metric == "cosine" else "uniform")
    return [
        *([Flatten(), StandardScaler()] if standardize else []),
        fd.PCA(min(components, problem.samples, problem.features), center="global"),
        *([LinearDiscriminantAnalysis()] if lda else []),
        fd.KNeighborsClassifier(k, metric=metric, weights=weights),
    ]


@_model("ntuple")
def _ntuple(
    _: Problem, *, tuples: int | None = None, tuple_size: int | None = None, rule: str = "margin"
) -> Steps:
    """Look-up tables addressed by small groups of pixels."""
    return [fd.NTupleClassifier(rule=rule, **_given(n_tuples=tuples, tuple_size=tuple_size))]


@_model("logistic")
def _logistic(problem: Problem, *, C: float = 1.0, strategy: str = "multinomial") -> Steps:
    """Logistic regression."""
    # The same model as dividing the pixels by their span, but bytes stay bytes.
    return [fd.LogisticRegression(C=C / problem.pixel_span**2, strategy=strategy)]


@_model("gmm")
def _gmm(problem: Problem, *, components: int = 50, gaussians: int | None = None) -> Steps:
    """A Gaussian mixture for each class, on principal components."""
    # The last components of a small training set vary far less in it than in new samples.
    supported = min(problem.features, max(1, problem.samples // 8))
    gaussians = gaussians or min(64, 1 + problem.samples // len(np.unique(problem.labels)) // 15)
    return [
        fd.PCA(min(components, supported)),
        fd.GaussianMixtureClassifier(n_components=gaussians),
    ]


@_model("digits")
def _digits(_: Problem) -> Steps:
    """Gradient features and a quadratic classifier; the most accurate."""
    return [fd.DigitClassifier()]


@_model("objects", photographs=True)
def _objects(
    problem: Problem,
    *,
    features: str = "sift,lab",
    encoding: str = "fisher",
    classifier: str = "auto",
    positive: str | None = None,
    threshold: float = 0.5,
) -> Steps:
    """SIFT and colour features, for photographs of any size."""
    named = (label for label in problem.labels.tolist() if str(label) == positive)
    return [
        fd.ObjectClassifier(
            tuple(features.split(",")),
            encoding=encoding,
            classifier=classifier,
            threshold=threshold,
            pos_label=next(named, positive),
        )
    ]
