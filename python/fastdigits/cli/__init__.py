"""The command line: one module for each command.

Every command's module is imported at start-up, so each leaves its heavy imports until it runs.
Commands raise ValueError or OSError for bad input, and `_Group` turns that into one line.
"""

import warnings
from typing import Any

import click

from fastdigits import __version__
from fastdigits._runtime import check_isa
from fastdigits.cli import compare, evaluate, info, predict, read, train, tune
from fastdigits.cli.terminal import one_line, say

_INTERRUPTED = 130  # what a shell reports for a program that SIGINT ended


class _Group(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            check_isa()
            with warnings.catch_warnings():
                warnings.showwarning = lambda message, *_, **__: say(f"Warning: {message}")
                return super().invoke(ctx)
        except KeyboardInterrupt:
            say("Interrupted")
            ctx.exit(_INTERRUPTED)
        except BrokenPipeError:
            raise  # click ends quietly
        except (ImportError, MemoryError, OSError, ValueError) as error:
            raise click.ClickException(one_line(error)) from error


@click.group(
    cls=_Group,
    commands=[
        compare.compare,
        evaluate.evaluate,
        info.info,
        predict.predict,
        read.read,
        train.train,
        tune.tune,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="fastdigits")
def main() -> None:
    """Classical image classifiers, exact and very fast.

    Try `fastdigits evaluate`, which classifies a built-in sample of MNIST.
    """
