"""``fastdigits info``"""

import json

import click

import fastdigits as fd


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def info(as_json: bool) -> None:
    """Show the version, the instruction set in use and the number of threads."""
    facts = fd.info()
    if as_json:
        click.echo(json.dumps(facts))
        return
    for name, value in facts.items():
        click.echo(f"{name:16}{', '.join(value) if isinstance(value, list) else value}")
