"""Judging one simple command by what is known of its program."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import replace

from risk import effort, windows
from risk.enums import Operation, Purpose, Risk
from risk.paths import excerpt
from risk.programs import find_program
from risk.programs.effects import EFFECTS
from risk.programs.entries import Condition, Entry, Role, Trait
from risk.programs.vocabulary import vocabulary
from risk.shell import variables
from risk.shell.aims import check_aims
from risk.shell.arguments import Arguments, parse, unbundle
from risk.shell.context import Context
from risk.shell.hints import PLAIN_WORD, check_production, heed_hints, heed_own_words
from risk.shell.invocation import Invocation
from risk.shell.likeness import locate_command
from risk.shell.options import check_allow_list, heed_options
from risk.shell.project import is_in_environment, is_in_system_folder
from risk.shell.prompts import check_prompting_subcommand
from risk.shell.purposes import choose_effect, is_check_script
from risk.shell.readers import READERS
from risk.shell.roles import apply_roles, check_mentions, is_project_script
from risk.shell.runners import check_launching_options, check_program_variables, check_runner
from risk.shell.scripts import follow_command
from risk.shell.subcommands import find_subcommand, hold_unknown_subcommand
from risk.shell.values import A_NAME, Stream, Value, inside
from risk.shell.wrapping import guess_wrapped

# As in `basename /-delete`, whose output is no mere name.
_HIDDEN_OPTION = re.compile(r"[^\w-]--?[A-Za-z]")
# As in `lxc exec` and `aws ssm send-command`.
_RUNS_ELSEWHERE = re.compile(r"\b(exec|ssh|command)\b")
# What a client puts in place of a secret in a script.
_BLANKED = "WITHHELD"
_ASKING = ("--help", "--version")
_SUBCOMMAND = re.compile(r"[a-z][a-z-]{0,39}")
_PASSED_ON = frozenset({Role.COMMAND, Role.LINE, Role.SCRIPT, Role.TASK})


def run_command(
    context: Context, words: Sequence[Value], settings: Sequence[tuple[str, Value]] = ()
) -> Stream:
    effort.spend(effort.COMMAND)
    for name, value in settings:
        if (name, words[0].text) != ("IFS", "read"):
            variables.check_export(context, name, value)
    invocation = Invocation(context, words, name=words[0].text)
    start, stdin = len(context.steps), context.stdin
    try:
        entry = _judge_program(invocation, words)
        given = [*words[1:], *(value for _, value in settings)]
        if entry and Trait.LIVE in entry.traits:
            check_production(invocation, given)
        if entry and Trait.WARY in entry.traits:
            heed_own_words(invocation, given, context.steps[start:])
        check_runner(invocation, settings, context.steps[start:])
        check_aims(invocation)
        check_program_variables(invocation, settings)
    finally:
        context.steps[start:] = locate_command(invocation, settings, stdin, context.steps[start:])
    follow_command(invocation, settings, start)
    return invocation.output


def _judge_program(invocation: Invocation, words: Sequence[Value]) -> Entry | None:
    program, rest = words[0], words[1:]
    folder, name = posixpath.split(program.text)
    entry = find_program(name) if len(name) < 80 else None
    is_installed = is_in_system_folder(program)
    if _BLANKED in program.text:
        invocation.doubt("unread-script", "Runs a program whose name the client kept back as a secret.")
    elif program.unknown:
        risk = Risk.HIGH if program.downloaded else Risk.MEDIUM
        message = f"Runs {excerpt(program.text)}, and which program that is cannot be told from the text."
        invocation.doubt("dynamic-command", message, risk)
    elif is_check_script(program, rest):
        invocation.cause(EFFECTS["check"])
        return None
    elif entry is None:
        invocation.warn(
            "unknown-program", f"Runs {excerpt(program.text)}, a program that Sayso does not know."
        )
    elif folder and not is_installed and not is_project_script(entry, program):
        invocation.warn(
            "runs-code", f"Runs the file {excerpt(program.text)}, which need not be the usual {name}."
        )
        is_binstub = folder in ("bin", "./bin")
        if (is_binstub or is_in_environment(program, invocation.scope)) and vocabulary().is_tool(name):
            invocation.explain("runs-code", Purpose.ENVIRONMENT)
    elif is_installed:
        invocation.name = name
    if windows.SHELL.fullmatch(name[-80:]):
        line, scope = " ".join(["-c", *(word.text for word in rest)]), invocation.scope
        invocation.include(windows.find_dangers(line, cwd=scope.folders[0], host=scope.host))
    if entry is None:
        _guess(invocation, name, rest)
        return None
    return _judge(invocation, entry, unbundle(entry, rest) if Trait.BUNDLED in entry.traits else rest)


def _guess(invocation: Invocation, name: str, words: Sequence[Value]) -> None:
    """An unknown program is held anyway. Its words may show that it is worse than that."""
    invocation.rest = words
    if words and PLAIN_WORD.fullmatch(words[0].text):
        invocation.name += f" {words[0].text}"
    is_installed = name == invocation.words[0].text
    heed_hints(invocation, [Value(posixpath.splitext(name)[0]), *words], is_sure=is_installed, has_verb=True)
    check_mentions(invocation, words)
    guess_wrapped(invocation, words)
    if len(words) == 1:
        check_prompting_subcommand(invocation)


def _judge(invocation: Invocation, entry: Entry, words: Sequence[Value]) -> Entry:
    if len(words) == 1 and words[0].text in _ASKING and " " not in invocation.name:
        return entry
    if entry.has_subcommands and (found := find_subcommand(invocation, entry, words)):
        return _judge(invocation, *found)
    if _asks_for_help(entry, words):
        return entry
    arguments = parse(entry, words)
    entry = next((one for condition, one in entry.instead if _selects(arguments, condition, one)), entry)
    invocation.entry, invocation.rest, invocation.arguments = entry, words, arguments
    effect = choose_effect(invocation, entry, arguments)
    if Trait.GUESS in entry.traits and not (effect and effect.purpose):
        heed_hints(invocation, [*map(Value, invocation.name.split()[1:]), *arguments.operands], is_sure=False)
    if effect is None or (entry.commands and arguments.operands and not entry.operands):
        hold_unknown_subcommand(invocation, arguments)
    else:
        invocation.cause(effect, arguments.operands)
    heed_options(invocation, entry, arguments)
    _set_output(invocation, entry, arguments)
    if not entry.reader:
        apply_roles(invocation)
    elif launch := READERS[entry.reader](invocation):
        _judge_as(invocation, *launch)
    check_launching_options(invocation)
    check_prompting_subcommand(invocation)
    if entry.does == EFFECTS["change"] and _RUNS_ELSEWHERE.search(invocation.name):
        guess_wrapped(invocation, words)
    if entry.does == EFFECTS["files"] and invocation.risk is Risk.LOW:
        invocation.touch(Operation.WRITE, Value("."))
    if invocation.only_touches_paths:
        check_allow_list(invocation, entry, invocation.arguments)
    else:
        check_mentions(invocation, arguments.operands)
    return entry


def _judge_as(invocation: Invocation, option: str, program: Value, rest: Sequence[Value]) -> None:
    launcher, invocation.name = invocation.name, excerpt(program.text)
    entry = find_program(posixpath.basename(invocation.name))
    if option and entry and Trait.PYTHON_MODULE not in entry.traits:
        # `python -m ls` runs whatever ls.py is at hand.
        invocation.warn("runs-code", f"Runs the Python module {invocation.name}.")
    with invocation.context.deeper():
        _judge_program(invocation, [program, *rest])
    invocation.name = " ".join(filter(None, (launcher, option, invocation.name)))
    invocation.arguments = Arguments()


def _selects(arguments: Arguments, condition: Condition, variant: Entry) -> bool:
    if variant.does == EFFECTS["read"]:
        return arguments.surely_meet(condition, variant)
    return arguments.meet(condition)


def _asks_for_help(entry: Entry, words: Sequence[Value]) -> bool:
    """Not every subcommand answers: `service nginx stop --help` stops nginx, and a wrapper passes it on."""
    if Trait.HELPFUL not in entry.traits or Trait.NAMED_TASK in entry.traits:
        return False
    if [word.text for word in words[-1:]] != ["--help"]:
        return False
    passes_on = not _PASSED_ON.isdisjoint(entry.operands)
    return len(words) == 1 or (not passes_on and all(_SUBCOMMAND.fullmatch(w.text) for w in words[:-1]))


def _set_output(invocation: Invocation, entry: Entry, arguments: Arguments) -> None:
    roles = entry.roles(len(arguments.operands), has_pattern=arguments.has(*entry.pattern))
    paths = [
        value for role, value in zip(roles, arguments.operands, strict=True) if role in (Role.LIST, Role.READ)
    ]
    if Trait.PRINTS_NAMES in entry.traits and not any(_HIDDEN_OPTION.search(w.text) for w in invocation.rest):
        invocation.output = Stream(
            names=tuple(path if "*" in path.text else inside(path) for path in paths) or (A_NAME,)
        )
    elif Trait.FILTER in entry.traits and invocation.stdin and not paths:
        invocation.output = replace(invocation.stdin, text=None)
