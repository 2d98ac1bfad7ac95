"""The arguments and options that several commands share."""

import os
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import click

from fastdigits.augmentation import KINDS
from fastdigits.cli.terminal import shows_progress
from fastdigits.recipes.models import MODELS, OPTIONS
from fastdigits.recipes.training import Plan

Command = TypeVar("Command", bound=Callable[..., Any])
Decorator = Callable[[Command], Command]

POSITIVE = click.IntRange(min=1)

DATA_HELP = """\b
DATA is one of:
  (nothing)     the built-in sample of MNIST
  NAME          mnist, fashion-mnist, kmnist or emnist-..., downloaded if missing
  PATH          a table, IDX, .npy or .npz file, or a folder of them or of class folders
  TRAIN TEST    two such paths
  four files    IDX: train images, train labels, test images, test labels
"""
MODELS_HELP = "\b\nModels:\n" + "\n".join(f"  {n:14}{r.summary}" for n, r in MODELS.items())


class _Option(click.Option):
    """Leaves bounds such as [x>=1] out of the help; the error for a bad value gives them."""

    def get_help_extra(self, ctx: click.Context) -> Any:
        return {key: text for key, text in super().get_help_extra(ctx).items() if key != "range"}


option = partial(click.option, cls=_Option)


class Words(click.Choice[str]):
    """Any of the choices, separated by commas."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        one = super().convert
        return tuple(dict.fromkeys(one(word.strip(), param, ctx) for word in value.split(",")))

    def get_metavar(self, param: click.Parameter, ctx: click.Context) -> str:
        return "LIST"


def _together(*decorators: Decorator[Any]) -> Callable[[Command], Command]:
    def apply(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


def _limit_threads(ctx: click.Context, _: click.Parameter, threads: int | None) -> None:
    if threads:
        from threadpoolctl import threadpool_limits

        ctx.with_resource(threadpool_limits(threads))
        # For the libraries that are not loaded yet.
        os.environ.update(OMP_NUM_THREADS=str(threads), OPENCV_FOR_THREADS_NUM=str(threads))


def _model_option(name: str) -> Decorator[Any]:
    flag, kind, text = OPTIONS[name]
    defaults = {m: r.defaults[name] for m, r in MODELS.items() if name in r.defaults}
    users = ", ".join(f"{m}: {value}" if value else m for m, value in defaults.items())
    kinds: dict[Any, dict[str, Any]] = {
        int: {"type": POSITIVE, "metavar": "N"},
        float: {"type": click.FloatRange(0, min_open=True), "metavar": "X"},
        bool: {"is_flag": True},
        str: {},
    }
    parsing = {"type": click.Choice(kind)} if isinstance(kind, tuple) else kinds[kind]
    return option(flag, name, default=None, help=f"{text}  [{users}]", **parsing)


json_option = option("--json", "as_json", is_flag=True, help="Print one JSON object.")
deskew_option = option("--deskew", is_flag=True, help="Centre and straighten each image.")
keep_scale_option = option(
    "--keep-scale", is_flag=True, help="Do not rescale or invert arrays to match the training set."
)

input_options = _together(
    option(
        "--label-column", metavar="COLUMN", help="Of a table: first, last, none, name or position."
    ),
    option("--header/--no-header", default=None, help="Whether a table starts with names."),
    option(
        "--threads",
        type=click.IntRange(1, 1024),
        metavar="N",
        callback=_limit_threads,
        expose_value=False,
        help="Threads to use; by default, every core.",
    ),
)

training_options = _together(
    click.argument("sources", metavar="[DATA]...", nargs=-1),
    option("--train-size", type=POSITIVE, metavar="N", help="Train on N random samples."),
    option(
        "--seed",
        type=click.IntRange(0, 2**32 - 1),
        metavar="N",
        default=0,
        help="Decides splits, subsets, damaged copies and random models.",
    ),
    option(
        "--frame",
        is_flag=True,
        help="Crop, centre and redraw each picture of a handwritten symbol, as in MNIST.",
    ),
    input_options,
)

testing_options = _together(
    option("--test-size", type=POSITIVE, metavar="N", help="Test on the first N samples."),
    keep_scale_option,
)

preparation_options = _together(
    deskew_option,
    option(
        "--augment",
        type=Words([*KINDS, "none"]),
        callback=lambda _, __, kinds: kinds and tuple(kind for kind in kinds if kind != "none"),
        help=f"Add damaged copies of the samples: any of {','.join(KINDS)}; or none.",
    ),
    option(
        "--copies",
        type=click.FloatRange(0, 100),
        metavar="X",
        help="Copies of each kind, as a multiple of the training set.  [default: 1]",
    ),
)

model_options = _together(
    option(
        "--model",
        type=click.Choice(list(MODELS)),
        default="knn",
        show_default=True,
        metavar="NAME",
        help="One of the models below.",
    ),
    *map(_model_option, OPTIONS),
    preparation_options,
)


def plan_from(options: dict[str, Any], model: str) -> Plan:
    """Gather the model's settings from a command's options."""
    given = {name: options[name] for name in OPTIONS if options.get(name) is not None}
    shared = {name: options[name] for name in ("deskew", "augment", "copies", "seed")}
    return Plan(model, given, verbose=shows_progress(), **shared)
