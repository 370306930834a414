"""Knowledge about programs: one YAML file for each family, read on first use."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import groupby
from typing import Any

from risk.programs.entries import Entry, read_entry

_PARTS = re.compile(r"[-_:.]")
_VERSION_SUFFIX = re.compile(r"(?<=[a-z])-?\d[\d.]{0,8}$|\.exe$")


@dataclass(slots=True)
class OwnPrograms:
    """The programs that a policy describes."""

    entries: Mapping[str, Entry]
    were_used: bool = False


_own: ContextVar[OwnPrograms | None] = ContextVar("own_programs", default=None)


@contextmanager
def knowing(entries: Mapping[str, Entry]) -> Iterator[OwnPrograms]:
    reset = _own.set(own := OwnPrograms(entries))
    try:
        yield own
    finally:
        _own.reset(reset)


def find_program(name: str) -> Entry | None:
    """`python3.12` is `python`, and `mkfs.ext4` is `mkfs.*`."""
    known, own = programs(), _own.get()
    for spelling in (name, _VERSION_SUFFIX.sub("", name), name.partition(".")[0] + ".*"):
        if own and spelling in own.entries:
            own.were_used = True
            return own.entries[spelling]
        if spelling in known:
            return _entry(spelling)
    return None


def redact_command(name: str) -> str:
    """A program and its subcommand, without the words that Sayso does not know: those may be operands."""
    words = (
        word if _known_words().issuperset(_PARTS.split(word.lower())) else "…" for word in name.split()[:8]
    )
    return " ".join(word for word, _ in groupby(words))


@cache
def _known_words() -> frozenset[str]:
    knowledge = str([families(), load("words.yaml")]).replace("\\n", " ").lower()
    return frozenset(["", *re.findall(r"[a-z][a-z0-9]*", knowledge)])


@cache
def programs() -> dict[str, Any]:
    return {
        name: data for family in families().values() for key, data in family.items() for name in key.split()
    }


@cache
def families() -> dict[str, dict[str, Any]]:
    names = sorted(file.name for file in files(__name__).joinpath("families").iterdir())
    return {name: load(f"families/{name}") for name in names if name.endswith(".yaml")}


def load(path: str) -> Any:
    import yaml  # here, so that importing `policy` stays cheap

    # Base loaders keep every scalar a string, which programs called `true` and `yes` need.
    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    return yaml.load(files(__name__).joinpath(path).read_text(encoding="utf-8"), loader)


@cache
def _entry(name: str) -> Entry:
    return read_entry(programs()[name])
