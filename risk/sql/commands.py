"""Statements that sqlglot leaves opaque or reads differently in each dialect, judged by their keywords."""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise

from risk.enums import Operation, Risk
from risk.findings import build_step, enumerate_names, shorten
from risk.names import find_danger, split_words
from risk.sql.lexing import Statement
from risk.sql.tables import check_changing, check_reading, known
from risk.steps import Finding, Step
from risk.wording import publish

FILLERS = frozenset({"IF", "NOT", "EXISTS", "ONLY", "TABLE", "CONCURRENTLY", "FROM", "INTO", "BY"})
TRANSACTION_WORDS = frozenset(
    "BEGIN START END COMMIT ROLLBACK ABORT TRANSACTION TRAN WORK ISOLATION LEVEL READ ONLY WRITE COMMITTED "  # noqa: SIM905
    "UNCOMMITTED REPEATABLE SERIALIZABLE DEFERRABLE DEFERRED IMMEDIATE NOT SET SESSION ,".split()
)
DESCRIBE_COMMAND = re.compile(r"\\d[a-zA-Z]{0,3}\+?")
SHOW_CALLS = frozenset({"CURRENT_USER", "COUNT", "IN"})
ACCESS_PHRASES = (("OWNER", "TO"), ("LEVEL", "SECURITY"), ("SECURITY", "DEFINER"))


def assess_command(statement: Statement) -> Step | None:
    """None if the first word is not one that this module knows."""
    words = statement.words
    if statement.tokens[0].kind == "client":
        return _assess_client_command(statement.text)
    if _only_reads(words):
        return build_step(Operation.READ, signature=words[0])
    if judge := JUDGES.get(words[0]):
        return judge(words)
    if words[0].lower() in known("maintenance"):
        return _step(words, "sql-maintenance", Risk.MEDIUM, f"Runs {_quote(words)} on the database.")
    return None


def check_functions(statement: Statement) -> Iterator[Finding]:
    """By their names alone, so that they are found even in a statement that cannot be parsed."""
    for word, following in pairwise(statement.words):
        name = _unquote(word)
        if name in known("dangerous-functions") and (following == "(" or name.startswith(("xp_", "sp_"))):
            yield Finding("sql-code", Risk.HIGH, f"Calls {name}, which can run, write or delete anything.")
        elif following == "(" and name in known("server-functions"):
            yield Finding("sql-function", Risk.MEDIUM, f"Calls {name}, which changes the server's state.")
        elif following == "(" and name in known("file-functions"):
            yield Finding("sql-file", Risk.MEDIUM, f"Calls {name}, which reads the server's files.")
        elif word == "INTO" and following in ("OUTFILE", "DUMPFILE"):
            yield Finding("sql-file", Risk.HIGH, "Writes a file on the database server.")


def _only_reads(words: list[str]) -> bool:
    first = words[0]
    if first in ("SHOW", "DESCRIBE", "DESC"):
        calls = {word for word, following in pairwise(words) if following == "("} - SHOW_CALLS
        return not calls and {"DELETE", "UPDATE", "INSERT", "DROP", "ANALYZE"}.isdisjoint(words)
    if first in ("EXEC", "EXECUTE") and len(words) in (2, 3):
        return words[1].lower() in known("reporting-procedures") and words[-1] not in ACTING_WORDS
    if first == "SUMMARIZE":
        return len(words) == 2 and words[1].isidentifier()
    if words[:2] in (["CHECK", "TABLE"], ["CHECKSUM", "TABLE"]):
        return True
    if first in ("USE", "SAVEPOINT", "RELEASE", "CLOSE", "DEALLOCATE"):
        return len(words) == 2 or (len(words) == 3 and words[1] in ("SAVEPOINT", "DATABASE", "SCHEMA"))
    if words[:2] == ["ROLLBACK", "TO"]:
        return len(words) <= 4
    if first == "PRAGMA":
        name, *rest = [word.lower() for word in words[3 if words[2:3] == ["."] else 1 :]] or [""]
        return (name in known("reporting-pragmas") and len(rest) <= 3) or (
            name in known("bare-pragmas") and not rest
        )
    if TRANSACTION_WORDS.issuperset(words):
        return first in ("BEGIN", "START", "END", "COMMIT", "ROLLBACK", "ABORT") or (
            first == "SET" and "WRITE" not in words
        )
    if first == "SET":
        name, *rest = [word for word in words[1:] if word not in ("SESSION", "LOCAL")] or [""]
        plain = "(" not in rest and "=" not in rest[1:] and (len(rest) <= 2 or name == "SEARCH_PATH")
        return name.lower() in known("harmless-settings") and plain
    return False


