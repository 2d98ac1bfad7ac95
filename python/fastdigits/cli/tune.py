"""``fastdigits tune``"""

import json
from typing import Any

import click
import numpy as np

import fastdigits as fd
from fastdigits.cli import options as shared
from fastdigits.cli.data import load_for_tuning
from fastdigits.cli.terminal import print_table, shows_progress
from fastdigits.neighbors.voting import WEIGHTS
from fastdigits.recipes.models import METRICS

_ROUND_KS = {1, 2, 3, 4, 5, 7, 10, 15, 20, 25, 50, 100, 200, 500, 1000}


@click.command(short_help="Choose k and the metric for knn.", epilog=shared.DATA_HELP)
@shared.option(
    "--max-k",
    type=shared.POSITIVE,
    metavar="N",
    default=25,
    show_default=True,
    help="Try every k from 1 to N.",
)
@shared.option(
    "--metric",
    "metrics",
    type=shared.Words(METRICS),
    help=f"The metrics to try.  [default: {','.join(METRICS)}]",
)
@shared.option(
    "--weights",
    type=click.Choice(WEIGHTS),
    default="uniform",
    show_default=True,
    help="Weight of a vote; similarity is for the cosine metric.",
)
@shared.deskew_option
@shared.training_options
@shared.json_option
def tune(
    max_k: int, metrics: tuple[str, ...] | None, weights: str, as_json: bool, **options: Any
) -> None:
    """Choose k and the metric by leave-one-out, without looking at the test set.

    Each training sample is classified by all the others, with one search for each metric. Among
    settings with equally few errors, the smaller k and then the earlier metric wins. From data
    with no test part, the fifth that `evaluate` would test on is held out.
    """
    X, y = load_for_tuning(options)
    if len(X) < 2:
        raise ValueError("Leaving one out needs at least 2 training samples, not 1")
    if options["deskew"]:
        X = fd.Deskew().fit_transform(X)
    metrics = metrics or (("cosine",) if weights == "similarity" else METRICS)
    ks = range(1, min(max_k, len(X) - 1) + 1)
    sweeps = [
        fd.sweep_k(X, y, ks, metric=metric, weights=weights, progress=shows_progress())
        for metric in metrics
    ]
    errors = np.column_stack(sweeps)
    row, column = divmod(int(errors.argmin()), len(metrics))
    k, metric, fewest = ks[row], metrics[column], int(errors.min())
    accuracy = 1 - fewest / len(X)

    if as_json:
        best = {"k": k, "metric": metric, "weights": weights, "accuracy": accuracy}
        by_metric = dict(zip(metrics, errors.T.tolist(), strict=True))
        counts = {"errors": fewest, "n_train": len(X), "ks": list(ks), "sweep": by_metric}
        click.echo(json.dumps(best | counts))
        return
    shown = sorted(_ROUND_KS.intersection(ks) | {ks[-1]} | {ks[i] for i in errors.argmin(axis=0)})
    click.echo(f"Leave-one-out errors in {len(X):,} training samples")
    print_table([["k", *metrics], *([size, *errors[size - 1]] for size in shown)])
    flags = f"-k {k} --metric {metric}"
    flags += f" --weights {weights}" * (weights != "uniform") + " --deskew" * options["deskew"]
    click.echo(f"\nBest: {flags}  ({fewest} errors, {accuracy:.2%})")
