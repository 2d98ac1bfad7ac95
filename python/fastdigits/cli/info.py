"""``fastdigits info``"""

import json

import click

import fastdigits as fd
from fastdigits.cli.options import json_option
from fastdigits.cli.terminal import print_facts


@click.command(short_help="Show the version, instruction set and threads.")
@json_option
def info(as_json: bool) -> None:
    """Show the version, the instruction set in use, those available, and the number of threads."""
    facts = fd.info()
    if as_json:
        click.echo(json.dumps(facts))
    else:
        print_facts(list({**facts, "available_isas": ", ".join(facts["available_isas"])}.items()))
