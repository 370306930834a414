"""Shells and interpreters."""

import posixpath
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from risk.enums import Purpose
from risk.programs import find_program
from risk.programs.entries import Role, Trait
from risk.programs.vocabulary import drop_version, vocabulary
from risk.shell.invocation import Invocation
from risk.shell.languages import READ_DIFFERENTLY
from risk.shell.readers.builtins import print_variables
from risk.shell.roles import apply_roles, read_stdin
from risk.shell.values import Value, stand_in
from risk.shell.variables import SETTING
from risk.shell.wrapping import note_wrapped, run_script, run_wrapped


class Launch(NamedTuple):
    """A program that an interpreter starts, which the caller then judges in its place."""

    option: str
    program: Value
    rest: Sequence[Value]


def shell(invocation: Invocation) -> None:
    arguments = invocation.arguments
    if (
        arguments.has("-n")
        and not arguments.has("-i")
        and not any(word.text[:1] == "+" for word in arguments.operands)
    ):
        for file in arguments.operands[:1]:
            invocation.mention(file)
    elif arguments.has("-c") and arguments.operands:
        script, *parameters = arguments.operands
        if invocation.name in ("sh", "dash", "ash") and READ_DIFFERENTLY.search(script.text):
            invocation.doubt("unparseable", "The script uses Bash syntax that sh would read in another way.")
        given = {str(number): value for number, value in enumerate(parameters[:10])}
        if rest := parameters[1:]:
            given["@"] = given["*"] = rest[0] if len(rest) == 1 else stand_in("@", rest)
        run_script(invocation, script, given)
        invocation.arguments = replace(arguments, operands=[])
    elif arguments.has("-s") or [word.text for word in arguments.operands] in ([], ["-"]):
        read_stdin(invocation, Role.SHELL)
    else:
        apply_roles(invocation)


def python(invocation: Invocation) -> Launch | None:
    """`python -m pip …` is judged as `pip …`."""
    rest = invocation.rest
    texts = [word.text for word in rest[:4]]
    index = texts.index("-m") if "-m" in texts else -1
    if 0 <= index < len(rest) - 1 and set(texts[:index]) <= {"-u", "-B", "-I", "-s"}:
        return Launch("-m", rest[index + 1], rest[index + 2 :])
    return interpreter(invocation)


def interpreter(invocation: Invocation) -> Launch | None:
    """`php artisan …` is judged as `artisan …`."""
    rest = invocation.rest
    name = posixpath.basename(rest[0].text)[:80] if rest else ""
    if (entry := find_program(name)) and Trait.PROJECT_SCRIPT in entry.traits:
        return Launch("", rest[0], rest[1:])
    apply_roles(invocation)
    return None


def env(invocation: Invocation) -> None:
    if all(SETTING.match(word.text) for word in invocation.arguments.operands):
        invocation.arguments = replace(invocation.arguments, operands=[])
        print_variables(invocation)
    apply_roles(invocation)


def npm_package(invocation: Invocation) -> None:
    _run_package(invocation, vocabulary().is_npm_tool)


def python_package(invocation: Invocation) -> None:
    _run_package(invocation, vocabulary().is_python_tool)


def _run_package(invocation: Invocation, is_tool: Callable[[str], bool]) -> None:
    """A package that the project lacks is downloaded, so only a well-known tool is taken for the project's."""
    operands = invocation.arguments.operands
    if operands and is_tool(operands[0].text):
        note_wrapped(invocation, operands[0], is_script=False)
        operands[0] = operands[0].with_text(_find_program_in(drop_version(operands[0].text)))
    else:
        invocation.forget_purposes()
    apply_roles(invocation)


def _find_program_in(package: str) -> str:
    return {"@biomejs/biome": "biome", "@playwright/test": "playwright", "typescript": "tsc"}.get(
        package, package
    )


def package_script(invocation: Invocation) -> None:
    """With no script of that name, `pnpm vitest` and `bun run tsc` run the project's copy of the tool."""
    name = invocation.name.rpartition(" ")[2]
    if vocabulary().is_npm_tool(name):
        invocation.explain("runs-code", Purpose.ENVIRONMENT)
        invocation.judged += invocation.rest
        run_wrapped(invocation, [Value(name), *invocation.rest])
    else:
        apply_roles(invocation)


def mise_exec(invocation: Invocation) -> None:
    """Tools to install first may come before `--`."""
    operands = invocation.arguments.operands
    texts = [word.text for word in operands]
    if "--" in texts and all("@" in text for text in texts[: texts.index("--")]):
        tools = texts[: texts.index("--")]
        if not all(find_program(drop_version(tool)) for tool in tools):
            invocation.forget_purposes()
        invocation.arguments = replace(invocation.arguments, operands=operands[len(tools) + 1 :])
    apply_roles(invocation)
