"""Builtins that change the shell's own state."""

import re
from dataclasses import replace

from risk.enums import Operation
from risk.shell import variables
from risk.shell.invocation import Invocation
from risk.shell.roles import apply_roles
from risk.shell.values import ANYTHING, UNKNOWN_FOLDER, Stream, Value, stand_in

_OPTION_OFF = re.compile(r"\+[euxvo]+|pipefail")


def change_folder(invocation: Invocation) -> None:
    operands = invocation.arguments.operands
    folder = operands[-1] if operands else Value("~" if invocation.name == "cd" else "-")
    if folder.text == "-" or len(operands) > 1 or invocation.name == "popd":
        folder = Value(UNKNOWN_FOLDER)
    if folder.opaque:
        invocation.doubt("dynamic-argument", "Enters a folder that is only worked out when the command runs.")
    invocation.context.scope = invocation.scope.entering(folder)


def declare(invocation: Invocation) -> None:
    context, arguments = invocation.context, invocation.arguments
    exports = invocation.name == "export" or arguments.has("-x")
    if (not arguments.operands and not arguments.has("-a", "-A", "-f", "-F")) or arguments.has("-p"):
        print_variables(invocation)
    for operand in arguments.operands:
        name = operand.text.partition("=")[0].removesuffix("+")
        value = context.scope.variables.get(name, Value(""))
        if setting := variables.SETTING.match(operand.text):
            given = operand.with_text(operand.text[setting.end() :])
            value = replace(stand_in(name, [value, given]), opaque=True) if setting[2] else given
            context.assign(name, value)
        if exports or not name.isidentifier():
            variables.check_export(context, name, value)
    arguments.operands = []  # judged above, and never printed


def read_variables(invocation: Invocation) -> None:
    lines = (invocation.stdin or Stream()).lines()
    for name in [*invocation.arguments.operands, *invocation.arguments.values("-a")]:
        variables.check_subscripts(invocation.context, name)
        # A line of text is split and trimmed in ways that are not followed here.
        is_whole = len(invocation.arguments.operands) == 1 and not invocation.arguments.has("-d", "-n", "-N")
        value = lines[0] if lines and lines[0].unknown else ANYTHING
        if is_whole and lines and not lines[0].unknown:
            value = stand_in(name.text, lines)
        invocation.context.assign(name.text, value)


def check_names(invocation: Invocation) -> None:
    """For builtins that take the names of variables, such as `test -v`, `unset` and `let`."""
    arguments = invocation.arguments
    for operand in arguments.operands:
        variables.check_subscripts(invocation.context, operand)
        if invocation.name == "unset" and operand.text.isidentifier():
            invocation.context.assign(operand.text, Value(""))
    arguments.operands = []


def run_in_same_shell(invocation: Invocation) -> None:
    invocation.shares_shell = True
    apply_roles(invocation)


def set_options(invocation: Invocation) -> None:
    if not invocation.rest:
        print_variables(invocation)
    elif any(word.text in ("-", "--") for word in invocation.rest) or any(
        not _OPTION_OFF.fullmatch(operand.text) for operand in invocation.arguments.operands
    ):
        invocation.doubt("environment-change", "Sets the shell's arguments, which later commands may use.")


def print_variables(invocation: Invocation) -> None:
    names = [f"${operand.text}" for operand in invocation.arguments.operands]
    if not names or Value("", tuple(names)).secrets:
        message = "Prints environment variables, which often hold credentials."
        invocation.warn("credential-read", message, operation=Operation.READ)
    invocation.output = Stream(names=(Value(names[0], (names[0],)),) if names else ())
