"""Compressors, which work out the name of the file that they write."""

import re
from collections.abc import Iterator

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
_PACKED = re.compile(r"(\.(gz|z|zz|bz2?|xz|lzma|lz|zst|lz4|br)|[-_]z|-gz)$", re.IGNORECASE)
_PACKED_TAR = re.compile(r"\.t(gz|az|bz2?|xz|lz|zst)$", re.IGNORECASE)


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
            for name in _name_outputs(invocation, file.text):
                invocation.note_replaced(file.with_text(name))


def _name_outputs(invocation: Invocation, name: str) -> Iterator[str]:
    arguments, program = invocation.arguments, invocation.name.rpartition("/")[2]
    unpacks = "un" in program or arguments.has("-d", "--decompress", "--uncompress")
    if program == "lz4" and len(arguments.operands) == 2:
        yield arguments.operands[1].text
        return
    for each in [name, f"{name.rstrip('/')}/**/*"] if arguments.has("-r") else [name]:
        if unpacks or (program == "lz4" and each.endswith(".lz4")):
            # `gunzip a` unpacks a.gz, and `bunzip2 a` writes a.out.
            yield _PACKED_TAR.sub(".tar", each) if _PACKED_TAR.search(each) else _PACKED.sub("", each)
            if program.startswith("b") and not (_PACKED.search(each) or _PACKED_TAR.search(each)):
                yield f"{each}.out"
        else:
            yield each + _SUFFIXES.get(program, "")
