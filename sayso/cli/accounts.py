import sys
from datetime import timedelta
from typing import TYPE_CHECKING, Any

import click

from accounts.scopes import Scope
from sayso.cli.options import single_option
from sayso.cli.state import prepare

if TYPE_CHECKING:
    from accounts.models import Agent, User

ROLE = click.Choice(["reviewer", "supervisor", "auditor", "admin"], case_sensitive=False)
OBSERVE_HELP = "Log its calls and let them go ahead without review, for up to 90 days from now"


@click.group()
def user() -> None:
    """People and their tokens."""


@user.command("add")
@click.argument("name")
@click.option(
    "--role", "roles", type=ROLE, multiple=True, help="Repeat for several. An agent's owner needs none."
)
@click.option("--team", "teams", multiple=True, help="Repeat for several. A new team is made.")
@click.option("--email", default="", help="Where notifications go.")
@click.option("--password-stdin", is_flag=True, help="Read the password from standard input.")
def add_user(
    name: str, roles: tuple[str, ...], teams: tuple[str, ...], email: str, password_stdin: bool
) -> None:
    """Make a person. At a terminal, it asks for their password."""
    password = _read_password(from_stdin=password_stdin)
    prepare()
    from accounts.actions.people import add_person, hash_password
    from accounts.models import Role

    add_person(
        name,
        roles=map(Role, roles),
        teams=teams,
        email=email,
        password_hash=hash_password(password),
        actor=None,
    )
    note = "" if password else f" They have no password; `sayso user password {name}` sets one."
    if not roles:
        note = f" With no role, they decide only as an agent's owner or a stand-in.{note}"
    click.echo(f"Added {name}.{note}", err=True)


@user.command()
@click.argument("name")
@click.option(
    "--scope",
    "scopes",
    type=click.Choice([scope.value for scope in Scope], case_sensitive=False),
    multiple=True,
    help="What it is for; repeat for several. Default: all that their roles allow today.",
)
@click.option("--days", type=int, metavar="N", help="How long it works. Default: until it is revoked.")
def token(name: str, scopes: tuple[str, ...], days: int | None) -> None:
    """Print a new personal token."""
    prepare()
    from accounts.actions.keys import issue_key

    person = find_person(name)
    chosen = [Scope(scope) for scope in scopes] or person.usable_scopes
    click.echo(issue_key(person, name="Command line", scopes=chosen, days=days, actor=None))
    if idle := [scope for scope in chosen if scope not in person.usable_scopes]:
        click.echo(f"{person} lacks the role for {', '.join(idle)}, and a scope does not give it.", err=True)
    if person.is_admin and not scopes:
        click.echo(f"This token has an admin's scopes: {', '.join(chosen)}. --scope limits one.", err=True)


@user.command()
@click.argument("name")
@click.option("--password-stdin", is_flag=True, help="Read the password from standard input.")
def password(name: str, password_stdin: bool) -> None:
    """Set a person's password, which signs them out everywhere."""
    if (new := _read_password(from_stdin=password_stdin)) is None:
        raise click.UsageError("There is no terminal to ask at. Use --password-stdin.")
    prepare()
    from accounts.actions.people import set_password

    set_password(find_person(name), new)
    click.echo(f"Set the password of {name}.", err=True)


@user.command()
@click.argument("name")
@click.option("--role", "roles", type=ROLE, multiple=True, help="Replaces their roles. Repeat for several.")
@click.option("--team", "teams", multiple=True, help="Replaces their teams. Repeat for several; '' for none.")
@click.option("--email", help="Replaces their address.")
@click.option("--activate/--deactivate", "active", default=None, help="Let them back in, or shut them out.")
def change(
    name: str, roles: tuple[str, ...], teams: tuple[str, ...], email: str | None, active: bool | None
) -> None:
    """Change what is given about a person, and leave the rest."""
    if not (roles or teams) and email is None and active is None:
        raise click.UsageError("Say what to change.")
    prepare()
    from accounts.actions.people import change_person
    from accounts.models import Role

    change_person(
        find_person(name, or_deactivated=True),
        roles=map(Role, roles) if roles else None,
        teams=filter(None, teams) if teams else None,
        email=email,
        active=active,
        actor=None,
    )
    click.echo(f"Changed {name}.", err=True)


@user.command()
@click.argument("name")
def reset_second_factors(name: str) -> None:
    """Remove the second factors of somebody who has lost their device, and sign them out."""
    prepare()
    from accounts.actions import second_factors

    second_factors.reset_second_factors(find_person(name), actor=None)
    click.echo(f"{name} is signed out, and has no second factor.", err=True)


@user.command("list")
def list_users() -> None:
    """Print each person's name, address, roles, teams and state, with tabs between."""
    prepare()
    from accounts.models import User

    for person in User.objects.prefetch_related("teams"):
        cells = [person.username, person.email, ",".join(person.roles), ",".join(person.team_names)]
        _print_row([*cells, "active" if person.is_active else "deactivated"])


@click.group()
def agent() -> None:
    """Agents and their keys."""


