"""Setting variables, which can change what a harmless command does."""

import re

from risk.enums import Purpose
from risk.paths import excerpt, places
from risk.programs.vocabulary import vocabulary
from risk.shell.context import Context
from risk.shell.expansion import expand, expand_whole
from risk.shell.project import is_environment_folder, is_in_project
from risk.shell.syntax import Assignment
from risk.shell.values import Scope, Value, stand_in

DECLARATIONS = ("declare", "export", "local", "readonly", "typeset")
SETTING = re.compile(r"([A-Za-z_]\w*)(\+?)=")

_PLAIN_PAGERS = ("", "cat", "less", "more")


def evaluate(assignment: Assignment, context: Context) -> Value:
    if assignment.is_plain:
        value = expand_whole(assignment.words[0], context)
        if value.is_loaded and not value.opaque and not _is_harmless(assignment.name, value):
            _hold(context, assignment.name, value)  # a later call in the same shell could use it unseen
        return value
    values = [value for word in assignment.words for value in expand(word, context)]
    for value in values:
        check_subscripts(context, value)
    return stand_in(assignment.name, [*values, context.scope.variables.get(assignment.name, Value(""))])


def check_setting(context: Context, name: str, value: Value) -> None:
    """For a variable that stays in the shell."""
    check_subscripts(context, value)
    if vocabulary().steering_variables.match(name) and not _is_harmless(name, value):
        _hold(context, name, value)


def check_export(context: Context, name: str, value: Value) -> None:
    """For a variable that programs will see. Programs heed so many that the harmless ones are listed."""
    if not _is_harmless(name, value):
        _hold(context, name, value)


def check_subscripts(context: Context, value: Value) -> None:
    """Bash runs a substitution in an array's subscript even when it was quoted, as in `let 'a[$(x)]'`."""
    subscript = value.text.partition("[")[2]
    if "`" in subscript or re.search(r"\$\((?![…(])", subscript):
        context.hold("dynamic-command", f"{excerpt(value.text)} hides a command in an array's subscript.")


def is_guarded(kubeconfig: Value) -> bool:
    """A kubeconfig can name a program to run, so it is trusted only where writing to it would have been held."""
    path = kubeconfig.text[:400].lower()
    is_inherited = kubeconfig.unknown == (kubeconfig.text,) and not kubeconfig.opaque
    return is_inherited or (".." not in path and (path.startswith("/etc/") or places.holds_credentials(path)))


def _is_harmless(name: str, value: Value) -> bool:
    if name.endswith("PAGER"):
        return value.text in _PLAIN_PAGERS
    if name in ("GIT_EDITOR", "GIT_SEQUENCE_EDITOR"):
        return value.text in ("true", ":", "cat")
    if name == "KUBECONFIG":
        return all(is_guarded(value.with_text(path)) for path in value.text.split(":"))
    if name == "ENV":
        return value.text.isalpha()  # as a path, it is a file that `sh` runs
    return vocabulary().harmless_variables.match(name) is not None


def _hold(context: Context, name: str, value: Value) -> None:
    message = f"Sets {excerpt(name)}, which can change what a command runs or where it connects."
    purpose = Purpose.ENVIRONMENT if _stays_in_project(name, value, context.scope) else None
    context.hold("environment-change", message, command=f"{name}={value.text}", purpose=purpose)


def _stays_in_project(name: str, value: Value, scope: Scope) -> bool:
    """Such as `PYTHONPATH=src` and `PATH=.venv/bin:$PATH`."""
    if value.opaque or len(value.text) > 400:
        return False
    paths = [re.sub(r"^\$PWD\b", ".", path) for path in value.text.split(":") if path != f"${name}"]
    if name == "PATH":
        return all(is_environment_folder(path, scope) for path in paths)
    if name in vocabulary().project_path_variables:
        return all(is_in_project(path, scope) for path in paths)
    return not value.unknown and vocabulary().project_settings.fullmatch(f"{name}={value.text}") is not None
