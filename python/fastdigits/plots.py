"""Pictures of data, mistakes and models.

Each function draws on the one matplotlib axis `ax`, or on a new figure's, and returns it, so that
the pictures fit into any layout.
"""

from collections.abc import Iterable, Mapping, Sequence
from math import ceil, sqrt
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from fastdigits._arrays import Array, as_matrix
from fastdigits._confusion import confusion
from fastdigits._images import require_layout
from fastdigits._labels import as_labels

try:
    import matplotlib.pyplot as plt
    from matplotlib.colors import PowerNorm
    from matplotlib.ticker import MaxNLocator
except ImportError as error:
    raise ImportError("Pictures need matplotlib: pip install 'fastdigits[plot]'") from error

if TYPE_CHECKING:
    from matplotlib.axes import Axes

__all__ = [
    "components",
    "confusion_matrix",
    "errors_against_k",
    "image_grid",
    "misread",
    "mixture_means",
    "neighbors",
]

_MAX_NUMBERED_CLASSES = 26
_MAX_TICKS = 64
_MAX_TILE_SIDE = 256  # a grid has no room to show more


def image_grid(
    images: ArrayLike,
    captions: Iterable[object] | None = None,
    *,
    columns: int | None = None,
    image_shape: Sequence[int] | None = None,
    cmap: str = "gray",
    value_range: tuple[float, float] | None = None,
    ax: "Axes | None" = None,
) -> "Axes":
    """Draw images in rows, on one shared scale of values.

    Parameters
    ----------
    images : array of shape (n, features), (n, height, width) or (n, height, width, channels)
    captions : n values, optional
        Written under the images, as plain text.
    columns : int, optional
        By default, the grid is about twice as wide as it is high.
    image_shape : tuple of int, optional
        For flat rows that are not square images.
    cmap : str
        The colour map for images without colour.
    value_range : (low, high), optional
        The values at the ends of the scale. By default, the lowest and highest in the images.
    ax : matplotlib axis, optional
    """
    rows = as_matrix(images, "images")
    height, width, channels = require_layout(images, image_shape)
    texts = [] if captions is None else [str(caption) for caption in captions]
    if captions is not None and len(texts) != len(rows):
        raise ValueError(f"There are {len(rows)} images, but {len(texts)} captions")
    if columns is not None and columns < 1:
        raise ValueError(f"columns must be at least 1, not {columns}")
    ax = _axis(ax)
    ax.set_axis_off()
    if len(rows) == 0:
        return ax

    low, high = value_range or (float(rows.min()), float(rows.max()))
    step = ceil(max(height, width) / _MAX_TILE_SIDE)
    pixels = rows.reshape(-1, height, width, channels)[:, ::step, ::step]
    height, width = pixels.shape[1:3]
    shades = ((pixels.astype(float) - low) / (high - low or 1)).clip(0, 1)
    tiles = shades[..., :3] if channels >= 3 else plt.get_cmap(cmap)(shades[..., 0])[..., :3]
    columns = columns or min(len(rows), ceil(sqrt(2 * len(rows))))
    text_lines = max((text.count("\n") + 1 for text in texts), default=0)
    across, down = ceil(1.1 * width), ceil(1.1 * height + 0.25 * width * text_lines)
    sheet = np.zeros((ceil(len(rows) / columns) * down, columns * across, 4), np.float32)
    for index, tile in enumerate(tiles):
        top, left = index // columns * down, index % columns * across
        sheet[top : top + height, left : left + width] = np.dstack([tile, np.ones(tile.shape[:2])])
        if texts:
            _write(ax, left + (width - 1) / 2, top + 1.02 * height, texts[index], va="top")
    ax.imshow(sheet)
    return ax


def misread(
    images: ArrayLike, y_true: ArrayLike, y_predicted: ArrayLike, *, limit: int = 50, **grid: Any
) -> "Axes":
    """Draw the first `limit` misread images, each captioned "true → predicted".

    Further arguments, `ax` among them, go to `image_grid`.
    """
    images = np.asarray(images)
    truth = as_labels(y_true, len(images), "y_true")
    predicted = as_labels(y_predicted, len(images), "y_predicted")
    wrong = np.flatnonzero(truth != predicted)[:limit]
    pairs = [(_short(truth[row]), _short(predicted[row])) for row in wrong]
    arrow = "\n→ " if any(len(true + read) > 6 for true, read in pairs) else " → "
    return image_grid(images[wrong], map(arrow.join, pairs), **grid)