def _assess_client_command(line: str) -> Step:
    name, *rest = line.split()
    harmless = name in known("harmless-client-commands") or DESCRIBE_COMMAND.fullmatch(name)
    # psql runs what is in backticks, and after some of these mysql reads the rest of the line as SQL.
    plain = (
        len(rest) <= 2
        and not {"`", "("}.intersection(line)
        and not (rest and rest[0].upper() in ACTING_WORDS)
    )
    if harmless and plain and not (name in ("\\g", "\\G") and rest):
        return build_step(Operation.READ, signature=name)
    risk = Risk.HIGH if name.startswith(("\\!", "\\gexec", ".shell", ".system", ".restore")) else Risk.MEDIUM
    message = f"The client command {shorten(name)} can run programs or touch files."
    return build_step(Operation.EXECUTE, [Finding("sql-code", risk, message)])


def _step(
    words: list[str],
    code: str,
    risk: Risk,
    message: str,
    operation: Operation = Operation.WRITE,
    names: list[str] | None = None,
) -> Step:
    findings = [Finding(code, risk, message), *check_changing(names or ())]
    said = (
        publish(findings, *names) if names else findings
    )  # Without names, a message quotes the first words.
    return build_step(operation, said, targets=names or (), signature=" ".join(words[:2]))


def _quote(words: list[str]) -> str:
    """The leading keywords. What follows them may be a password."""
    return shorten(" ".join(word for word in words[:2] if word.isidentifier()))


def _unquote(word: str) -> str:
    return word.strip('"`[]').lower()


def read_names(words: list[str]) -> list[str]:
    """The dotted names, separated by commas, that the words start with."""
    names: list[list[str]] = [[]]
    expecting = True
    for word in words:
        if expecting and word not in FILLERS:
            if not (word[0].isalnum() or word[0] in '_"`['):
                break
            names[-1].append(_unquote(word))
            expecting = False
        elif word in (".", ","):
            names += [[]] if word == "," else []
            expecting = True
        elif not expecting:
            break
    return [".".join(parts) for parts in names if parts]


def _change_access(words: list[str]) -> Step:
    message = f"{_quote(words)} changes who may do what in the database."
    return _step(words, "permission-change", Risk.FORBIDDEN, message)


def _define(words: list[str]) -> Step:
    """CREATE, ALTER and DROP."""
    kinds = known("objects") | known("principals")
    at = next((index for index, word in enumerate(words[:8]) if word.lower() in kinds), 0)
    kind, names = (words[at].lower(), read_names(words[at + 1 :])) if at else ("object", [])
    what = f"the {_pluralise(kind) if names[1:] else kind} {enumerate_names(names)}".strip()
    if kind == "index" and names == ["on"]:
        names = read_names(words[words.index("ON") + 1 :]) if "ON" in words else []
        what = f"an index on {enumerate_names(names, 'a table')}"
    if kind in known("principals") or any(pair in ACCESS_PHRASES for pair in pairwise(words)):
        return _change_access(words)
    if words[0] == "DROP" and kind in ("snapshot", "backup"):
        return _step(words, "backup-delete", Risk.FORBIDDEN, f"Deletes {what}.", Operation.DELETE, names)
    if words[0] == "DROP":
        tail = " and all that depends on it" if "CASCADE" in words else ""
        return _step(words, "sql-drop", Risk.HIGH, f"Drops {what}{tail}.", Operation.DELETE, names)
    if kind == "system":
        return _step(words, "sql-server", Risk.HIGH, "Changes the configuration of the whole server.")
    if words[0] == "ALTER" and _discards_data(words):
        return _step(words, "sql-drop", Risk.HIGH, f"Drops part of {what}.", Operation.DELETE, names)
    if kind in ("table", "database", "schema") and "REPLACE" in words[:at]:
        return _step(words, "sql-drop", Risk.HIGH, f"Replaces {what} and all in it.", Operation.DELETE, names)
    verb = "Creates" if words[0] == "CREATE" else "Alters"
    return _step(words, "sql-schema", Risk.MEDIUM, f"{verb} {what}.", names=names)


