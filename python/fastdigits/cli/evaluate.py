"""``fastdigits evaluate``"""

import json
from pathlib import Path
from typing import Any

import click

from fastdigits.cli import options as shared
from fastdigits.cli.data import load_train_test
from fastdigits.cli.outputs import OutputFile, refuse_to_overwrite
from fastdigits.cli.terminal import print_facts, print_table, say
from fastdigits.recipes.evaluation import Evaluation

_MAX_PRINTED_CLASSES = 64


@click.command(
    short_help="Train a model and score it on a test set.",
    epilog=f"{shared.DATA_HELP}\n{shared.MODELS_HELP}",
)
@shared.model_options
@shared.training_options
@shared.testing_options
@shared.json_option
@click.option("--report", type=OutputFile(), help="Write an HTML page about the mistakes.")
def evaluate(model: str, as_json: bool, report: Path | None, **options: Any) -> None:
    """Train a model, and print its confusion matrix, times and accuracy on the test set.

    Data with no test part is split: a fifth of each class is held out.

    \b
    Examples:
      fastdigits evaluate mnist -k 25
      fastdigits evaluate train.csv --model digits --report mistakes.html
    """
    plan = shared.plan_from(options, model)
    if report:
        refuse_to_overwrite(report, options["sources"])
        from fastdigits.report import write_report  # now, in case matplotlib is missing

    data = load_train_test(options, photographs=plan.recipe.photographs)
    evaluation = Evaluation.run(plan, data, keep_model=bool(report))
    if report:
        write_report(report, evaluation, " ".join(options["sources"]) or "the sample of MNIST")
        say(f"Wrote {report}")
    if as_json:
        click.echo(json.dumps(evaluation.summary))
        return
    labels, counts = evaluation.summary["labels"], evaluation.summary["confusion"]
    if len(labels) <= _MAX_PRINTED_CLASSES:
        click.echo("Confusion matrix (rows: true label, columns: predicted)")
        print_table([["", *labels], *([a, *b] for a, b in zip(labels, counts, strict=True))])
        click.echo()
    else:
        say(f"The confusion matrix of {len(labels)} classes is too wide to print; --json has it")
    print_facts(evaluation.overview())
