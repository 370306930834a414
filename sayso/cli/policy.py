import json
from collections.abc import Callable, Iterable
from functools import partial
from io import BufferedReader
from typing import TYPE_CHECKING

import click

from sayso.cli.options import single_option
from sayso.cli.policy_source import (
    PolicySource,
    choose_source,
    explaining,
    find_stored,
    name_option,
    read_source,
)
from sayso.cli.replay import replay
from sayso.cli.state import prepare

if TYPE_CHECKING:
    from policy import Verdict
    from policy_admin.backtest import Changes
    from risk import Finding


@click.group()
def policy() -> None:
    """The rules that decide which calls wait for a person."""


policy.add_command(replay)


@policy.command()
@click.argument("source", metavar="FILE|NAME", callback=read_source)
@name_option
@click.option("--note", default="", help="Why, for the list of versions and the log.")
def load(source: PolicySource, name: str | None, note: str) -> None:
    """Make a file or a ready policy the active version. A new --name makes a new policy.

    A bad file is refused whole, and changes nothing.
    """
    if not note.isprintable():
        raise click.BadParameter("Give one line of plain text.", param_hint="--note")
    prepare()
    from accounts.models import DEFAULT_POLICY
    from approvals.actions.policies import activate_policy
    from policy import decode_policy, load_policy
    from policy_admin.teams import find_unknown_teams

    with explaining(f"{source.title} was not loaded."):
        text = decode_policy(source.data)
        for problem in find_unknown_teams(load_policy(text), text):
            click.echo(f"Warning: {problem}", err=True)
        version = activate_policy(text, name=DEFAULT_POLICY if name is None else name, note=note, actor=None)
    click.echo(f"{str(version).capitalize()} is active.")
    if name and not version.list_agents():
        click.echo(
            f"No agent uses it yet. `sayso agent change AGENT --policy {name}` gives it to one.", err=True
        )


@policy.command("list")
def list_policies() -> None:
    """Print each policy's name, active version and agents, with tabs between."""
    prepare()
    from accounts.policy_names import list_policy_names

    for version in map(find_stored, list_policy_names()):
        click.echo(f"{version.name}\t{version.number}\t{','.join(version.list_agents()) or '-'}")


@policy.command()
@click.argument("number", metavar="[VERSION]", type=click.IntRange(0), required=False)
@name_option
def show(number: int | None, name: str | None) -> None:
    """Print a policy's active version, or an earlier VERSION. The default one's version 0 is built in."""
    version = find_stored(name, number)
    click.echo(f"{str(version).capitalize()}{'' if version.number else ' (built in)'}", err=True)
    # As bytes, so that a redirected copy loads as the same version in any locale.
    click.echo(version.text.encode(), nl=False)


@policy.command()
@click.argument("calls", metavar="CALLS.jsonl", type=click.File("rb"))
@click.option(
    "--policy",
    "source",
    metavar="FILE|NAME",
    callback=read_source,
    help="Use this file or ready policy, and no data folder or database.",
)
@single_option("--name", metavar="NAME", help="Use this stored policy. Default: that of each call's agent.")
@click.option("--explain", is_flag=True, help='Add "steps": each step, and the rule that took it.')
def check(calls: BufferedReader, source: PolicySource | None, name: str | None, explain: bool) -> None:
    """Print how each call would be handled, as a line of JSON. Nothing is stored.

    Each line holds "tool" and "arguments", and may hold "agent", "environment", "facts" and "reason". Other keys
    are ignored. Give - to read standard input.
    """
    from sayso.cli.calls import read_calls

    chosen = choose_source(source, name)
    judge = _judge_by_file(source) if source else _judge_by_stored(chosen)
    for call in read_calls(calls):
        verdict = judge(**call)
        answer: dict[str, object] = {
            "risk": verdict.risk,
            "findings": _describe_findings(verdict.findings),
            "handling": verdict.written_handling,
            "rule": verdict.rule,
        }
        if explain:
            answer["steps"] = [
                {**outcome._asdict(), "targets": step.targets, "findings": _describe_findings(step.findings)}
                for step, outcome in zip(verdict.steps, verdict.explain(), strict=True)
            ]
        click.echo(json.dumps(answer))


@policy.command()
@click.argument("source", metavar="FILE|NAME", callback=read_source)
@name_option
@click.option("--last", type=click.IntRange(1, 10**9), help="Replay only this many of the newest requests.")
@click.option(
    "--list",
    "listed",
    type=click.IntRange(0),
    default=100,
    show_default=True,
    help="Calls listed of each kind.",
)
def backtest(source: PolicySource, name: str | None, last: int | None, listed: int) -> None:
    """Replay a policy's past requests, and list what a file or a ready policy would handle differently.

    Nothing is changed.
    """
    draft, active = source.load(), find_stored(name)
    from policy_admin.backtest import run_backtest

    report = run_backtest(draft, name=active.name, last=last, listed=listed)
    _print_changes("Loosened", report.loosened)
    _print_changes("Tightened", report.tightened)
    erased = f" Skipped, because erased: {report.erased:,}." if report.erased else ""
    click.echo(
        f"Replayed {report.replayed:,} call{'s' * (report.replayed != 1)}: "
        f"{report.loosened.count:,} loosened, {report.tightened.count:,} tightened.{erased}"
    )


def _judge_by_file(source: PolicySource) -> Callable[..., "Verdict"]:
    from risk import Call

    draft = source.load()
    return lambda environment="", **call: draft.judge(Call(environment=environment or "default", **call))


def _judge_by_stored(source: PolicySource | None) -> Callable[..., "Verdict"]:
    prepare()
    from approvals.judging import try_call

    return partial(try_call, source.load() if source else None)


def _describe_findings(findings: Iterable["Finding"]) -> list[dict[str, str]]:
    return [{"code": each.code, "risk": each.risk, "message": each.message} for each in findings]


def _print_changes(heading: str, changes: "Changes") -> None:
    from core.visible_text import one_line

    if not changes.count:
        return
    click.secho(f"{heading} ({changes.count:,})\n", bold=True)
    for change in changes.listed:
        rule = f", by rule {one_line(change.rule, 200)}" if change.rule else ""
        click.echo(
            f"  {change.agent}  {one_line(change.tool, 200)}  {change.summary}\n"
            f"    {change.before} -> {change.after}{rule}\n"
            f"    {change.at:%Y-%m-%d %H:%M} UTC  {change.fate}  {change.request}\n"
        )
    if changes.unlisted:
        click.echo(f"  {changes.unlisted:,} more. Raise --list to see them.\n")
