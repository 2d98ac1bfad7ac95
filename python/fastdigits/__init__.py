"""Classical image classifiers, exact and very fast.

Importing scikit-learn takes longer than classifying all of MNIST, so each public name is imported
when it is first used, and the plain functions need only NumPy.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from fastdigits import _runtime
from fastdigits._core import __version__ as __version__
from fastdigits._runtime import info as info

if TYPE_CHECKING:
    from fastdigits.augmentation import augment as augment
    from fastdigits.datasets import load_dataset as load_dataset
    from fastdigits.datasets import read_idx as read_idx
    from fastdigits.datasets import write_idx as write_idx
    from fastdigits.decomposition import PCA as PCA
    from fastdigits.digits import DigitClassifier as DigitClassifier
    from fastdigits.features import Deskew as Deskew
    from fastdigits.features import GradientFeatures as GradientFeatures
    from fastdigits.handwriting import read_digits as read_digits
    from fastdigits.linear import LogisticRegression as LogisticRegression
    from fastdigits.mixture import GaussianMixture as GaussianMixture
    from fastdigits.mixture import GaussianMixtureClassifier as GaussianMixtureClassifier
    from fastdigits.neighbors import knn_predict as knn_predict
    from fastdigits.neighbors import knn_search as knn_search
    from fastdigits.neighbors import pairwise_distances as pairwise_distances
    from fastdigits.neighbors import sweep_k as sweep_k
    from fastdigits.neighbors.classifier import KNeighborsClassifier as KNeighborsClassifier
    from fastdigits.ntuple import NTupleClassifier as NTupleClassifier
    from fastdigits.objects import ObjectClassifier as ObjectClassifier
    from fastdigits.persistence import load_model as load_model
    from fastdigits.persistence import save_model as save_model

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
    _runtime.check_isa()
    globals()[name] = getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted(["__version__", *__all__])
