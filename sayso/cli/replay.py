from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from sayso.cli.options import single_option
from sayso.cli.policy_source import PolicySource, choose_source, find_ready, read_source

if TYPE_CHECKING:
    from collections import Counter

DEFAULT_POLICY = "coding"
MAX_WARNINGS = 10


@click.command()
@click.argument(
    "paths",
    metavar="PATH...",
    nargs=-1,
    required=True,
    type=click.Path(exists=True, allow_dash=True, path_type=Path),
)
@click.option(
    "--policy",
    "source",
    metavar="FILE|NAME",
    callback=read_source,
    help=f"A file or a ready policy. Default: {DEFAULT_POLICY}.",
)
@single_option("--name", metavar="NAME", help="A stored policy instead, which needs the data folder.")
@click.option("--agent", default="", help="For calls that name no agent, if rules match on it.")
@click.option("--environment", default="default", help="For calls that name no environment.")
@click.option(
    "--list", "listed", type=click.IntRange(0), default=3, show_default=True, help="Examples for each cause."
)
@click.option(
    "--held", is_flag=True, help="Print the calls that would not go ahead instead, for `policy check`."
)
def replay(
    paths: tuple[Path, ...],
    source: PolicySource | None,
    name: str | None,
    agent: str,
    environment: str,
    listed: int,
    held: bool,
) -> None:
    """Report how many of your agents' past calls would have waited, and why. Needs no server or data folder.

    PATH is a transcript of Claude Code or Codex, a file of calls as for `check`, or a folder of them, such as
    ~/.claude/projects or ~/.codex/sessions. Nothing is run, stored or sent.
    """
    import simplejson

    from core.visible_text import one_line
    from sayso.replay.reading import CALLS, Reader
    from sayso.replay.report import HELD, Report

    source = choose_source(source, name)
    chosen = source or find_ready()[DEFAULT_POLICY]
    policy, title = chosen.load(), chosen.title + ("" if source else ", since none was named with --policy")
    reader, report = Reader(), Report()
    for call in reader.read(paths):
        call = replace(call, agent=call.agent or agent, environment=call.environment or environment)
        verdict = policy.judge(call)
        report.add(call, verdict)
        if held and verdict.handling in HELD:
            keys = ("tool", "arguments", "facts", "agent", "environment", "reason")
            click.echo(simplejson.dumps({key: getattr(call, key) for key in keys if getattr(call, key)}))

    for warning in reader.warnings[:MAX_WARNINGS]:
        click.echo(f"Warning: {one_line(warning, 500)}", err=True)
    if more := len(reader.warnings[MAX_WARNINGS:]):
        click.echo(f"Warning: and {more:,} more like these.", err=True)
    if not (calls := report.handlings.total()):
        raise click.ClickException(
            "Found no tool calls. Give .jsonl transcripts of Claude Code (~/.claude/projects) or Codex "
            "(~/.codex/sessions), or a file with a call on each line."
        )
    summary = [
        f"Policy: {one_line(title, 500)}.",
        f"Replayed {_count(calls, 'call')} from {_describe_files(reader.files)}:",
        *report.describe_totals(),
    ]
    if reader.files.keys() - {CALLS}:
        summary.append(
            "Unlike the hook, a replay reads no scripts and saves no copies to let a deletion go ahead."
        )
    # The summary comes last, where a terminal leaves it in view.
    click.echo("\n".join(summary if held else [*report.describe_causes(listed), *summary]), err=held)


def _describe_files(files: "Counter[str]") -> str:
    from risk.findings import enumerate_names
    from sayso.replay.reading import CALLS

    return enumerate_names(
        [
            f"{_count(count, 'file')} of calls" if kind == CALLS else _count(count, f"{kind} transcript")
            for kind, count in files.items()
        ]
    )


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