def confusion_matrix(
    y_true: ArrayLike, y_predicted: ArrayLike, *, ax: "Axes | None" = None
) -> "Axes":
    """Draw how often each true label (down) was read as each label (across)."""
    labels, counts = confusion(y_true, y_predicted)
    ax = _axis(ax)
    # On a linear scale the diagonal would leave every mistake white.
    shade = PowerNorm(0.4, vmin=0, vmax=counts.max())
    ax.imshow(counts, cmap="Blues", norm=shade)
    ticks = np.arange(0, len(labels), ceil(len(labels) / _MAX_TICKS))
    names = [str(label) for label in labels[ticks]]
    style: dict[str, Any] = {"parse_math": False, "fontsize": 9 if len(ticks) <= 30 else 6}
    ax.set_xticks(ticks, names, rotation=90 if max(map(len, names)) > 2 else 0, **style)
    ax.set_yticks(ticks, names, **style)
    ax.set(xlabel="predicted", ylabel="true")
    if len(labels) <= _MAX_NUMBERED_CLASSES:
        for row, column in np.argwhere(counts):
            count = counts[row, column]
            colour = "white" if shade(count) > 0.6 else "black"
            _write(ax, column, row, str(count), va="center", color=colour)
    return ax


def errors_against_k(
    ks: Iterable[int], errors: ArrayLike | Mapping[str, ArrayLike], *, ax: "Axes | None" = None
) -> "Axes":
    """Draw the counts that `sweep_k` returns, and mark the lowest.

    `errors` may also map names, such as those of metrics, to counts: one line for each.
    """
    sizes = list(ks)
    curves = errors if isinstance(errors, Mapping) else {"": errors}
    ax = _axis(ax)
    for name, curve in curves.items():
        counts = np.asarray(curve)
        ax.plot(sizes, counts, label=name, marker="o", markevery=[int(counts.argmin())])
    ax.set(xlabel="k", ylabel="errors")
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator(integer=True))
    if isinstance(errors, Mapping):
        ax.legend()
    return ax


def neighbors(
    queries: ArrayLike,
    references: ArrayLike,
    indices: ArrayLike,
    labels: ArrayLike | None = None,
    **grid: Any,
) -> "Axes":
    """Draw each query in a row of its own, followed by its neighbours, nearest first.

    `indices` is what `knn_search` or ``kneighbors`` returned for the queries, and `labels` are
    those of the references. Further arguments, `ax` among them, go to `image_grid`.
    """
    rows, nearest = as_matrix(queries, "queries"), np.asarray(indices)
    if nearest.ndim != 2 or len(nearest) != len(rows):
        raise ValueError(f"indices must have the shape ({len(rows)}, k), not {nearest.shape}")
    lines = np.concatenate([rows[:, None], as_matrix(references, "references")[nearest]], axis=1)
    names = np.full(nearest.shape, "") if labels is None else np.asarray(labels)[nearest]
    captions = [caption for line in names for caption in ("query", *map(_short, line))]
    images = lines.reshape(-1, *np.shape(queries)[1:])
    return image_grid(images, captions, **{"columns": lines.shape[1], **grid})


def components(pca: Any, *, limit: int = 32, **grid: Any) -> "Axes":
    """Draw the first `limit` components of a fitted `PCA`: red is positive, blue negative.

    Further arguments, `ax` among them, go to `image_grid`.
    """
    vectors: Array = pca.components_[:limit]
    scaled = vectors / np.abs(vectors).max(axis=1, keepdims=True)
    shares = [f"{share:.1%}" for share in pca.explained_variance_ratio_[:limit]]
    return image_grid(scaled, shares, **{"cmap": "RdBu_r", "value_range": (-1, 1), **grid})


def mixture_means(mixture: Any, pca: Any = None, *, limit: int = 50, **grid: Any) -> "Axes":
    """Draw the means of the `limit` heaviest components of a `GaussianMixture`, with their weights.

    If the mixture was fitted on the output of a `PCA`, pass that as `pca`. Further arguments, `ax`
    among them, go to `image_grid`.
    """
    heaviest = np.argsort(-mixture.weights_, kind="stable")[:limit]
    means = mixture.means_[heaviest]
    weights = [f"{weight:.1%}" for weight in mixture.weights_[heaviest]]
    return image_grid(means if pca is None else pca.inverse_transform(means), weights, **grid)


def _axis(ax: "Axes | None") -> "Axes":
    return plt.subplots(figsize=(8, 5), layout="constrained")[1] if ax is None else ax


def _short(label: object) -> str:
    """Cut a label to the room under an image, keeping both ends."""
    text = str(label)
    return text if len(text) <= 11 else f"{text[:6]}…{text[-4:]}"


def _write(ax: "Axes", x: float, y: float, text: str, **style: Any) -> None:
    ax.text(x, y, text, ha="center", fontsize=8, parse_math=False, **style)
