from enum import Enum
from typing import Any

import numpy as np
from numpy.typing import NDArray

# runtime

__version__: str

def available_isas() -> list[str]: ...
def active_isa() -> str: ...
def select_isa(name: str, /) -> None: ...
def work_alone() -> None: ...
def thread_count() -> int: ...
def set_cpu_quota(cpus: int, /) -> None: ...

# features

GRADIENT_FEATURES: int

def deskew(images: NDArray[Any], height: int, width: int, result: NDArray[Any], /) -> None: ...
def gradient_features(
    images: NDArray[Any],
    height: int,
    width: int,
    align: bool,
    angles: NDArray[np.float64],
    projection: NDArray[np.float32] | None,
    result: NDArray[np.float32],
    /,
) -> None: ...

# quadratic

def fit_quadratic(
    rows: NDArray[np.float32],
    labels: NDArray[np.int64],
    classes: int,
    cost: float,
    tolerance: float,
    /,
) -> NDArray[np.float32]: ...
def score_quadratic(
    rows: NDArray[np.float32], forms: NDArray[np.float32], /
) -> NDArray[np.float32]: ...

# linear

# Each column's weighted mean and variance.
def column_moments(
    samples: NDArray[Any], weights: NDArray[Any] | None = None
) -> tuple[NDArray[np.float64], NDArray[np.float64]]: ...

# The weighted mean, and the sum of weight * outer(row - centre, row - centre). The centre defaults
# to that mean. `precise` multiplies float32 in float64.
def gram(
    samples: NDArray[Any],
    centre: NDArray[Any] | None = None,
    weights: NDArray[Any] | None = None,
    precise: bool = False,
) -> tuple[NDArray[np.float64], NDArray[np.float64]]: ...

# vectors @ (samples - centre).T @ (samples - centre)
def gram_product(
    samples: NDArray[Any], centre: NDArray[Any], vectors: NDArray[Any], /
) -> NDArray[np.float64]: ...

# (samples - centre) @ weights.T + bias, as float64 if `precise` and else as float32.
def affine_map(
    samples: NDArray[Any],
    centre: NDArray[Any],
    weights: NDArray[Any],
    bias: NDArray[Any],
    precise: bool,
) -> NDArray[Any]: ...
def softmax(scores: NDArray[np.float64], logarithms: bool = False) -> NDArray[np.float64]: ...

# The weighted log loss of that map's scores, and its gradient with the bias in the last column.
def logistic_loss(
    samples: NDArray[Any],
    labels: NDArray[np.int32],
    sample_weights: NDArray[Any] | None,
    centre: NDArray[Any],
    weights: NDArray[Any],
    bias: NDArray[Any],
    precise: bool,
    /,
) -> tuple[float, NDArray[np.float64]]: ...

# ntuple

NTUPLE_MOST_TUPLES: int

def ntuple_train(
    samples: NDArray[Any],
    labels: NDArray[np.int64],
    order: NDArray[np.int64],
    features: NDArray[np.int32],
    thresholds: NDArray[np.float64],
    counters: NDArray[np.int16],
    keys: NDArray[np.uint32],
    rule: str,
    margin: int,
    /,
) -> int: ...
def ntuple_score(
    samples: NDArray[Any],
    features: NDArray[np.int32],
    thresholds: NDArray[np.float64],
    counters: NDArray[np.int16],
    keys: NDArray[np.uint32],
    rule: str,
    /,
) -> NDArray[np.int32]: ...
def ntuple_rehash(
    counters: NDArray[np.int16],
    keys: NDArray[np.uint32],
    new_counters: NDArray[np.int16],
    new_keys: NDArray[np.uint32],
    /,
) -> None: ...

# mixture

_Doubles = NDArray[np.float64]
_Mixture = tuple[_Doubles, _Doubles, _Doubles]

def mixture_moments(
    samples: NDArray[Any],
    row_weights: _Doubles | None,
    mixture: _Mixture,
    origins: _Doubles,
    tolerance: float,
    /,
) -> tuple[float, _Doubles, _Doubles, _Doubles]: ...
def mixture_scores(
    samples: NDArray[Any], mixture: _Mixture, with_responsibilities: bool, /
) -> tuple[_Doubles, NDArray[np.int64], _Doubles]: ...
def mixture_log_joint(samples: NDArray[Any], mixture: _Mixture, /) -> _Doubles: ...
def kmeans(
    samples: NDArray[Any], row_weights: _Doubles, draws: _Doubles, max_iterations: int, /
) -> _Doubles: ...

# samples

def first_non_finite_row(samples: NDArray[Any], /) -> int | None: ...
def parse_pixel_rows(
    lines: list[str], delimiter: str, width: int, /
) -> NDArray[np.uint32] | None: ...
def columns_to_rows(matrix: NDArray[Any], /) -> NDArray[Any]: ...
def as_bytes(samples: NDArray[Any], /) -> NDArray[np.uint8] | None: ...

# neighbors

class Metric(Enum):
    l2 = 0
    l1 = 1
    cosine = 2

class Route(Enum):
    automatic = 0
    plain = 1
    tree = 2
    all_features = 3
    sketch = 4
    products = 5

class Index:
    def search(
        self, queries: NDArray[Any], k: int, /
    ) -> tuple[NDArray[np.float64], NDArray[np.int64]]: ...

def build_index(
    references: NDArray[Any], metric: Metric, queries: int, k: int, route: Route, /
) -> Index: ...
def pairwise_distances(
    left: NDArray[Any], right: NDArray[Any], metric: Metric, /
) -> NDArray[np.float64]: ...
def count_votes(
    classes: NDArray[np.int64],
    weights: NDArray[np.float64],
    class_count: int,
    ks: NDArray[np.int64],
    ties_to_nearest: bool,
    /,
) -> NDArray[np.int64]: ...
