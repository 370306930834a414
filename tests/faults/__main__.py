import os
import random
import shutil
import tempfile
from pathlib import Path

import click
import pytest

from tests.faults.harness import run_faults


@click.command()
@click.option(
    "--seed", type=int, help="Repeats an earlier run's calls and order of outages. Default: a new one."
)
@click.option(
    "--rounds", type=click.IntRange(1, 100), default=5, show_default=True, help="Outages of each kind."
)
@click.option(
    "--agents", type=click.IntRange(1, 32), default=8, show_default=True, help="Calls under way at once."
)
def main(seed, rounds, agents):
    """Start two web processes, a worker, PostgreSQL and Redis on loopback, and make each fail in turn under load."""
    for name in [name for name in os.environ if name.startswith(("SAYSO_", "DATABASE_URL", "REDIS_URL"))]:
        del os.environ[name]  # Nothing of a real install may be reached.
    seed = random.randrange(10**6) if seed is None else seed
    folder = Path(tempfile.mkdtemp(prefix="sayso-faults-"))
    click.echo(f"Seed {seed}. If the run fails, the servers' logs stay in {folder}")
    try:
        report = run_faults(folder, seed=seed, rounds=rounds, agents=agents, say=click.echo)
    except pytest.skip.Exception as missing:
        raise click.ClickException(str(missing)) from None
    kinds = ", ".join(f"{count} {kind}" for kind, count in sorted(report.calls.items()))
    click.echo(
        f"{len(report.outages)} outages, {report.retries:,} retries, {report.calls.total():,} calls: {kinds}"
    )
    click.echo("\n".join(report.verdicts + report.faults))
    if report.faults:
        raise click.ClickException(f"{len(report.faults)} faults.")
    click.echo(
        "No call proceeded twice or unapproved. Only the failover lost writes, or left a waiter unanswered."
    )
    shutil.rmtree(folder)


main(prog_name="scripts/faults")
