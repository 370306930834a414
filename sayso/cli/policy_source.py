"""A policy on the command line: a file, - for standard input, or the name of a ready one."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import click

from sayso.cli.options import single_option
from sayso.cli.state import prepare

if TYPE_CHECKING:
    from approvals.models import PolicyVersion
    from policy import Policy

name_option = single_option("--name", metavar="NAME", help="Which policy. Default: default.")


@dataclass(frozen=True)
class PolicySource:
    title: str
    data: bytes
    is_checked: bool = False

    def load(self) -> "Policy":
        from policy import load_policy

        with explaining(f"{self.title} is not a valid policy."):
            return load_policy(self.data, check=not self.is_checked)


def find_ready() -> dict[str, PolicySource]:
    from policy import BUILTIN_TEXT, ready_policies

    texts = {"builtin": BUILTIN_TEXT} | {each.name: each.text for each in ready_policies()}
    return {
        name: PolicySource(f"the ready policy {name}", text.encode(), is_checked=True)
        for name, text in texts.items()
    }


def read_source(context: click.Context, parameter: click.Parameter, name: str | None) -> PolicySource | None:
    """A parameter's callback. A file comes before a ready policy of the same name."""
    if name is None:
        return None
    ready = find_ready()
    if name in ready and not Path(name).is_file():
        return ready[name]
    try:
        with click.open_file(name, "rb") as file:
            return PolicySource("<stdin>" if name == "-" else name, file.read())
    except OSError as error:
        message = f"{name}: {error.strerror}. Give a file, or one of: {', '.join(ready)}."
        raise click.BadParameter(message) from error


def find_stored(name: str | None, number: int | None = None) -> "PolicyVersion":
    """The version that `--name` means."""
    prepare()
    from approvals.versions import find_version

    return find_version(number) if name is None else find_version(number, name=name)


def choose_source(source: PolicySource | None, name: str | None) -> PolicySource | None:
    """For a command that takes either `--policy` or `--name`."""
    if name is None:
        return source
    if source:
        raise click.UsageError("Give --policy for a file or --name for a stored policy, not both.")
    version = find_stored(name)
    return PolicySource(str(version), version.text.encode(), is_checked=True)


@contextmanager
def explaining(headline: str) -> Iterator[None]:
    from policy import PolicyError

    try:
        yield
    except PolicyError as error:
        raise click.ClickException(f"{headline}\n{error}") from error
