"""``fastdigits train``"""

from pathlib import Path
from typing import Any

import click

import fastdigits as fd
from fastdigits.cli import options as shared
from fastdigits.cli.data import load_training
from fastdigits.cli.outputs import OutputFile, refuse_to_overwrite
from fastdigits.cli.terminal import say
from fastdigits.recipes.training import set_everywhere


@click.command(
    short_help="Train a model and save it.", epilog=f"{shared.DATA_HELP}\n{shared.MODELS_HELP}"
)
@click.option("-o", "--output", type=OutputFile(), required=True, help="The .npz to write.")
@shared.model_options
@shared.training_options
def train(model: str, output: Path, **options: Any) -> None:
    """Train a model and save it, for `predict` or fastdigits.load_model.

    Nothing is held out: data with no test part is all trained on.

    \b
    Example:
      fastdigits train train.csv --model digits -o model.npz
    """
    plan = shared.plan_from(options, model)
    refuse_to_overwrite(output, options["sources"])
    X, y, columns = load_training(options, photographs=plan.recipe.photographs)
    fitted = plan.fit(X, y, columns)
    set_everywhere(fitted.model, verbose=False)
    fitted.model.predict(X[:1])  # some options, such as a k that is too large, fail only here
    fd.save_model(fitted.model, output)
    classes = len(fitted.model.classes_)
    say(
        f"Trained {model} on {len(X):,} samples of {classes} classes in {fitted.seconds:.2f} s, "
        f"and wrote {output}"
    )
