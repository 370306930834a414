"""The files that commands read and write. The name - stands for standard input or output."""

import json
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import click

STANDARD_STREAM = Path("-")
MAX_TEXT_BYTES = 65_536


def _refuse_a_terminal(context: click.Context, argument: click.Parameter, path: Path) -> Path:
    if path == STANDARD_STREAM and sys.stdout.isatty():
        raise click.UsageError("A zip is not for a terminal. Redirect it, or name a file.")
    return path


zip_argument = click.argument(
    "file", type=click.Path(dir_okay=False, allow_dash=True, path_type=Path), callback=_refuse_a_terminal
)


def read_text(path: Path) -> str:
    """A checkpoint or a key. Windows PowerShell saves them as UTF-16."""
    with click.open_file(path, "rb") as file:
        data: bytes = file.read(MAX_TEXT_BYTES)
    return data.decode(json.detect_encoding(data), errors="replace")


@contextmanager
def writing(path: Path) -> Iterator[IO[bytes]]:
    """An earlier file of this name stays until the new one is whole, and only its owner can read that."""
    try:
        if path == STANDARD_STREAM:
            yield sys.stdout.buffer
            return
        if path.exists() and not path.is_file():
            raise click.UsageError(f"{path} is not an ordinary file. Use - to write to standard output.")
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            (draft := Path(folder, "draft")).touch(mode=0o600)
            with draft.open("wb") as output:
                yield output
                output.flush()
                os.fsync(output.fileno())
            draft.replace(path)
    except OSError as error:
        raise click.ClickException(f"{name_output(path)} cannot be written: {error.strerror}.") from error


def name_output(path: Path) -> str:
    return "standard output" if path == STANDARD_STREAM else str(path)
