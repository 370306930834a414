import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC
from pathlib import Path
from typing import Any
from uuid import UUID

import click

from sayso.cli.files import name_output, read_text, writing, zip_argument
from sayso.cli.options import single_option
from sayso.cli.state import prepare

EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


def _checkpoint_option(help: str) -> Callable[[Any], Any]:
    def read(context: click.Context, option: click.Parameter, path: Path | None) -> str | None:
        from audit.signed_notes import tidy_note

        return tidy_note(read_text(path)) if path else None

    return click.option("--checkpoint", "note", type=EXISTING_FILE, callback=read, help=help)


@click.group()
def audit() -> None:
    """The audit log: checkpoints, evidence and erasure."""


@audit.command()
def key() -> None:
    """Print the public key that verifies checkpoints and exports."""
    prepare(check=False)
    from audit.checkpoints import verifier_key

    click.echo(verifier_key())


@audit.command()
def checkpoint() -> None:
    """Sign and print a checkpoint. Keep it elsewhere, to check later exports against."""
    prepare()
    from audit.checkpoints import sign_checkpoint

    click.echo(sign_checkpoint().encode(), nl=False)


@audit.command()
@zip_argument
@click.option("--since", metavar="DATE", help="Such as 2026-03-04, “4 March 2026” or “7 days ago”. In UTC.")
@click.option("--until", metavar="DATE", help="A day, a month or a year counts to its end.")
@single_option("--person", metavar="USER", help="Only what this person did, with the requests concerned.")
@single_option("--approved-by", metavar="USER", help="Only requests that this person approved.")
@single_option("--how", metavar="HOW", help="How they were approved, such as person or policy.")
@single_option("--q", metavar="TEXT", help="Only requests whose call holds these words.")
@single_option("--status", metavar="STATUS")
@single_option("--agent", metavar="NAME")
@single_option("--request", metavar="ID")
@single_option("--run", metavar="NAME")
@single_option("--tool", metavar="NAME")
@single_option("--risk", metavar="RISK")
@single_option("--environment", metavar="NAME")
@single_option("--team", metavar="NAME")
@single_option("--type", metavar="TYPE", help="Only entries of this type, such as request.decided.")
@click.option("--without-content", is_flag=True, help="Leave out arguments, names and comments.")
@click.option("--with-sensitive", is_flag=True, help="Add the values that policies call sensitive.")
@_checkpoint_option("Add the proof that the log extends this checkpoint.")
def export(
    file: Path, without_content: bool, with_sensitive: bool, note: str | None, **typed: str | None
) -> None:
    """Write evidence to FILE, or with - to standard output: a zip that anyone with the public key can verify."""
    prepare()
    from compliance.exports.builder import ExportBuilder
    from compliance.search import BadTerm, build_filter, describe_filter, ensure_logged

    try:
        ensure_logged(filter := build_filter(typed, zone=UTC))
    except BadTerm as error:
        raise click.BadParameter(error.problem, param_hint=f"--{error.field.replace('_', '-')}") from error
    with writing(file) as output, _progress("Exporting") as progress:
        evidence = ExportBuilder(
            filter,
            content=not without_content,
            with_sensitive=with_sensitive,
            actor=None,
            earlier=note,
            progress=progress,
        )
        output.writelines(evidence)
    entries, requests = evidence.draft.end - evidence.draft.start, evidence.report.total
    counts = f"{_count(entries, 'entry')} and {_count(requests, 'request')}"
    click.echo(f"Wrote {name_output(file)}: {counts}, {describe_filter(filter)}.", err=True)
    if problem := evidence.draft.problem:
        raise click.ClickException(f"It will not verify, because the log was altered. {problem}")


@audit.command()
@click.argument("file", type=EXISTING_FILE, required=False)
@click.option("--key", metavar="KEY", help="What `sayso audit key` printed, or a file that holds it.")
@_checkpoint_option("An earlier checkpoint, which the log must extend.")
def verify(file: Path | None, key: str | None, note: str | None) -> None:
    """Check an export offline or, without FILE, the live log. Exits with 0 if it is sound and 1 if not."""
    from core.errors import LogError
    from core.visible_text import reveal

    if (file is None) != (key is None):
        raise click.UsageError(
            "An export is verified with FILE and --key together. Get the key from whoever runs Sayso "
            "(`sayso audit key`), by another route than the export."
        )
    try:
        lines = _verify_export(file, key, note) if file and key is not None else _verify_live(note)
    except LogError as error:
        raise click.ClickException(reveal(str(error))) from error
    click.echo(reveal("\n".join(lines)))


