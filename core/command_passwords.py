"""Finds the places in a shell command where a whole word is read as a password.

Where that is certain, a password may hold `&` or `;` and be no code. Elsewhere quotes prove nothing:
`eval PASSWORD='a;reboot'` reboots.
"""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

_OPTIONS = {
    name: options.split()
    for names, options in {
        "curl": "-u --user --proxy-user",
        "wget": "--password --http-password --ftp-password",
        "mysql mysqldump mysqladmin mariadb mariadb-dump": "-p --password",
        "mongo mongosh mongodump mongorestore sshpass login": "-p --password",
        "redis-cli": "-a --pass",
        "sqlcmd bcp zip unzip": "-P",
        "ldapsearch ldapadd ldapmodify ldapdelete ldapwhoami": "-w",
    }.items()
    for name in names.split()
}
_LOG_IN = frozenset({"docker", "podman", "az", "oc", "cf"})
# If sudo needs no password, its program gets the input.
_READS_PASSWORD = re.compile(
    r"(?:docker|podman|helm registry) login .*--password-stdin\b|gh auth login .*--with-token\b"
    r"|(?:sudo )?chpasswd$|sudo -S (?:-v$|(?:apt|apt-get|dnf|yum|systemctl) )"
)
MENTIONS = rf"\b(?:{'|'.join(_OPTIONS)}|chpasswd|htpasswd|sudo -S)\b|=['\"]"
"""A text that does not match this has no such place."""

_PART = r"""'[^']*+'|"(?:[^"`\\$]|\$(?![({\[]))*+"|[^\s'"`\\$;&|<>(){}]|\$\w"""
_TOKEN = re.compile(rf"(?:[ \t]|\\\n)*+(?:(?P<end>&&|\|\||[;|\n])|(?!#)(?P<word>(?:{_PART})++)|\Z)")
_LOOSE_PART = r"""'[^'\n]*'|"(?:[^"\\\n]|\\.)*"|[^\s\\;&|()]|\\."""
_LOOSE_TOKEN = re.compile(rf"(?:[ \t]|\\\n)*(?:(?P<word>(?:{_LOOSE_PART})+)|(?P<end>\|\||(?s:.)))")
_LITERAL = re.compile(r"""'([^']+)'|"([^"$]+)"|([\w.+/=%@!#^:-]+)""")
_ASSIGNMENT = re.compile(r"(\w+)=")
_MAY_TAKE_CODE = re.compile(r"-(?![uh])[A-Za-z]*[eqQ]|--[\w-]+")


class Word(NamedTuple):
    start: int
    text: str


Command = tuple[list[Word], str]
"""Its words, and the operator that ends it."""


class Password(NamedTuple):
    start: int
    end: int | None
    """None if it is not one plain literal."""
    variable: str = ""
    """If it is assigned to one, whose name must then say that it is a secret."""
    is_certain: bool = True


def find_passwords(text: str) -> Iterator[Password]:
    commands, is_all = _split_commands(text, _TOKEN)
    yield from _find_in_commands(text, commands)
    if not is_all:
        guessed = _find_in_commands(text, _split_commands(text, _LOOSE_TOKEN)[0])
        yield from (each._replace(is_certain=False) for each in guessed if not each.variable)


def _find_in_commands(text: str, commands: list[Command]) -> Iterator[Password]:
    mentions = Counter(re.findall(r"\w+", text))
    piped: list[Word] = []
    for words, end in commands:
        words = words[1:] if words and words[0].text == "export" else words
        assignments = list(takewhile(lambda word: _ASSIGNMENT.match(word.text), words))
        for word in assignments:
            name, _, value = word.text.partition("=")
            if mentions[name] == 1 and not name.endswith("ASKPASS") and value.startswith(("'", '"')):
                yield from (each._replace(variable=name) for each in _read(word, len(name) + 1))
        words = words[len(assignments) :]
        if len(piped) == 2 and _READS_PASSWORD.match(line := " ".join(word.text for word in words)):
            yield from _read(piped[1], has_user=line.endswith("chpasswd"))
        piped = [word for word in words if word.text != "-n"] if end == "|" else []
        piped = piped if piped and piped[0].text == "echo" else []
        if len(words) > 1:
            yield from _find_in_arguments(words[1:] if words[0].text == "sudo" else words)


def _split_commands(text: str, tokens: re.Pattern[str]) -> tuple[list[Command], bool]:
    """With whether that is all. `_TOKEN` stops where a quote may no longer be one, as at a here-document."""
    commands: list[Command] = []
    words: list[Word] = []
    position = 0
    while (token := tokens.match(text, position)) and token.lastgroup:
        position = token.end()
        if token["word"]:
            words.append(Word(token.start("word"), token["word"]))
        else:
            commands.append((words, token["end"]))
            words = []
    is_cut = words and not token and text[position : position + 1] not in " \t<>"
    return [*commands, (words[:-1] if is_cut else words, "")], bool(token)


def _find_in_arguments(words: list[Word]) -> Iterator[Password]:
    program, *rest = (word.text for word in words)
    if program == "htpasswd" and len(rest) > 2 and re.fullmatch(r"-[a-zB]*b[a-zB]*", rest[0]):
        yield from _read(words[-1])
    if program == "vault" and len(rest) == 2 and rest[0] == "login" and "=" not in rest[1]:
        yield from _read(words[-1])
    if program in _LOG_IN and rest[:1] == ["login"]:
        program = "login"
    for index, word in enumerate(words[1:2] if program == "sshpass" else words[1:], 1):
        if word.text == "--":
            return
        if program.startswith(("mysql", "maria", "mongo", "sqlcmd")) and _MAY_TAKE_CODE.fullmatch(
            words[index - 1].text
        ):
            continue
        for option in _OPTIONS.get(program, ()):
            joined = f"{option}=" if option.startswith("--") else option
            # After a bare -p, MySQL asks for the password and the next word is a database.
            if word.text == option and words[index + 1 : index + 2] and not program.startswith(("my", "ma")):
                yield from _read(words[index + 1], has_user=program == "curl")
            elif word.text.startswith(joined):
                yield from _read(word, len(joined), has_user=program == "curl")


def _read(word: Word, offset: int = 0, *, has_user: bool = False) -> Iterator[Password]:
    """The rest of the word. With a user, what follows `user:`."""
    if has_user and (user := re.match(r"[\w.@-]+:", word.text[offset:])):
        offset, has_user = offset + user.end(), False
    if word.text.startswith("-", offset):
        return
    if literal := _LITERAL.fullmatch(word.text, offset):
        start, end = literal.span(literal.lastindex or 0)
        if has_user:
            start = word.text.find(":", start) + 1
        if start or not has_user:
            yield Password(word.start + start, word.start + end)
    elif offset < len(word.text):
        start = offset + word.text.startswith(("'", '"'), offset)
        if not has_user or (start := word.text.find(":", start) + 1):
            yield Password(word.start + start, None)
