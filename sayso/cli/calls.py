"""Reads a file of tool calls, one JSON object to a line."""

import io
import json
import re
from collections.abc import Iterator
from typing import Any

import click

from core import jsontext

KINDS = {"tool": str, "arguments": dict, "facts": dict, "agent": str, "environment": str, "reason": str}
UNDECODED = re.compile("[\udc80-\udcff]")
EXAMPLE = '{"tool": "Bash", "arguments": {"command": "ls"}}'


def read_calls(file: io.BufferedReader) -> Iterator[dict[str, Any]]:
    """The keys of each line that describe a call. Stops at the first bad line, and names it."""
    for number, raw in enumerate(_read_lines(file), start=1):
        # Files that were joined have a byte order mark at the start of each.
        if line := raw.lstrip("\ufeff").strip():
            try:
                yield _read_call(line)
            except ValueError as error:
                raise click.ClickException(f"Line {number} of {file.name}: {error}") from None


def _read_lines(file: io.BufferedReader) -> Iterator[str]:
    encoding = json.detect_encoding(file.peek(4))
    with io.TextIOWrapper(file, encoding, errors="surrogateescape") as lines:
        try:
            yield from lines
        except UnicodeDecodeError:
            message = f"{file.name} starts as {encoding.upper()}, but is cut short or damaged."
            raise click.ClickException(message) from None


def _read_call(line: str) -> dict[str, Any]:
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
