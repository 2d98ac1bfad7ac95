"""One self-contained HTML page about a model and its mistakes."""

import base64
import io
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from html import escape
from typing import Any

import numpy as np
from PIL import Image, ImageOps

import fastdigits as fd
from fastdigits import plots
from fastdigits._arrays import Array
from fastdigits._files import replacing
from fastdigits.datasets import open_picture
from fastdigits.recipes.evaluation import Evaluation
from fastdigits.recipes.inputs import Form
from fastdigits.recipes.training import steps_of

_MISREAD_SHOWN = 60
_NEIGHBOR_ROWS = 6
_MIXTURES_SHOWN = 12
_COLUMNS = 10
_WIDTH = 8  # inches
_THUMBNAIL = (128, 128)

_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1c2430; background: white;
       max-width: 50rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }
h1 { font-size: 1.6rem }
h2 { margin-top: 2.5rem; font-size: 1.2rem; border-bottom: 1px solid #d5dbe3 }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .1rem 1.5rem .1rem 0; text-align: left }
thead th + th, thead + tbody td { text-align: right }
img { width: 100% }
"""


def write_report(path: str | os.PathLike[str], evaluation: Evaluation, data_name: str) -> None:
    """Write a page that loads nothing and runs nothing. Labels and names in it stay text."""
    title = escape(f"{evaluation.plan.model} on {data_name}")
    lines = [
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{title}</title>\n<style>{_STYLE}</style>\n<h1>{title}</h1>",
        *_results(evaluation),
        *_pictures(evaluation),
        "</html>\n",
    ]
    with replacing(path) as file:
        file.write("\n".join(lines).encode(errors="replace"))


def _results(evaluation: Evaluation) -> Iterator[str]:
    summary = evaluation.summary
    yield _table(evaluation.overview())
    if summary["note"]:
        yield f"<p>{escape(summary['note'])}</p>"
    shares = (
        ["-" if share is None else f"{share:.1%}" for share in summary[name]]
        for name in ("precision", "recall")
    )
    rows = zip(summary["labels"], map(sum, summary["confusion"]), *shares, strict=True)
    yield "<h2>Precision and recall</h2>"
    yield _table(rows, ("Label", "Test samples", "Precision", "Recall"))
    draw = partial(plots.confusion_matrix, evaluation.data.y_test, evaluation.predicted)
    yield _figure("Confusion matrix", draw, height=4.5 if len(summary["labels"]) <= 12 else 8)


def _pictures(evaluation: Evaluation) -> Iterator[str]:
    data, steps = evaluation.data, steps_of(evaluation.fitted.model)
    layout = Form.recorded_in(evaluation.fitted.model).layout
    grid: dict[str, Any] = {"columns": _COLUMNS, "image_shape": layout}
    photographs = evaluation.plan.recipe.photographs
    wrong = np.flatnonzero(data.y_test != evaluation.predicted)
    if len(wrong) and (layout or photographs):
        shown = wrong[:_MISREAD_SHOWN]
        images = _thumbnails(data.X_test[shown]) if photographs else data.X_test[shown]
        labels = data.y_test[shown], evaluation.predicted[shown]
        draw = partial(plots.misread, images, *labels, limit=len(shown), **grid)
        yield _figure(f"Misread: {len(shown)} of {len(wrong)}, as true → predicted", draw)
    if isinstance(steps[-1], fd.KNeighborsClassifier):
        yield from _about_neighbors(evaluation, steps, wrong[:_NEIGHBOR_ROWS], layout)
    if layout and (pca := next((step for step in steps if hasattr(step, "components_")), None)):
        draw = partial(plots.components, pca, limit=2 * _COLUMNS, **grid)
        yield _figure("Principal components, with their share of the variance", draw)
        mixtures = getattr(steps[-1], "mixtures_", [])[:_MIXTURES_SHOWN]
        for label, mixture in zip(steps[-1].classes_, mixtures, strict=False):
            draw = partial(plots.mixture_means, mixture, pca, limit=_COLUMNS, **grid)
            yield _figure(f"Heaviest means of class {label}, with their weights", draw)


def _about_neighbors(
    evaluation: Evaluation, steps: list[Any], wrong: Array, layout: tuple[int, ...] | None
) -> Iterator[str]:
    *transformers, knn = steps
    queries = images = evaluation.data.X_test
    for transformer in transformers:
        queries = transformer.transform(queries)
    labels, available = knn.classes_[knn.label_codes_], len(knn.references_)
    if layout and len(wrong):
        nearest = knn.kneighbors(queries[wrong], min(_COLUMNS - 1, available))[1]
        draw = partial(
            plots.neighbors, images[wrong], evaluation.fitted.X, nearest, labels, image_shape=layout
        )
        yield _figure("Misread images and their nearest neighbours", draw)
    ks = range(1, min(max(25, 2 * knn.n_neighbors), available) + 1)
    errors = fd.sweep_k(
        knn.references_,
        labels,
        ks,
        X_test=queries,
        y_test=evaluation.data.y_test,
        metric=knn.metric,
        weights=knn.weights,
        progress=knn.verbose,
    )
    yield _figure("Test errors against k", partial(plots.errors_against_k, ks, errors), height=3)
    yield "<p>To choose k without looking at the test set, use <code>fastdigits tune</code>.</p>"


def _thumbnails(paths: Array) -> Array:
    pictures = (Image.fromarray(open_picture(str(path))).convert("RGB") for path in paths)
    return np.array([ImageOps.pad(picture, _THUMBNAIL, color="white") for picture in pictures])


def _table(rows: Iterable[Sequence[object]], headings: Sequence[str] = ()) -> str:
    def cells(tag: str, values: Iterable[object]) -> str:
        return "".join(f"<{tag}>{escape(str(value))}</{tag}>" for value in values)

    head = f"<thead><tr>{cells('th', headings)}</tr></thead>" if headings else ""
    body = "\n".join(f"<tr>{cells('th', row[:1])}{cells('td', row[1:])}</tr>" for row in rows)
    return f"<table>{head}<tbody>\n{body}\n</tbody></table>"


def _figure(heading: str, draw: Callable[..., Any], height: float | None = None) -> str:
    """Draw a picture as wide as the page. A grid of images sets its own height."""
    # Imported after `plots`, whose error says how to install it.
    from matplotlib.figure import Figure

    figure = Figure(layout="constrained")
    ax = draw(ax=figure.subplots())
    figure.set_size_inches(_WIDTH, height or min(_WIDTH * ax.get_data_ratio(), 2 * _WIDTH))
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=150, metadata={"Software": None})
    source = f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
    return f'<h2>{escape(heading)}</h2>\n<img alt="{escape(heading)}" src="{source}">'
