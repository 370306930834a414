"""What follows from an argument's role: a path is judged as a path, a script as a script."""

import posixpath
from collections.abc import Sequence
from dataclasses import replace

from risk.enums import Action, Operation, Risk
from risk.paths import excerpt, places
from risk.paths.changes import has_wildcard, spell_change
from risk.programs.entries import Entry, Role, Trait
from risk.programs.vocabulary import vocabulary
from risk.shell import languages, variables
from risk.shell.arguments import Arguments
from risk.shell.hints import heed_hints
from risk.shell.invocation import Invocation
from risk.shell.prompts import open_prompt
from risk.shell.purposes import find_script_purpose
from risk.shell.sed import prints_nothing
from risk.shell.values import ANYTHING, Value, join
from risk.shell.wrapping import guess_wrapped, note_wrapped, run_script, run_unseen, run_wrapped
from risk.steps import Change

_PLACES = (Role.HOST, Role.CWD)
_JUDGED_APART = (Role.CWD, Role.SHELL, Role.LINE, Role.SQL, Role.SED)
_OPERATIONS = {
    Role.READ: Operation.READ,
    Role.WRITE: Operation.WRITE,
    Role.INTO: Operation.WRITE,
    Role.DELETE: Operation.DELETE,
    Role.WIPE: Operation.DELETE,
}


def apply_roles(invocation: Invocation) -> None:
    entry, arguments = invocation.entry, invocation.arguments
    invocation.is_privileged = Trait.PRIVILEGED in entry.traits
    given = assign_roles(entry, arguments)
    recursive = "always" in entry.recursive or arguments.has(*entry.recursive)
    operands = entry.roles(len(arguments.operands), has_pattern=arguments.has(*entry.pattern))
    lacks_path = Role.READ in entry.operands and Role.READ not in operands
    if recursive and lacks_path and (not invocation.stdin or arguments.has(*entry.recursive)):
        given.append((Role.READ, Value(".")))
    wrapped = [value for role, value in given if role is Role.COMMAND][
        1:
    ]  # The program stays part of this one.
    invocation.judged += [*wrapped, *(value for role, value in given if role in _JUDGED_APART)]
    # Where a command runs must be known before what it does there.
    for role, value in sorted(given, key=lambda pair: (pair[0] is not Role.HOST, pair[0] not in _PLACES)):
        apply_role(invocation, role, value, recursive=recursive)
    _note_outputs(invocation, given)
    _note_backups(invocation, given)
    _check_arrivals(invocation, given)
    _note_merges(invocation, given, recursive=recursive)
    _check_emptying(invocation, given)
    if command := [value for role, value in given if role is Role.COMMAND]:
        run_wrapped(invocation, command)
    elif line := [value for role, value in given if role is Role.LINE]:
        note_wrapped(invocation, line[0], is_script=True)
        run_script(invocation, join(line))
    elif entry.stdin and entry.stdin is not Role.TEXT and not invocation.was_given_code:
        read_stdin(invocation, entry.stdin)


def assign_roles(entry: Entry, arguments: Arguments) -> list[tuple[Role, Value]]:
    given = [(entry.takes.get(name, Role.TEXT), value) for name, value in arguments.options if value]
    in_place = arguments.has(*entry.in_place)
    operands = [value for value in arguments.operands if value.text or not in_place]  # BSD's `sed -i ''`
    roles = entry.roles(len(operands), has_pattern=arguments.has(*entry.pattern))
    has_destination = any(role is Role.INTO for role, _ in given)
    for role, value in zip(roles, operands, strict=True):
        key, equals, rest = value.text.partition("=")
        if equals and key + equals in entry.takes:  # as in `dd of=…`
            role, value = entry.takes[key + equals], value.with_text(rest)
        elif role is Role.INTO and has_destination:
            role = entry.operands[0]
        given.append((Role.WRITE if in_place and role is Role.READ else role, value))
    return given


