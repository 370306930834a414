"""Says what an edit changed, at the depth where it changed: a member of an object, a line of a text."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest
from typing import Any

from core import jsontext
from core.visible_text import one_line, reveal

SHORT = 200
MAX_QUOTED = 2000
CONTEXT = 40


def describe_changes(before: Mapping[str, Any], after: Mapping[str, Any]) -> list[str]:
    return list(_compare_objects("", before, after))


def _compare(path: str, old: Any, new: Any) -> Iterator[str]:
    if jsontext.same(old, new):
        return
    if max(len(jsontext.dumps(old)), len(jsontext.dumps(new))) <= SHORT:
        yield f"{_name(path)} changed from {_quote(old)} to {_quote(new)}"
    elif isinstance(old, dict) and isinstance(new, dict):
        yield from _compare_objects(f"{path}.", old, new)
    elif isinstance(old, list) and isinstance(new, list):
        yield from _compare_lists(path, old, new)
    elif isinstance(old, str) and isinstance(new, str):
        yield from _compare_texts(path, old, new)
    else:
        yield f"{_name(path)} changed from {_quote(old)} to {_quote(new)}"


def _compare_objects(prefix: str, old: Mapping[str, Any], new: Mapping[str, Any]) -> Iterator[str]:
    yield from (f"{_name(prefix + name)} was removed" for name in old if name not in new)
    for name, value in new.items():
        if name in old:
            yield from _compare(prefix + name, old[name], value)
        else:
            yield f"{_name(prefix + name)} was added as {_quote(value)}"


def _compare_lists(path: str, old: list[Any], new: list[Any]) -> Iterator[str]:
    for gone, come in _find_differences(list(map(jsontext.dumps, old)), list(map(jsontext.dumps, new))):
        for was, now in zip(gone, come, strict=False):
            yield from _compare(f"{path}[{was}]", old[was], new[now])
        yield from (
            f"{_name(f'{path}[{was}]')}, {_quote(old[was])}, was removed" for was in gone[len(come) :]
        )
        yield from (f"{_name(f'{path}[{now}]')} was added as {_quote(new[now])}" for now in come[len(gone) :])


def _compare_texts(path: str, old: str, new: str) -> Iterator[str]:
    old_lines, new_lines = old.split("\n"), new.split("\n")
    for gone, come in _find_differences(old_lines, new_lines):
        was, now = "\n".join(old_lines[gone.start : gone.stop]), "\n".join(new_lines[come.start : come.stop])
        if not gone:
            yield f"{_lines(come)} of {_name(path)} added as {_quote(now)}"
        elif not come:
            yield f"{_lines(gone)} of {_name(path)}, {_quote(was)}, removed"
        else:
            for before, after in _narrow(was, now):
                yield f"{_lines(gone)} of {_name(path)} changed from {_quote(before)} to {_quote(after)}"


def _find_differences(old: Sequence[str], new: Sequence[str]) -> list[tuple[range, range]]:
    """The stretches of `old` that differ, each with the stretch of `new` that stands in its place.

    difflib takes quadratic time or worse, and this runs whenever an edited request is read.
    """
    gone, come = range(len(old)), range(len(new))
    found = []
    while gone and come:
        if old[gone[0]] == new[come[0]]:
            gone, come = gone[1:], come[1:]
            continue
        skipped, added = _find_next_shared(old, new, gone, come)
        found.append((gone[:skipped], come[:added]))
        gone, come = gone[skipped:], come[added:]
    return [*found, (gone, come)] if gone or come else found


def _find_next_shared(old: Sequence[str], new: Sequence[str], gone: range, come: range) -> tuple[int, int]:
    """How far into each stretch they first have a member in common, in time linear in that distance."""
    seen_old: dict[str, int] = {}
    seen_new: dict[str, int] = {}
    for step, (was, now) in enumerate(zip_longest(gone, come)):
        if was is not None:
            seen_old.setdefault(old[was], step)
        if now is not None:
            seen_new.setdefault(new[now], step)
            if new[now] in seen_old:
                return seen_old[new[now]], seen_new[new[now]]
        if was is not None and old[was] in seen_new:
            return seen_old[old[was]], seen_new[old[was]]
    return len(gone), len(come)


def _narrow(old: str, new: str) -> list[tuple[str, str]]:
    """The parts of two texts that differ, with a little of what surrounds them."""
    if max(len(old), len(new)) <= SHORT:
        return [(old, new)]
    was, now = _drop_shared_ends(old, new)
    if max(len(was), len(now)) <= MAX_QUOTED:
        return [(was, now)]
    old_words, new_words = re.split(r"(?<=[\s,])", old), re.split(r"(?<=[\s,])", new)

    def surround(words: list[str], places: range) -> str:
        return "".join(words[max(0, places.start - 3) : places.stop + 3])

    return [
        _drop_shared_ends(surround(old_words, gone), surround(new_words, come))
        for gone, come in _find_differences(old_words, new_words)
    ]


def _drop_shared_ends(old: str, new: str) -> tuple[str, str]:
    head = _count_shared(old, new)
    tail = _count_shared(old[head:][::-1], new[head:][::-1])
    start, cut = max(0, head - CONTEXT), max(0, tail - CONTEXT)

    def shorten(text: str) -> str:
        return ("…" if start else "") + text[start : len(text) - cut] + ("…" if cut else "")

    return shorten(old), shorten(new)


def _count_shared(old: str, new: str) -> int:
    differing = (place for place, (was, now) in enumerate(zip(old, new, strict=False)) if was != now)
    return next(differing, min(len(old), len(new)))


def _lines(places: range) -> str:
    return f"line {places.stop}" if len(places) == 1 else f"lines {places.start + 1} to {places.stop}"


def _name(path: str) -> str:
    return f"`{one_line(path, 80)}`"


def _quote(value: object) -> str:
    """Keeps runs of spaces, since an edit may change nothing but indentation."""
    text = jsontext.dumps(value)
    if len(text) > MAX_QUOTED:
        text = f"{text[: MAX_QUOTED // 2]} … {text[-MAX_QUOTED // 2 :]}"
    return reveal(text)
