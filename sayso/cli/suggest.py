from typing import TYPE_CHECKING

import click

from sayso.cli.policy_source import find_stored, name_option

if TYPE_CHECKING:
    from policy_admin.suggestions import Row


@click.command()
@name_option
@click.option(
    "--last",
    type=click.IntRange(1, 10**9),
    default=10_000,
    show_default=True,
    help="Rank this many of the newest calls that were held.",
)
@click.option(
    "--observed", is_flag=True, help="Also add rules for calls seen in observe mode, which nobody approved."
)
def suggest(name: str | None, last: int, observed: bool) -> None:
    """Print the active policy, with rules added for what people always approve. Nothing is changed.

    The ranking of what interrupts people goes to standard error. Read the result, then give it to
    `sayso policy load`.
    """
    active = find_stored(name)
    from approvals.models import ApprovalRequest
    from policy_admin.suggestions import add_proposed, survey_history

    survey = survey_history(active, ApprovalRequest.objects.calls(), last=last)
    chosen = [proposal for proposal in survey.proposals if observed or not proposal.observed]
    rules = [rule for proposal in chosen for rule in proposal.rules]
    text = add_proposed(active.text, rules)
    for row in survey.rows:
        click.echo(_describe(row, observed=observed), err=True)
    if survey.unlisted:
        click.echo(f"And {survey.unlisted:,} rarer kinds of step.\n", err=True)
    older = " Raise --last to read older ones." if survey.is_partial else ""
    click.echo(f"Past calls that {active} holds: {survey.waiting:,}.{older}", err=True)
    freed = survey.freed + (survey.freed_unapproved if observed else 0)
    added = f"Rules added: {len(rules)}. With them, {freed:,} of those calls would have gone ahead."
    click.echo(added if rules else "No rule was added.", err=True)
    if len(chosen) < len(survey.proposals):
        more = f"{survey.freed_unapproved:,} more would go ahead"
        click.echo(f"With --observed, {more}, by rules for calls that nobody approved.", err=True)
    # As bytes, so that a redirected copy loads in any locale.
    click.echo(text.encode(), nl=False)


def _describe(row: "Row", *, observed: bool) -> str:
    from core.visible_text import one_line

    kind = row.tally.kind
    title = kind.title if kind.title == kind.tool else f"{kind.tool}: {kind.title}"
    rule = f", rule {kind.rule}" if kind.rule else ""
    lines = [
        f"{row.tally.interruptions:>6,}  {one_line(f'{title} ({kind.risk}{rule})', 200)}",
        ", ".join(f"{count:,} {answer}" for answer, count in row.tally.answers.most_common()),
    ]
    for proposal in row.proposals:
        helps = f", and {proposal.helps:,} more with other rules" if proposal.helps else ""
        names = ", ".join(rule["name"] for rule in proposal.rules)
        verb = "Left out, as nobody approved it:" if proposal.observed and not observed else "Added"
        lines.append(f"{verb} {names}. Would have gone ahead: {proposal.frees:,}{helps}.")
    if not row.proposals:
        lines.append(f"No rule. {row.obstacle.label}")
    return "\n        ".join(lines) + "\n"
