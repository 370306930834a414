from typing import IO

import click

from sayso.startup import prepare


@click.group()
def policy() -> None:
    """The rules that decide which calls wait for a person."""


@policy.command()
@click.argument("file", type=click.File("rb"))
def load(file: IO[bytes]) -> None:
    """Make FILE the active policy. A bad file is refused whole, and the active policy stays."""
    prepare()
    from approvals.actions.organisation import activate_policy
    from policy import PolicyError, decode_policy

    try:
        version = activate_policy(decode_policy(file.read()), actor=None)
    except PolicyError as error:
        raise click.ClickException(f"{file.name} was not loaded.\n{error}") from error
    click.echo(f"Policy version {version.number} is active.")
