"""``fastdigits compare``"""

import json
from typing import Any

import click

from fastdigits.cli import options as shared
from fastdigits.cli.data import load_train_test
from fastdigits.cli.terminal import say
from fastdigits.recipes.evaluation import Evaluation
from fastdigits.recipes.models import MODELS

_ROW = "{:10}{:>10}{:>9}{:>10}{:>14}"


@click.command(
    short_help="Score every digit model on the same data.",
    epilog=f"{shared.DATA_HELP}\n{shared.MODELS_HELP}",
)
@click.option(
    "--models",
    type=shared.Words(list(MODELS)),
    default=",".join(name for name, recipe in MODELS.items() if not recipe.photographs),
    show_default=True,
    help="The models to compare.",
)
@shared.preparation_options
@shared.training_options
@shared.testing_options
@shared.json_option
def compare(models: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Train each model with its default options, and print its accuracy and times.

    A model that cannot work on the data is left out, with the reason.
    """
    plans = [shared.plan_from(options, model) for model in models]
    kinds = sorted({plan.recipe.photographs for plan in plans})
    data = {kind: load_train_test(options, photographs=kind) for kind in kinds}
    if not as_json:
        click.echo(_ROW.format("model", "accuracy", "errors", "fit (s)", "predict (s)"))
    results = {}
    for plan in plans:
        try:
            evaluation = Evaluation.run(plan, data[plan.recipe.photographs], keep_model=True)
        except ValueError as error:
            say(f"{plan.model} is left out: {error}")
            continue
        s = results[plan.model] = evaluation.summary
        if not as_json:  # row by row, for whoever is waiting
            times = (f"{s[name]:.2f}" for name in ("fit_seconds", "predict_seconds"))
            click.echo(_ROW.format(plan.model, f"{s['accuracy']:.2%}", s["errors"], *times))
    if not results:
        raise ValueError("None of the models works on this data")
    if as_json:
        click.echo(json.dumps(results))
