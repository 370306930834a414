"""The `sayso` command. Each subcommand imports Django only when it runs."""

import click

from sayso.cli.accounts import agent, user
from sayso.cli.audit import audit
from sayso.cli.backups import backup, move, restore
from sayso.cli.enrolment import enrolment
from sayso.cli.errors import PlainErrors
from sayso.cli.policy import policy
from sayso.cli.serve import first_run, migrate, serve
from sayso.cli.suggest import suggest
from sayso.cli.worker import beat, worker

policy.add_command(suggest)


@click.group(
    cls=PlainErrors,
    commands=[
        serve,
        worker,
        beat,
        migrate,
        backup,
        restore,
        move,
        first_run,
        user,
        agent,
        enrolment,
        policy,
        audit,
    ],
)
@click.version_option(package_name="sayso")
def main() -> None:
    """Holds an AI agent's risky tool calls until a person says so.

    State lives in SAYSO_DATA_DIR. DATABASE_URL and REDIS_URL select PostgreSQL and Redis.
    """
