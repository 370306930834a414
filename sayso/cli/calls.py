"""Reads a file of tool calls, one JSON object to a line."""

import io
import json
import re
from collections.abc import Iterator
from functools import partial
from typing import Any

import click

from core import jsontext

KINDS = {"tool": str, "arguments": dict, "facts": dict, "agent": str, "environment": str, "reason": str}
UNDECODED = re.compile("[\udc80-\udcff]")
MAX_LINE_LENGTH = 32 * 2**20
EXAMPLE = '{"tool": "Bash", "arguments": {"command": "ls"}}'


def read_calls(file: io.BufferedReader) -> Iterator[dict[str, Any]]:
    """The keys of each line that describe a call. Stops at the first bad line, and names it."""
    for number, line in read_lines(file):
        try:
            yield read_call(line)
        except ValueError as error:
            raise click.ClickException(f"Line {number} of {file.name}: {error}") from None


def read_lines(file: io.BufferedReader) -> Iterator[tuple[int, str]]:
    """Those that are not blank, with their numbers. Of one that is too long, only enough to show that it is."""
    encoding = json.detect_encoding(file.peek(4))
    with io.TextIOWrapper(file, encoding, errors="surrogateescape") as lines:
        try:
            read = partial(lines.readline, MAX_LINE_LENGTH + 1)
            for number, line in enumerate(iter(read, ""), start=1):
                if len(rest := line) > MAX_LINE_LENGTH:
                    while rest and not rest.endswith("\n"):
                        rest = read()
                    yield number, line
                # Files that were joined have a byte order mark at the start of each.
                elif line := line.lstrip("\ufeff").strip():
                    yield number, line
        except UnicodeDecodeError:
            message = f"{file.name} starts as {encoding.upper()}, but is cut short or damaged."
            raise click.ClickException(message) from None


def read_call(line: str) -> dict[str, Any]:
    if len(line) > MAX_LINE_LENGTH:
        raise ValueError("It is too long.")
    if UNDECODED.search(line):
        raise ValueError("It is not UTF-8. Save the file as UTF-8.")
    try:
        value = jsontext.parse(line)
    except jsontext.InvalidJSON as error:
        cause = str(error).replace("line 1 column", "column")
        raise ValueError(f"{cause} Write each call on one line, like {EXAMPLE}") from None
    if not isinstance(value, dict) or not value.get("tool"):
        raise ValueError(f'Expected an object with a "tool", like {EXAMPLE}')
    call = {name: value[name] for name in KINDS if value.get(name) is not None}
    for name, given in call.items():
        if not isinstance(given, KINDS[name]):
            raise ValueError(f'"{name}" must be {"an object" if KINDS[name] is dict else "a string"}.')
    if "\0" in call.get("agent", ""):
        raise ValueError('"agent" cannot hold a NUL character.')
    return call
