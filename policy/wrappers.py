"""What a `command` pattern for a wrapper says about the commands that the wrapper runs.

`npx playwright test*` is also the pattern `playwright test*`, for the command that this `npx` runs and for no
other. `npx *` shows no command, so it says nothing about any.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase

from risk.steps import Wrapper

PROGRAM = re.compile(r"[./~]*\w")
SETTING = re.compile(r"(?<![^ '])[A-Za-z_]\w*=[^ ']*")
LEADING_SETTINGS = re.compile(r"^(?:[A-Za-z_]\w*=\S* +)+")
OPERATOR = re.compile(r"[;&|<>()`\n]")
BETWEEN_COMMANDS = re.compile(r"(?:(?<= )\d)?[<>]+&? *[^\s;&|]+|[;&|()\n]")
END_OF_EXEC = re.compile(r" (?:\+|';')(?: .*)?$")
QUOTE_IN_QUOTES = "'\"'\"'"


def find_inner_patterns(patterns: Sequence[str], wrappers: Iterable[Wrapper]) -> list[str]:
    """The parts of these patterns that stand for what the last of these nested wrappers runs."""
    inner: list[str] = []
    for wrapper in wrappers:
        matching = [each for each in (*patterns, *inner) if fnmatchcase(wrapper.command, each)]
        parts = (part for pattern in matching for part in _cut(pattern, wrapper))
        inner = list(dict.fromkeys(filter(PROGRAM.match, parts)))
    return inner


def _cut(pattern: str, wrapper: Wrapper) -> Iterator[str]:
    for start in wrapper.starts:
        before = wrapper.command[:start]
        for boundary in re.finditer(re.escape(before[-1]), pattern):
            own, rest = pattern[: boundary.end()], pattern[boundary.end() :]
            # `* pytest` matches `ssh prod pytest`, but does not say so.
            if fnmatchcase(before, own) and all(word in own for word in wrapper.name.split()):
                yield from SETTING.findall(own)
                if wrapper.runs_script:
                    yield from _cut_script(
                        rest, wrapper.command[start:], is_quoted=before.endswith(("'", "="))
                    )
                else:
                    yield rest
                    if "{}" in rest:  # as after `find -exec`
                        yield END_OF_EXEC.sub("", rest).replace("{}", "*")


def _cut_script(pattern: str, script: str, *, is_quoted: bool) -> Iterator[str]:
    """A wildcard stands for arguments. If one took an operator, the script is not the one that is shown."""
    if OPERATOR.findall(pattern) != OPERATOR.findall(script):
        return
    if is_quoted:
        pattern = pattern.replace(QUOTE_IN_QUOTES, "\0").partition("'")[0].replace("\0", "'")
    for command in (pattern, *BETWEEN_COMMANDS.split(pattern)):
        settings = LEADING_SETTINGS.match(command := command.strip())
        yield from settings[0].split() if settings else ()
        yield LEADING_SETTINGS.sub("", command)
