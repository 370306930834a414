"""Finding transcripts and files of calls, and reading them a line at a time."""

import json
import os
from collections import Counter
from collections.abc import Iterable, Iterator
from decimal import Decimal
from io import BufferedReader
from pathlib import Path
from typing import cast

import click

from risk import Call
from sayso.cli.calls import MAX_LINE_LENGTH, read_call, read_lines
from sayso.replay.transcripts import ClaudeCode, Codex, Recorded

CALLS = "calls"


class Reader:
    def __init__(self) -> None:
        self.files: Counter[str] = Counter()
        """How many files had calls, by host or `CALLS`."""
        self.warnings: list[str] = []
        """What was left out. These quote the files."""
        self._seen: set[int] = set()
        self._workspaces: dict[str, str] = {}

    def read(self, paths: Iterable[Path]) -> Iterator[Call]:
        files = {each.resolve(): each for given in paths for each in self._find_files(given)}
        for path in files.values():
            try:
                with click.open_file(path, "rb") as file:
                    yield from self._read_file(path, cast("BufferedReader", file))
            except OSError as error:
                self.warnings.append(f"{path} could not be read: {error.strerror}.")
            except click.ClickException as error:
                self.warnings.append(error.message)

    def _find_files(self, path: Path) -> Iterator[Path]:
        """A session comes before its subagents, which are in a folder beside it."""
        if not path.is_dir():
            yield path
            return

        def warn(error: OSError) -> None:
            self.warnings.append(f"{error.filename} could not be read: {error.strerror}.")

        for folder, folders, names in os.walk(path, onerror=warn):
            folders.sort()
            files = (Path(folder, name) for name in sorted(names) if name.lower().endswith(".jsonl"))
            yield from (file for file in files if file.is_file())

    def _read_file(self, path: Path, file: BufferedReader) -> Iterator[Call]:
        hosts = ClaudeCode(path, self._workspaces), Codex()
        kind, faults, first_fault = None, 0, ""
        for number, line in read_lines(file):
            try:
                found = list(_read_line(line, hosts))
            except ValueError as error:
                faults, first_fault = faults + 1, first_fault or f"Line {number}: {error}"
                continue
            for source, (call, identity) in found:
                if kind is None:
                    self.files[kind := source] += 1
                if identity is None or hash(identity) not in self._seen:
                    self._seen.add(hash(identity))
                    yield call
        if faults:
            self.warnings.append(f"Skipped {faults:,} line{'s' * (faults != 1)} of {path}. {first_fault}")
        if scripts := hosts[1].unseen_scripts:
            self.warnings.append(f"{path} does not record the calls that its scripts made ({scripts:,}).")


def _read_line(line: str, hosts: Iterable[ClaudeCode | Codex]) -> Iterator[tuple[str, Recorded]]:
    if len(line) > MAX_LINE_LENGTH:
        raise ValueError("It is too long.")
    try:
        record = json.loads(line, parse_float=Decimal)
    except (ValueError, ArithmeticError, RecursionError):
        raise ValueError("It is cut short, or is not a line of JSON.") from None
    if not isinstance(record, dict):
        raise ValueError("It is not a JSON object.")
    if {"tool", "arguments"} <= record.keys() or (
        "type" not in record and record.keys() & {"tool", "arguments"}
    ):
        yield CALLS, Recorded(Call(**{"environment": "", **read_call(line)}))
        return
    for host in hosts:
        yield from ((host.title, recorded) for recorded in host.read(record))
