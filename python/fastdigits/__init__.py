"""Classical image classifiers, exact and very fast.

Importing scikit-learn takes longer than classifying all of MNIST, so each public name is imported
when it is first used, and the plain functions need only NumPy.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from fastdigits._core import __version__ as __version__
from fastdigits._runtime import info as info

if TYPE_CHECKING:
    pass

_MODULE_OF = {
    "DigitClassifier": "digits",
    "Deskew": "features",
    "GaussianMixture": "mixture",
    "GaussianMixtureClassifier": "mixture",
    "GradientFeatures": "features",
    "KNeighborsClassifier": "neighbors.classifier",
    "LogisticRegression": "linear",
    "NTupleClassifier": "ntuple",
    "ObjectClassifier": "objects",
    "PCA": "decomposition",
    "augment": "augmentation",
    "knn_predict": "neighbors",
    "knn_search": "neighbors",
    "load_dataset": "datasets",
    "load_model": "persistence",
    "pairwise_distances": "neighbors",
    "read_digits": "handwriting",
    "read_idx": "datasets",
    "save_model": "persistence",
    "sweep_k": "neighbors",
    "write_idx": "datasets",
}

__all__ = ["info", *_MODULE_OF]


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted(["__version__", *__all__])
