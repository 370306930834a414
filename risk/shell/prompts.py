"""Shells and REPLs that stay open. An agent can type into one later, and no hook sees that."""

from risk.programs.effects import EFFECTS
from risk.programs.vocabulary import vocabulary
from risk.shell.invocation import Invocation

# With one of these, a program does something else and exits.
_EXITING = ("-V", "-VV", "-h", "-?", "--help", "-help", "--version", "-version", "--test", "--run")
_GIVING_A_COMMAND = ("--", "-c", "-C", "-e", "--command", "--execute")


def open_prompt(invocation: Invocation) -> None:
    invocation.was_given_code = True
    invocation.is_understood = False
    exits = any(name in _EXITING for _, name in invocation.arguments.unlisted)
    invocation.cause(EFFECTS["run" if exits else "prompt"])


def check_prompting_subcommand(invocation: Invocation) -> None:
    """As in `rails console` and `vagrant ssh`, unless the words hold a command to run there."""
    _, *subcommand = invocation.name.split(" ")
    if invocation.was_given_code or not invocation.reads_terminal:
        return
    if vocabulary().prompting_subcommands.isdisjoint(subcommand[-1:]):
        return
    words = invocation.words[1:]
    has_command = any(" " in word.text or word.text.partition("=")[0] in _GIVING_A_COMMAND for word in words)
    if not has_command and len(invocation.arguments.operands) < 2:
        open_prompt(invocation)