@agent.command("add")
@click.argument("name")
@single_option("--owner", metavar="USER", help="The person it works for, who may stop and steer it.")
@single_option("--team", help="The team that reviews its calls.")
@single_option("--policy", metavar="NAME", help="The policy that judges its calls. Default: default.")
@click.option(
    "--environment",
    "environments",
    multiple=True,
    help="Where it may act; repeat for several. Default: anywhere.",
)
@click.option("--trust-on-behalf-of", is_flag=True, help="Let rules rely on whom it says it acts for.")
@click.option("--observe-days", type=int, metavar="N", help=f"{OBSERVE_HELP}.")
def add_agent(
    name: str,
    owner: str | None,
    team: str | None,
    policy: str | None,
    environments: tuple[str, ...],
    trust_on_behalf_of: bool,
    observe_days: int | None,
) -> None:
    """Make an agent and print its key, which is shown only this once."""
    prepare()
    from accounts.actions import agents
    from accounts.models import DEFAULT_POLICY

    added, key = agents.add_agent(
        name,
        owner=find_person(owner) if owner else None,
        team=team,
        environments=environments,
        policy=DEFAULT_POLICY if policy is None else policy,
        trust_on_behalf_of=trust_on_behalf_of,
        observe_days=observe_days or None,
        actor=None,
    )
    click.echo(key)
    _warn_if_observed(added)


@agent.command("change")
@click.argument("name")
@single_option("--owner", metavar="USER", help="Replaces its owner; '' for nobody.")
@single_option("--team", help="Replaces its team; '' for none.")
@single_option("--policy", metavar="NAME", help="Replaces its policy.")
@click.option(
    "--environment",
    "environments",
    multiple=True,
    help="Replaces its environments. Repeat for several; '' for anywhere.",
)
@click.option(
    "--trust-on-behalf-of/--no-trust-on-behalf-of",
    "trust",
    default=None,
    help="Whether rules may rely on whom it says it acts for.",
)
@click.option("--observe-days", type=int, metavar="N", help=f"{OBSERVE_HELP}. 0 ends that.")
def change_agent(
    name: str,
    owner: str | None,
    team: str | None,
    policy: str | None,
    environments: tuple[str, ...],
    trust: bool | None,
    observe_days: int | None,
) -> None:
    """Change what is given about an agent, and leave the rest."""
    if not environments and all(given is None for given in (owner, team, policy, trust, observe_days)):
        raise click.UsageError("Say what to change.")
    prepare()
    from accounts.actions.agents import amend_agent

    given: dict[str, Any] = {"team": team, "policy": policy, "trust_on_behalf_of": trust}
    changes = {field: value for field, value in given.items() if value is not None}
    if owner is not None:
        changes["owner"] = find_person(owner) if owner else None
    if environments:
        changes["environments"] = filter(None, environments)
    changed = amend_agent(_find_agent(name), **changes, observe_days=observe_days, actor=None)
    click.echo(f"Changed {changed}.", err=True)
    _warn_if_observed(changed)


@agent.command()
@click.argument("name")
@click.option(
    "--overlap-hours",
    type=click.IntRange(0, 24 * 365),
    default=24,
    show_default=True,
    help="How long its other keys go on working. 0 revokes them now.",
)
def rotate(name: str, overlap_hours: int) -> None:
    """Print a new key for an agent, and end its others."""
    prepare()
    from accounts.actions.keys import replace_keys

    click.echo(replace_keys(_find_agent(name), overlap=timedelta(hours=overlap_hours), actor=None))


@agent.command("list")
def list_agents() -> None:
    """Print each agent's name, owner, team, environments and state, with tabs between."""
    prepare()
    from accounts.models import Agent

    for found in Agent.objects.select_related("owner", "team"):
        cells = [found.name, str(found.owner or ""), str(found.team or ""), ",".join(found.environments)]
        _print_row([*cells, _describe_state(found)])


def _describe_state(found: "Agent") -> str:
    from approvals.models import Stop

    if not found.is_active:
        return "deactivated"
    states = ["stopped" if stop.agent_id else "stopped with all agents" for stop in Stop.covering(found)]
    if found.is_observed():
        states.append(_describe_observation(found))
    return ", ".join(states) or "active"


def _describe_observation(found: "Agent") -> str:
    return f"observed until {found.observed_until:%Y-%m-%d %H:%M} UTC"


def _warn_if_observed(found: "Agent") -> None:
    if found.is_active and found.is_observed():
        click.echo(
            f"{found} is {_describe_observation(found)}: its calls go ahead without review, even forbidden ones. "
            f"`sayso agent change {found} --observe-days 0` ends that.",
            err=True,
        )


def _print_row(cells: list[str]) -> None:
    click.echo("\t".join(cell or "-" for cell in cells))


def _find_agent(name: str) -> "Agent":
    from accounts.models import Agent

    if not (found := name.isprintable() and Agent.objects.filter(name__iexact=name).first()):
        raise click.ClickException(f"There is no agent called {name!r}. `sayso agent list` shows them.")
    return found


def find_person(name: str, *, or_deactivated: bool = False) -> "User":
    from accounts.models import User

    person = User.objects.named(name) if name.isprintable() else None
    if person is None:
        raise click.ClickException(f"There is no person called {name!r}. `sayso user list` shows them.")
    if not (person.is_active or or_deactivated):
        raise click.ClickException(
            f"{person.username} is deactivated. `sayso user change {person.username} --activate` lets them back in."
        )
    return person


def _read_password(*, from_stdin: bool) -> str | None:
    if from_stdin:
        return sys.stdin.readline().rstrip("\r\n")
    if sys.stdin.isatty():
        return str(click.prompt("Password", hide_input=True, confirmation_prompt=True, err=True))
    return None
