"""Word lists, kept as text files under data/: a [heading], then words. A comment starts with #."""

from functools import cache
from importlib.resources import files


@cache
def load_words(name: str) -> dict[str, frozenset[str]]:
    sections: dict[str, list[str]] = {}
    words: list[str] = []
    for line in files("risk").joinpath("data", f"{name}.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            words = sections.setdefault(line.strip("[]"), [])
        else:
            words.extend(line.partition("#")[0].split())
    return {heading: frozenset(words) for heading, words in sections.items()}
