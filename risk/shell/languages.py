"""Other languages inside a command's arguments."""

import re
from collections.abc import Callable

from risk.enums import Operation, Risk
from risk.paths import excerpt, places
from risk.paths.scratch import is_in_temporary_folder
from risk.programs.effects import EFFECTS
from risk.programs.entries import Role
from risk.programs.vocabulary import vocabulary
from risk.python import find_reads
from risk.python.lookups import only_looks_up
from risk.shell.awk import awk_acts
from risk.shell.invocation import Invocation
from risk.shell.sed import SedError, read_sed
from risk.shell.values import Stream, Value
from risk.shell.wrapping import check_code, run_script

# Bash syntax that a plain `sh` splits into different commands, not refuses.
READ_DIFFERENTLY = re.compile(
    r"\[\[\s[^\]]{0,200}[|&<>]|(?<!\$)\(\(|(?<!\S)\$'|&>>?\s*[^\s;&|]+[ \t]+[^\s;&|#2]"
)
_STRING = re.compile(r"""'([^'\n]*+)'|"([^"\n]*+)\"""")

# The client's own commands that only show or format something, each a line of its own.
_HARMLESS_META = re.compile(
    r"""^[ \t]*+(?:
        \\(?:d[a-zA-Z]*|l|list|x|z|sf|sv|a|t|q|conninfo|timing|pset|c|connect|echo|encoding)\+?
      | \.(?:tables?|schema|fullschema|indexes|indices|databases|dbinfo|dump|headers?|mode|width
           |show|timer|quit|exit)
    )(?>(?:[ \t]++(?:[\w.*%-]++|"\w++"))*)[ \t]*+;?$""",
    re.VERBOSE | re.MULTILINE,
)
_SHELL_META = re.compile(r"^[ \t]*+(?:\\!|\.shell|\.system|system)[ \t](.*)$", re.MULTILINE)
_OTHER_META = re.compile(r"\\[A-Za-z!.]|^[ \t]*+(?:\.[a-z]|(?:source|tee|pager|edit)\b)", re.MULTILINE)

_MONGO_CALL = re.compile(r"(?<!\w)(\w++)\s*+\(|[^\w\s]\s*+\(")

DESTRUCTIVE_CODE = re.compile(
    r"rmtree|removedirs|rm_rf|rimraf|RemoveAll|\brm(Sync)?\(.{0,200}recursive|(drop|delete|destroy)_all"
    r"|all\(\)\.delete\(|flushall|\b(drop\s+(table|database|schema)|truncate\s+table|delete\s+from)\b",
    re.IGNORECASE,
)
PYTHON = re.compile(r"(.*/)?(python|pypy)(3[\d.]*)?")
# The usual way to print a package's version.
_JSON_FIELD = re.compile(
    r"""(?P<log>console\.log\()?require\((?P<quote>['"])(?P<file>\.?\.?/[\w@./-]{1,200}\.json)(?P=quote)\)"""
    r"""(\??\.\w{1,80}){0,8}(?(log)\));?"""
)
_SPAWNS = re.compile(r"system|subprocess|popen|exec|spawn", re.IGNORECASE)


def judge_sql(invocation: Invocation, code: Value) -> None:
    from risk.sql import assess_sql  # sqlglot is slow to import

    text = _HARMLESS_META.sub("", check_code(invocation, code)).strip().removesuffix("\\G")
    for line in _SHELL_META.findall(text):
        run_script(invocation, Value(line))
    if _OTHER_META.search(_STRING.sub("", text)):
        invocation.doubt(
            "runs-code", f"Uses a command of {invocation.name} itself, which can reach files or programs."
        )
    if text:
        invocation.include(assess_sql(text, dialect=invocation.entry.dialect))


def send_request(invocation: Invocation, method: str, url: Value, body: object = None) -> None:
    from risk.http import assess_http

    if url.text.lower().startswith("file:"):
        operation = Operation.READ if method in ("GET", "HEAD") else Operation.WRITE
        invocation.touch(operation, url.with_text(re.sub(r"(?i)^file:(//(localhost)?)?", "", url.text)))
        return
    invocation.context.spend(len(str(body)) + 30)
    address = url.text if "://" in url.text else f"http://{url.text}"
    # A variable in place of a port would not parse.
    invocation.include(assess_http(method, re.sub(r":\$\w+(?=/|$)", "", address), body))


def check_address(invocation: Invocation, address: Value) -> None:
    from risk import http

    invocation.include(http.check_address(address.text))


def judge_sed(invocation: Invocation, script: Value) -> None:
    try:
        actions = read_sed(_with_numbers(check_code(invocation, script), script))
    except SedError:
        invocation.doubt("unparseable", f"Sayso cannot follow the sed script {excerpt(script.text)}.")
        return
    for operation, argument in actions:
        if operation is not Operation.EXECUTE:
            invocation.touch(operation, script.with_text(argument))
            if operation is Operation.WRITE:
                invocation.note_output(script.with_text(argument))
            continue
        invocation.doubt("runs-code", "The sed script runs shell commands.")
        if argument:
            run_script(invocation, Value(argument))