def _verify_export(file: Path, key: str, note: str | None) -> list[str]:
    from audit.signed_notes import VerifierKey
    from compliance.verification.offline import verify_export

    is_file = os.path.isfile(key)  # noqa: PTH113
    try:
        verifier = VerifierKey.parse(read_text(Path(key)) if is_file else key)
    except (ValueError, OSError) as error:
        problem = str(error) if is_file else f"There is no file of that name. {error}"
        raise click.BadParameter(problem, param_hint="--key") from error
    with _progress("Verifying") as progress:
        found = verify_export(file, verifier, earlier=note, progress=progress)
    return [
        f"The export is sound: {_count(found.entries, 'entry')} and {_count(found.requests, 'request')}.",
        *(f"  {name + ':':10}{fact}" for name, fact in found.facts.items()),
        f"  {'Replay:':10}{_count(found.ran, 'call')} ran, each once and as its recorded requirements allowed",
        "Not checked:",
        *(f"  - {doubt}" for doubt in found.unchecked),
    ]


def _verify_live(note: str | None) -> list[str]:
    prepare(check=False)
    from audit.checkpoints import check_against
    from audit.clock import latest_step
    from compliance.verification.live import verify_live
    from core.errors import LogError

    with _progress("Verifying") as progress:
        result = verify_live(progress=progress)
    if not result.sound:
        raise LogError(result.problem)
    lines = [
        f"The log is sound: {_count(result.size, 'entry')}. Requests, people and policies agree with it."
    ]
    if step := latest_step():
        lines.append(f"The clock last went back {step.describe()}, so some entries are misdated.")
    if note is not None:
        lines.append(f"It extends the checkpoint of {_count(check_against(note).size, 'entry')}.")
    return lines


@audit.command()
@click.argument("request", type=click.UUID, required=False)
@click.option("--before", metavar="DATE", help="Erase every settled request made before this date instead.")
@single_option("--q", metavar="TEXT", help="Erase every settled request that holds these words instead.")
@click.option("--reason", required=True, help="It stays in the log, so do not quote the content.")
@click.option("--yes", is_flag=True, help="Do not ask before erasing by date or by text.")
def erase(request: UUID | None, before: str | None, q: str | None, reason: str, yes: bool) -> None:
    """Erase the content of a settled request, for good. Who decided what, and when, stays."""
    if [request, before, q].count(None) != 2:
        raise click.UsageError("Give either a request's id, --before or --q.")
    prepare()
    from django.utils import timezone

    from compliance.actions import erasure
    from compliance.actions.erasure_by_search import erase_previewed, preview_erasure
    from core.dates import read_date

    if request:
        count = erasure.erase_request(request, actor=None, reason=reason)
    elif q is not None:
        preview = preview_erasure({"q": q}, zone=UTC)
        click.echo("".join(f"{id}\n" for id in preview.ids), nl=False)
        if preview.still_open:
            click.echo(f"Leaving {_count(preview.still_open, 'open request')}.", err=True)
        if preview.ids and not yes:
            click.confirm(f"Erase {_count(len(preview.ids), 'request')}, as listed?", abort=True, err=True)
        count = erase_previewed({"q": q}, preview.token, zone=UTC, actor=None, reason=reason)
    else:
        moment = read_date(before or "", zone=UTC, now=timezone.now()).start
        if (due := erasure.erasable_before(moment).count()) and not yes:
            question = f"Erase {_count(due, 'request')} made before {moment:%Y-%m-%d %H:%M} UTC?"
            click.confirm(question, abort=True, err=True)
        count = erasure.erase_before(moment, reason=reason) if due else 0
    click.echo(f"Erased the content of {_count(count, 'request')}.", err=True)


@audit.command()
@click.option("--reason", default="", help="What happened, for the log.")
@_checkpoint_option("The last checkpoint from before the loss. Default: the one kept outside the database.")
@click.confirmation_option(prompt="Start a new origin, and cancel every open request and standing approval?")
def restore(reason: str, note: str | None) -> None:
    """Accept a database that was put back from a backup. Run it before serving again."""
    prepare(check=False)
    from audit.checkpoints import verifier_key
    from compliance.actions.restore import REPEAT_LOST_CHANGES, accept_restore
    from compliance.verification.live import verify_live

    head = accept_restore(reason=reason, last_note=note)
    click.echo(f"The log goes on as {head.origin}. Give your auditors its key:", err=True)
    click.echo(verifier_key(head))
    click.echo(REPEAT_LOST_CHANGES, err=True)
    if problem := verify_live().problem:
        raise click.ClickException(f"The restored database does not verify. {problem}")


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun if number == 1 else noun.replace('entry', 'entrie') + 's'}"


@contextmanager
def _progress(label: str) -> Iterator[Callable[[int, int], None] | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