def _pluralise(kind: str) -> str:
    return {"index": "indexes", "statistics": kind}.get(kind, f"{kind}s")


def _discards_data(words: list[str]) -> bool:
    return any(
        word in ("DROP", "TRUNCATE", "DELETE") and before != "ON" and after not in ("DEFAULT", "NOT")
        for before, word, after in zip(words, words[1:], [*words[2:], ""], strict=False)
    )


def _truncate(words: list[str]) -> Step:
    names = read_names(words[1:])
    message = f"Deletes every row of {enumerate_names(names, 'a table')}."
    return _step(words, "data-loss", Risk.HIGH, message, Operation.DELETE, names)


def _call(words: list[str]) -> Step:
    name = enumerate_names(read_names(words[1:])[:1], "code")
    if name.rpartition(".")[2] in known("privileged-procedures"):
        return _change_access(words)
    findings = [Finding("sql-code", Risk.MEDIUM, f"Runs {name}, whose effects cannot be seen from here.")]
    danger = find_danger(split_words(name), f"The procedure {name}")
    return build_step(Operation.EXECUTE, [*findings, *(danger.findings if danger else ())])


def _copy(words: list[str]) -> Step:
    names = read_names(words[1:])
    if "PROGRAM" in words:
        return _step(
            words, "sql-code", Risk.HIGH, "Runs a program on the database server.", Operation.EXECUTE
        )
    if ("TO", "STDOUT") in pairwise(words):
        return build_step(Operation.READ, check_reading(names, ["*"]), targets=names, signature="COPY TO")
    if "TO" in words:
        return _step(words, "sql-file", Risk.MEDIUM, "Copies rows into a file on the database server.")
    return _step(
        words, "sql-write", Risk.MEDIUM, f"Loads rows into {enumerate_names(names, 'a table')}.", names=names
    )


def _set(words: list[str]) -> Step:
    if words[1:2] == ["PASSWORD"] or words[1:3] == ["DEFAULT", "ROLE"]:
        return _change_access(words)
    if {"GLOBAL", "PERSIST", "PERSIST_ONLY"}.intersection(words):
        return _step(words, "sql-server", Risk.HIGH, "Changes a setting for the whole server.")
    return _step(words, "sql-maintenance", Risk.MEDIUM, f"{_quote(words)} changes how later statements run.")


def _disrupt(words: list[str]) -> Step:
    return _step(words, "sql-server", Risk.HIGH, f"{_quote(words)} can stop the server or discard its data.")


def _reset(words: list[str]) -> Step:
    return _disrupt(words) if {"MASTER", "SLAVE", "REPLICA", "BINARY"}.intersection(words) else _set(words)


JUDGES: dict[str, Callable[[list[str]], Step]] = {
    **dict.fromkeys(("GRANT", "REVOKE", "DENY", "REASSIGN"), _change_access),
    **dict.fromkeys(("CREATE", "ALTER", "DROP"), _define),
    **dict.fromkeys(("CALL", "EXEC", "EXECUTE", "DO", "PREPARE"), _call),
    **dict.fromkeys(("SHUTDOWN", "RESTORE", "PURGE", "STOP"), _disrupt),
    "TRUNCATE": _truncate,
    "COPY": _copy,
    "SET": _set,
    "RESET": _reset,
}
ACTING_WORDS = {*JUDGES, "DELETE", "UPDATE", "INSERT", "REPLACE", "KILL", "FLUSH", "SOURCE", "SYSTEM"}
