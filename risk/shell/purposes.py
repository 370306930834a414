"""What a step is for, when it is everyday work on the project.

A rule allows a step by any one of its findings. So the finding for a purpose is added last, and only to a step whose
other findings that purpose accounts for. Whatever is in doubt goes without, and is left to the policy's other rules.
"""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import replace

from risk.enums import Purpose
from risk.programs.effects import Effect
from risk.programs.entries import Entry, Role, Trait
from risk.programs.vocabulary import vocabulary
from risk.shell.arguments import Arguments
from risk.shell.invocation import Invocation
from risk.shell.project import is_in_environment
from risk.shell.values import Value

_THE_PROJECT = re.compile(r"\.(/[\w./-]*)?(\[[\w, -]+\])?")
_TASK_ARGUMENT = re.compile(r"\d+$|\w+=|.*/|.*\.\w+$")
_STREAM = re.compile(r"-$|/dev/|/proc/")
_SCRIPT_FOLDER = re.compile(r"(\./)?(scripts?|bin|tools|hack)")


def choose_effect(invocation: Invocation, entry: Entry, arguments: Arguments) -> Effect | None:
    """The entry's effect, with the purpose that this command's tasks, options and operands bear out."""
    effect = entry.does
    if effect is None:
        return None
    purpose = effect.purpose
    if tasks := _find_tasks(invocation, entry, arguments):
        purposes = [vocabulary().find_purpose(task.text) for task in tasks]
        purpose = purposes[0] if all(purposes) and not any(task.unknown for task in tasks) else None
    if purpose and not _keeps_to(purpose, invocation, entry, arguments):
        purpose = None
    return effect if purpose == effect.purpose else replace(effect, purpose=purpose)


def _find_tasks(invocation: Invocation, entry: Entry, arguments: Arguments) -> list[Value]:
    tasks = [Value(invocation.name.rpartition(" ")[2])] if Trait.NAMED_TASK in entry.traits else []
    for name, value in arguments.options:
        if value and entry.takes.get(name) is Role.TASK:
            tasks += map(value.with_text, value.text.split(","))
    if Role.TASK not in entry.operands:
        return tasks
    end = next((i for i, word in enumerate(invocation.rest) if word.text == "--"), len(invocation.rest))
    roles = entry.roles(len(arguments.operands))
    for role, value, position in zip(roles, arguments.operands, arguments.positions, strict=True):
        is_argument = _TASK_ARGUMENT.match(value.text[:200]) or position > end
        # A word that may be a task's argument may also be another task.
        is_skipped = is_argument and (tasks or "=" in value.text or value.text.isdigit())
        if role is Role.TASK and not (is_skipped and not vocabulary().names_an_action(value.text)):
            tasks.append(value)
    return tasks


def _keeps_to(purpose: Purpose, invocation: Invocation, entry: Entry, arguments: Arguments) -> bool:
    words = vocabulary()
    packages = [value for name, value in arguments.options if value and entry.takes.get(name) is Role.PACKAGE]
    if not all(words.is_python_tool(each.text) or words.is_npm_tool(each.text) for each in packages):
        return False
    if purpose in (Purpose.CHECKS, Purpose.BUILD):
        # The project's code can do anything, so its options are not listed. Their names may still give it away.
        return not any(words.outward_options.match(word.text[:80]) for word in invocation.rest)
    if any(name not in words.presentation_options for _, name in arguments.unlisted):
        return False
    if purpose is Purpose.INSTALL:
        if any(value and (value.unknown or _STREAM.match(value.text)) for _, value in arguments.options):
            return False
        return all(_THE_PROJECT.fullmatch(operand.text) for operand in arguments.operands) and not any(
            "://" in word.text or words.global_options.match(word.text[:80]) for word in invocation.words
        )
    return True


def is_check_script(file: Value, arguments: Sequence[Value]) -> bool:
    """`scripts/test.sh` is some projects' `make test`. A script by any other name may be the agent's own."""
    folder, name = posixpath.split(file.text)
    stem = name.removesuffix(".sh")
    return (
        _SCRIPT_FOLDER.fullmatch(folder) is not None
        and stem.removeprefix("run-").removeprefix("run_") in vocabulary().check_tasks
        and not any(vocabulary().names_an_action(word.text) for word in arguments)
    )


def find_script_purpose(invocation: Invocation, file: Value) -> Purpose | None:
    if invocation.name in ("source", ".") and posixpath.basename(file.text) == "activate":
        return Purpose.ENVIRONMENT if is_in_environment(file, invocation.scope) else None
    return Purpose.CHECKS if is_check_script(file, invocation.words[1:]) else None