def apply_role(invocation: Invocation, role: Role, value: Value, *, recursive: bool = False) -> None:
    match role:
        case Role.READ | Role.WRITE | Role.INTO if value.text == "-":
            pass
        case Role.READ | Role.WRITE | Role.INTO | Role.DELETE | Role.WIPE:
            invocation.touch(_OPERATIONS[role], value, recursive=recursive or role is Role.WIPE)
        case Role.MOVE:
            _move(invocation, value)
        case Role.LIST:
            invocation.mention(value)
        case Role.CWD:
            invocation.scope = invocation.scope.entering(value)
        case Role.HOST:
            invocation.host = value.text
        case Role.SHELL:
            if invocation.name == "trap":
                invocation.context.traps.append(value.text)
            run_script(invocation, value)
        case Role.SCRIPT:
            run_file(invocation, value)
        case Role.VARIABLE:
            name, _, text = value.text.partition("=")
            variables.check_export(invocation.context, name, value.with_text(text) if text else ANYTHING)
        case Role.GIT_SETTING if not vocabulary().harmless_git_settings.match(value.text.lower()):
            invocation.doubt("runs-code", f"The setting {excerpt(value.text)} may make git run a command.")
            guess_wrapped(invocation, [value.with_text(value.text.partition("=")[2].removeprefix("!"))])
        case Role.KUBECONFIG if not variables.is_guarded(value):
            message = f"The kubeconfig {excerpt(value.text)} can name a program to run."
            invocation.doubt("runs-program", message)
        case Role.ADDRESS:
            languages.check_address(invocation, value)
        case Role.SUBCOMMAND:
            for line in value.text.splitlines():
                run_wrapped(
                    invocation, [invocation.words[0], *map(value.with_text, line.split() or ["ping"])]
                )
        case _ if role in languages.LANGUAGES:
            languages.LANGUAGES[role](invocation, value)


def read_stdin(invocation: Invocation, role: Role) -> None:
    """For a program that runs what it reads."""
    if role is Role.SUBCOMMAND and invocation.arguments.operands:
        return
    stdin, invocation.stdin = invocation.stdin, None
    if stdin is None or stdin.typed:
        open_prompt(invocation)
    elif stdin.text is None or role is Role.PROMPT:
        run_unseen(invocation, downloaded=stdin.downloaded and role is not Role.PROMPT)
    else:
        apply_role(invocation, role, stdin.text)


def run_file(invocation: Invocation, file: Value) -> None:
    if file.text == "-" and invocation.entry.stdin:
        read_stdin(invocation, invocation.entry.stdin)
    elif file.text in ("/dev/stdin", "/dev/tty", "/dev/fd/0") and invocation.reads_terminal:
        open_prompt(invocation)
    elif file.downloaded or places.STREAM.search(file.text):
        run_unseen(
            invocation, downloaded=file.downloaded or bool(invocation.stdin and invocation.stdin.downloaded)
        )
    else:
        invocation.was_given_code = True
        invocation.script = file, invocation.name
        invocation.touch(Operation.EXECUTE, file)
        if not invocation.arguments.options and (purpose := find_script_purpose(invocation, file)):
            invocation.explain("runs-code", purpose)
        invocation.name += f" {file.text}"
        stem = posixpath.splitext(posixpath.basename(file.text))[0]  # `.rb` is not S3's verb
        heed_hints(invocation, [file.with_text(stem)], is_sure=False)


def is_project_script(entry: Entry, path: Value) -> bool:
    """Such as `./manage.py` or `bin/rails`, which are always run from the project."""
    return (
        Trait.PROJECT_SCRIPT in entry.traits
        and not path.text.startswith(("/", "~", "$"))
        and ".." not in path.text
    )


def check_mentions(invocation: Invocation, words: Sequence[Value]) -> None:
    """A command that is held anyway may name Sayso's own files, and who knows what it does with them."""
    for word in words:
        path = word.text[:400].lower()
        is_one_path = "/" in path and " " not in path.replace("application support", "")
        if is_one_path and places.holds_sayso_data(path):
            message = f"Names {excerpt(word.text)}, where Sayso keeps its keys and data."
            invocation.warn("self-approval", message, Risk.FORBIDDEN)


def _move(invocation: Invocation, source: Value) -> None:
    invocation.touch(Operation.WRITE, source)
    if any(f.code == "backup-delete" for s in invocation.paths(Operation.DELETE, source) for f in s.findings):
        message = f"Moves {excerpt(source.text)}, which looks like a backup."
        invocation.warn("backup-move", message, Risk.HIGH, Operation.WRITE)


