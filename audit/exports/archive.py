"""Zip files in bounded memory: written as a stream, and read without trusting them."""

import io
import zipfile
import zlib
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

from core.errors import LogError

MEBIBYTE = 1024 * 1024
MAX_LINE_BYTES = 32 * MEBIBYTE
CHUNK_BYTES = 64 * 1024

_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, OSError, OverflowError, ValueError)


class Unreadable(LogError):
    def __init__(self, problem: str) -> None:
        super().__init__(f"This is not a readable export: {problem}.")


def stream_zip(files: Mapping[str, Iterable[bytes]], *, made_at: datetime) -> Iterator[bytes]:
    """Each file's content is asked for only once the file before it is complete."""
    pipe = _Pipe()
    with zipfile.ZipFile(pipe, "w") as archive:
        for name, pieces in files.items():
            info = zipfile.ZipInfo(name, made_at.timetuple()[:6])
            info.compress_type = zipfile.ZIP_DEFLATED
            with archive.open(info, "w", force_zip64=True) as file:
                for piece in pieces:
                    file.write(piece)
                    if len(pipe.written) >= CHUNK_BYTES:
                        yield pipe.drain()
    yield pipe.drain()


class Archive:
    def __init__(self, zip: zipfile.ZipFile) -> None:
        self._zip = zip

    def __contains__(self, name: str) -> bool:
        return name in self._zip.namelist()

    def read(self, name: str, *, limit: int) -> bytes:
        with self._open(name) as file:
            if len(content := file.read(limit + 1)) > limit:
                raise Unreadable(f"{name} is over the limit of {limit:,} bytes")
        return content

    def lines(self, name: str) -> Iterator[bytes]:
        with self._open(name) as file:
            while line := file.readline(MAX_LINE_BYTES + 1):
                if len(line) > MAX_LINE_BYTES:
                    raise Unreadable(
                        f"a line of {name} is over the limit of {MAX_LINE_BYTES // MEBIBYTE} MiB"
                    )
                yield line

    @contextmanager
    def _open(self, name: str) -> Iterator[io.BufferedReader]:
        try:
            member: Any = self._zip.open(name)
            with io.BufferedReader(member, CHUNK_BYTES) as file:
                yield file
        except _DAMAGE as error:
            raise Unreadable(f"{name} is damaged ({error}). Fetch the file again") from None


@contextmanager
def open_zip(path: Path, names: Collection[str], *, optional: Collection[str] = ()) -> Iterator[Archive]:
    """The zip at `path`, which must hold these files and no others. Nothing is unpacked to disk."""
    with _Wary(path) as file:
        try:
            archive = zipfile.ZipFile(file)
        except _DAMAGE:
            raise Unreadable("it is not a zip file, or was damaged or cut short. Fetch it again") from None
        file.is_wary = False
        with archive:
            _check_members(archive.infolist(), [*names, *({*optional} & {*archive.namelist()})])
            yield Archive(archive)


def _check_members(members: list[zipfile.ZipInfo], names: Collection[str]) -> None:
    found, expected = Counter(member.filename for member in members), Counter(list(names))
    for name in expected - found:
        raise Unreadable(f"{name} is missing")
    # A second file of one name would let the verifier check one while a person opens the other.
    for name in found - expected:
        raise Unreadable(f"it holds an extra file, {name[:80]!r}")
    for member in members:
        # zipfile unpacks the other methods without any bound on memory.
        if member.flag_bits & 1 or member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise Unreadable(f"{member.filename} is encrypted, or compressed by a method other than deflate")


class _Wary(io.FileIO):
    """zipfile reads the whole list of files at once, however long the zip says that it is."""

    is_wary = True

    def read(self, size: int | None = -1) -> bytes:
        if self.is_wary and size is not None and size > MEBIBYTE:
            raise Unreadable("its list of files is far longer than an export's")
        return super().read(size)


class _Pipe(io.RawIOBase):
    def __init__(self) -> None:
        self.written = bytearray()

    def write(self, data: Any) -> int:
        self.written += data
        return len(data)

    def drain(self) -> bytes:
        chunk, self.written = bytes(self.written), bytearray()
        return chunk
