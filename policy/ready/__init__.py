"""The policies that ship with Sayso."""

from dataclasses import dataclass
from importlib.resources import files

NAMES = ("coding", "operations", "rendering", "support")


@dataclass(frozen=True, slots=True)
class ReadyPolicy:
    name: str
    title: str
    summary: str
    text: str


def ready_policies() -> list[ReadyPolicy]:
    return [_describe(name) for name in NAMES]


def _read(name: str) -> str:
    return files(__name__).joinpath(f"{name}.yaml").read_text(encoding="utf-8")


def _describe(name: str) -> ReadyPolicy:
    """The first line of the file is its title, and the rest of that comment its summary."""
    text = _read(name)
    title, *summary = (line.removeprefix("# ") for line in text.partition("\n\n")[0].splitlines())
    return ReadyPolicy(name, title, " ".join(summary), text)


BUILTIN_TEXT = _read("builtin")
