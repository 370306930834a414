import click

from sayso.cli.options import single_option
from sayso.cli.state import prepare


@click.group()
def enrolment() -> None:
    """Whether people may enrol their own machines."""


@enrolment.command("on")
@single_option("--policy", metavar="NAME", help="The policy that judges their calls.")
@single_option("--team", help="Their team. A new one is made.")
@click.option(
    "--observe-days",
    type=int,
    metavar="N",
    help="A trial: machines' calls go ahead without review until N days from now, at most 90. 0 ends it.",
)
def turn_on(policy: str | None, team: str | None, observe_days: int | None) -> None:
    """Let people run `sayso-client login`, or replace what new machines get."""
    if policy is None:
        raise click.UsageError("Name the policy that enrolled machines get, with --policy.")
    prepare()
    from accounts.actions.enrolment import open_enrolment

    open_enrolment(policy=policy, team=team, observe_days=observe_days, actor=None)
    click.echo(_describe(), err=True)


@enrolment.command("off")
def turn_off() -> None:
    """Refuse new logins. Enrolled machines go on working."""
    prepare()
    from accounts.actions.enrolment import close_enrolment

    close_enrolment(actor=None)
    click.echo(_describe(), err=True)


@enrolment.command()
def show() -> None:
    """Say whether it is on, and what new machines get."""
    prepare()
    click.echo(_describe())


def _describe() -> str:
    from accounts.models import Enrolment

    if not (current := Enrolment.current()):
        return "Enrolment is off."
    team = f"the team {current.team}" if current.team else "no team"
    state = f"Enrolment is on. `sayso-client login` gives a machine the policy {current.policy} and {team}."
    if not current.is_on_trial():
        return state
    until = f"{current.observed_until:%Y-%m-%d %H:%M} UTC"
    return f"{state} It is observed until {until}: its calls go ahead without review, even forbidden ones."
