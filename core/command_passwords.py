"""Finds the places in a shell command where a whole word is read as a password, and never as code.

There a password may hold `&` or `;`. Elsewhere quotes prove nothing: `eval PASSWORD='a;reboot'` reboots.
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
_LITERAL = re.compile(r"""'([^']+)'|"([^"$]+)"|([\w.+/=%@!#^:-]+)""")
_ASSIGNMENT = re.compile(r"(\w+)=")
_MAY_TAKE_CODE = re.compile(r"-(?![uh])[A-Za-z]*[eqQ]|--[\w-]+")


class Word(NamedTuple):
    start: int
    text: str


class Password(NamedTuple):
    start: int
    end: int
    variable: str = ""
    """If it is assigned to one, whose name must then say that it is a secret."""


def find_passwords(text: str) -> Iterator[Password]:
    mentions = Counter(re.findall(r"\w+", text))
    piped: list[Word] = []
    for words, end in _split_commands(text):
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


def _split_commands(text: str) -> Iterator[tuple[list[Word], str]]:
    """From the start, up to the first syntax after which a quote may not be one, such as a here-document."""
    words, position = [], 0
    while (token := _TOKEN.match(text, position)) and token.lastgroup:
        position = token.end()
        if token["word"]:
            words.append(Word(token.start("word"), token["word"]))
        else:
            yield words, token["end"]
            words = []
    is_cut = words and not token and text[position] not in " \t<>"
    yield words[:-1] if is_cut else words, ""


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
    """The rest of the word, if it is one literal. With a user, what follows `user:`."""
    if has_user and (user := re.match(r"[\w.@-]+:", word.text[offset:])):
        offset, has_user = offset + user.end(), False
    if (literal := _LITERAL.fullmatch(word.text, offset)) and not word.text.startswith("-", offset):
        start, end = literal.span(literal.lastindex or 0)
        if has_user:
            start = word.text.find(":", start) + 1
        if start or not has_user:
            yield Password(word.start + start, word.start + end)