def _with_numbers(text: str, script: Value) -> str:
    """The shell's variables in a sed script stand for line numbers or plain words."""
    for name in sorted(script.unknown, key=len, reverse=True):
        if name not in ("$w", "$W", "$e", "$r", "$R"):  # these are sed's own words too
            text = text.replace(name, "1") if name.startswith("$") else text
    return text


def judge_awk(invocation: Invocation, program: Value) -> None:
    text = check_code(invocation, program)
    if '"' in text:
        invocation.output = Stream()  # it may print words of its own
    if awk_acts(text):
        invocation.doubt("runs-code", "The awk program can write files, read others or run commands.")
        _search_strings(invocation, text, as_commands=True, as_files=Operation.WRITE if ">" in text else None)


def judge_mongo(invocation: Invocation, code: Value) -> None:
    text = check_code(invocation, code)
    calls = {name or "?" for name in _MONGO_CALL.findall(text.replace("forEach(printjson)", ""))}
    methods = vocabulary().mongo_methods
    if calls & methods["permit"]:
        invocation.warn(
            "permission-change", "Changes MongoDB's users or roles.", Risk.FORBIDDEN, Operation.WRITE
        )
    elif lost := calls & methods["destroy"]:
        message = f"Calls {min(lost)}(), which can lose a whole collection or more."
        invocation.warn("data-loss", message, Risk.HIGH, Operation.DELETE)
    elif calls - methods["read"] or re.search(r"\$(out|merge|function|where)|[`=\\]|process", text):
        invocation.doubt("runs-code", "The MongoDB script is more than a plain query.")


def judge_code(invocation: Invocation, code: Value) -> None:
    """Code is held unless it is Python that only computes and reads. Its text may show that it is worse."""
    text = check_code(invocation, code)
    if _judge_reading_python(invocation, code):
        return
    if invocation.name == "node" and not code.unknown and (field := _JSON_FIELD.fullmatch(text)):
        invocation.touch(Operation.READ, Value(field["file"]))
        return
    invocation.doubt(
        "inline-code", f"Runs {excerpt(invocation.name)} code, which can do anything: {excerpt(text)}"
    )
    if found := DESTRUCTIVE_CODE.search(text):
        message = f"The code looks as if it deletes data: {excerpt(found[0])}."
        invocation.warn("data-loss", message, Risk.HIGH, Operation.DELETE)
    files = (
        Operation.DELETE if found else Operation.WRITE if re.search(r"write|['\"][wa]['\"]", text) else None
    )
    _search_strings(invocation, text, as_commands=bool(_SPAWNS.search(text)), as_files=files)


def _judge_reading_python(invocation: Invocation, code: Value) -> bool:
    arguments = invocation.arguments
    # -W and -X can import a module. A second -c is only an argument of the first.
    is_plain = not (arguments.has("-W", "-X", "-m") or arguments.unlisted or len(arguments.values("-c")) > 1)
    if not (PYTHON.fullmatch(invocation.name) and is_plain) or code.unknown or code.opaque or code.downloaded:
        return False
    start = next((at for at, word in enumerate(invocation.rest) if word is code or word.text == "-"), None)
    given = () if start is None else invocation.rest[start + 1 :]
    # A wildcard may become several arguments, and then those after it are not where they seem.
    is_known = not any(word.unknown or re.search(r"[*?\[]", word.text) for word in given[:-1])
    argv = [None, *(word.text if is_known and not word.unknown else None for word in given)]
    if (reads := find_reads(code.text, argv)) is None:
        if looks_up := only_looks_up(code.text):
            invocation.cause(EFFECTS["check"])
        return looks_up
    # Python looks for a module in the working folder first, and anybody may write to a temporary one.
    folders = [folder.lower() for folder in invocation.scope.folders if folder and reads.modules]
    if any(is_in_temporary_folder(folder) and not places.is_in_workspace(folder) for folder in folders):
        return False
    for path in dict.fromkeys(reads.paths):
        invocation.touch(Operation.READ, Value(path))
    for statement in dict.fromkeys(reads.statements):
        from risk.sql import assess_sql

        invocation.include(assess_sql(statement, dialect="sqlite"))
    return True


def _search_strings(
    invocation: Invocation, text: str, *, as_commands: bool, as_files: Operation | None
) -> None:
    for string in dict.fromkeys(single or double for single, double in _STRING.findall(text)):
        if as_commands and " " in string:
            with invocation.context.keeping_only_dangers():
                run_script(invocation, Value(string))
        elif "/" in string and string != "/" and not places.STREAM.search(string):
            for step in invocation.paths(as_files or Operation.READ, Value(string)):
                if step.risk.rank > Risk.MEDIUM.rank:
                    invocation.absorb(step)


LANGUAGES: dict[Role, Callable[[Invocation, Value], None]] = {
    Role.SQL: judge_sql,
    Role.SED: judge_sed,
    Role.AWK: judge_awk,
    Role.MONGO: judge_mongo,
    Role.CODE: judge_code,
}
