"""Compressors, which work out the name of the file that they write."""

from collections.abc import Iterator
from typing import NamedTuple

from risk.paths.changes import has_wildcard
from risk.programs.effects import EFFECTS
from risk.shell.invocation import Invocation
from risk.shell.roles import apply_roles

_SUFFIXES = {
    **dict.fromkeys(("gzip", "gunzip", "pigz"), ".gz"),
    **dict.fromkeys(("bzip2", "bunzip2"), ".bz2"),
    **dict.fromkeys(("xz", "unxz"), ".xz"),
    **dict.fromkeys(("zstd", "unzstd"), ".zst"),
    "lz4": ".lz4",
    "brotli": ".br",
}
_ENDINGS = (
    ".gz",
    ".z",
    ".zz",
    ".bz",
    ".bz2",
    ".xz",
    ".lzma",
    ".lz",
    ".zst",
    ".lz4",
    ".br",
    "-z",
    "_z",
    "-gz",
)
_TAR_ENDINGS = (".tgz", ".taz", ".tbz", ".tbz2", ".txz", ".tlz", ".tzst")


class _Output(NamedTuple):
    name: str
    endings: tuple[str, ...] = ()
    """As a `Change` has them."""


def compress(invocation: Invocation) -> None:
    """Only by force do they replace a file that is in the way."""
    apply_roles(invocation)
    arguments = invocation.arguments
    if (
        invocation.entry.does == EFFECTS["files"]
        and arguments.has("-f", "--force")
        and not arguments.has("-o")
    ):
        for file in arguments.operands:
            for name, endings in _name_outputs(invocation, file.text):
                invocation.note_replaced(file.with_text(name), endings)


def _name_outputs(invocation: Invocation, name: str) -> Iterator[_Output]:
    arguments, program = invocation.arguments, invocation.name.rpartition("/")[2]
    unpacks = "un" in program or arguments.has("-d", "--decompress", "--uncompress")
    if program == "lz4" and len(arguments.operands) == 2:
        yield _Output(arguments.operands[1].text)
        return
    for each in [name, f"{name.rstrip('/')}/**/*"] if arguments.has("-r") else [name]:
        if unpacks or (program == "lz4" and each.endswith(".lz4")):
            yield from _name_unpacked(program, each)
        else:
            yield _Output(each + _SUFFIXES.get(program, ""))


def _name_unpacked(program: str, name: str) -> Iterator[_Output]:
    """`*.gz` unpacks to `*`, but replaces only the files that have a packed namesake."""
    ending = next((name[-len(each) :] for each in _ENDINGS + _TAR_ENDINGS if name.lower().endswith(each)), "")
    stem = name.removesuffix(ending)
    if ending.lower() in _TAR_ENDINGS:
        yield _Output(f"{stem}.tar")
    elif ending:
        yield _Output(stem, (ending,) if has_wildcard(stem) else ())
    else:
        # `gunzip a` unpacks a.gz, and `bunzip2 a` writes a.out.
        if name.endswith("*"):
            yield _Output(name, (*_ENDINGS, *map(str.upper, _ENDINGS)))
            yield _Output(f"{name}.tar")
        else:
            yield _Output(name)
        if program.startswith("b"):
            yield _Output(f"{name}.out")
