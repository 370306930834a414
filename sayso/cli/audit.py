import click

from sayso.startup import prepare


@click.group()
def audit() -> None:
    """The audit log."""


@audit.command()
def verify() -> None:
    """Check the live log. Exits with 0 if it is sound and 1 if it is not."""
    prepare(check=False)
    from audit.verification import verify_log

    head = verify_log()
    click.echo(f"The log is sound: {head.size:,} entries, root {head.tree.root.hex()}.")