def _note_outputs(invocation: Invocation, given: list[tuple[Role, Value]]) -> None:
    """`sort -o b a` and `uniq a b` replace b, as `>` does."""
    entry, arguments = invocation.entry, invocation.arguments
    outputs = [value for name, value in arguments.options if value and entry.takes.get(name) is Role.WRITE]
    if Role.READ in entry.operands and not arguments.has(*entry.in_place):
        outputs += [value for role, value in given if role is Role.WRITE]
    for value in dict.fromkeys(outputs):
        invocation.note_output(value)


def _note_backups(invocation: Invocation, given: list[tuple[Role, Value]]) -> None:
    """`sed -i.bak … a` replaces a.bak. A `*` in the suffix stands for the file's name."""
    entry = invocation.entry
    options = [name for name in entry.in_place if name not in entry.takes]
    for suffix in (value.text for value in invocation.arguments.values(*options) if value.text):
        for file in (value for role, value in given if role is Role.WRITE):
            name = suffix.replace("*", file.text) if "*" in suffix else file.text + suffix
            invocation.note_replaced(file.with_text(name))


def _find_arrival(invocation: Invocation, source: Value, folder: Value) -> Value:
    name = source.text.rstrip("/")
    name = name if invocation.arguments.has("--parents") else posixpath.basename(name)
    return replace(folder, text=f"{folder.text[:400]}/{name}")


def _note_merges(invocation: Invocation, given: list[tuple[Role, Value]], *, recursive: bool) -> None:
    """`cp -r new/. site` and `mv new/* site` replace whichever files the two have in common."""
    folder = next((value for role, value in given if role is Role.INTO), None)
    if not folder or folder.unknown or invocation.scope.host is not None:
        return
    for source in (value for role, value in given if role in (Role.READ, Role.MOVE) and not value.unknown):
        if not (recursive or has_wildcard(source.text)):
            continue
        name = source.text.rstrip("/")
        is_contents = posixpath.basename(name) in (".", "..") or invocation.arguments.has("-T")
        # To BSD's cp and to rsync, `new/` means what it holds.
        patterns = [name] * (not is_contents) + [f"{name}/*"] * (is_contents or name != source.text)
        into = posixpath.dirname(_find_arrival(invocation, source, folder).text)
        for cwd in invocation.scope.folders:
            for pattern in patterns:
                if origin := spell_change(Action.OVERWRITE, pattern, cwd).path:
                    invocation.changes[
                        spell_change(Action.OVERWRITE, f"{into}/", cwd)._replace(source=origin)
                    ] = None


def _check_arrivals(invocation: Invocation, given: list[tuple[Role, Value]]) -> None:
    """`cp authorized_keys ~/.ssh` writes a file that neither argument names."""
    folder = next((value for role, value in given if role is Role.INTO), None)
    for role, source in given if folder else ():
        if folder and role in (Role.READ, Role.MOVE, Role.LIST):
            arrival = _find_arrival(invocation, source, folder)
            for step in invocation.paths(Operation.WRITE, arrival):
                for change in step.changes:
                    # The destination is either the file that is replaced, or the folder that holds it.
                    for path in (change.path and change.path.rpartition("/")[0], change.path):
                        invocation.changes[Change(Action.OVERWRITE, path)] = None
                if step.risk.rank > Risk.MEDIUM.rank and step.risk.rank > invocation.risk.rank:
                    invocation.absorb(step)


def _check_emptying(invocation: Invocation, given: list[tuple[Role, Value]]) -> None:
    """`sed -i d a` and `cp /dev/null a` delete what the file holds, as `: > a` does."""
    if scripts := [value.text for role, value in given if role is Role.SED]:
        is_quiet = invocation.arguments.has("-n", "--quiet", "--silent")
        empties, emptied = prints_nothing("\n".join(scripts), is_quiet=is_quiet), Role.WRITE
    else:
        sources = [value.text for role, value in given if role is Role.READ]
        empties, emptied = sources == ["/dev/null"], Role.INTO
    for role, value in given if empties else ():
        if role is emptied:
            invocation.touch(Operation.DELETE, value)
