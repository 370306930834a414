"""Draws an agent's text as HTML: escaped, coloured, with hidden characters shown and risky steps marked."""

import difflib
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise
from typing import Any, NamedTuple

from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe
from django.utils.translation import gettext as _
from pygments import token
from pygments.lexers import get_lexer_by_name

from approvals.visible_text import split_hidden

# Lexers and difflib can take quadratic time. A longer text is still shown whole, only more plainly.
MAX_COLOURED = 20_000
MAX_DIFF_LINES = 1000
MAX_BLANK_LINES = 5
MAX_SPACES = 100

_PADDING = re.compile(r"[ \t\n]{6,}")
_LEXERS = {"shell": "bash", "sql": "sql", "graphql": "graphql", "json": "json"}
_CLASSES = {
    token.Keyword: "t-keyword",
    token.Name.Builtin: "t-keyword",
    token.Name.Tag: "t-name",
    token.Name.Variable: "t-name",
    token.Literal: "t-literal",
    token.Comment: "t-comment",
}


class DiffLine(NamedTuple):
    kind: str
    html: SafeString


def show_text(text: str) -> SafeString:
    pieces = (
        _hidden(piece) if hidden else _PADDING.sub(_count_padding, escape(piece))
        for piece, hidden in split_hidden(text)
    )
    return mark_safe("".join(pieces))


def _hidden(label: str) -> str:
    return f'<span class="hidden-character">{escape(label)}</span>'


def _count_padding(match: re.Match[str]) -> str:
    """Padding would push what follows it out of sight, so it is drawn as a count."""
    if (lines := match[0].count("\n")) > MAX_BLANK_LINES:
        return "\n" + _hidden(_("%(count)d blank lines") % {"count": lines - 1}) + "\n"
    if len(match[0].expandtabs(4)) > MAX_SPACES * (lines + 1):
        return "\n" * lines + _hidden(_("%(count)d spaces") % {"count": len(match[0]) - lines})
    return match[0]


def show_code(text: str, language: str, marks: Iterable[Sequence[Any]] = ()) -> SafeString:
    """`marks` are (start, end, risk), worst first."""
    marks = list(marks)
    colours = dict(_find_colours(text, language))
    edges = {edge for start, end, _risk in marks for edge in (start, end) if 0 <= edge <= len(text)}
    pieces, colour = [], ""
    for start, end in pairwise(sorted({0, len(text), *colours, *edges})):
        colour = colours.get(start, colour)
        risk = next((risk for first, last, risk in marks if first <= start < last), "")
        html = show_text(text[start:end])
        pieces.append((risk, f'<span class="{colour}">{html}</span>' if colour else html))
    runs = (
        (risk, "".join(html for _risk, html in run))
        for risk, run in groupby(pieces, key=lambda piece: piece[0])
    )
    return mark_safe(
        "".join(f'<mark class="risk-{escape(risk)}">{html}</mark>' if risk else html for risk, html in runs)
    )


def show_diff(before: str, after: str) -> list[DiffLine]:
    """Every line of both texts; none is folded away."""
    old, new = (text.split("\n") if text else [] for text in (before, after))
    steps: Sequence[tuple[str, int, int, int, int]] = [("replace", 0, len(old), 0, len(new))]
    if max(len(old), len(new)) <= MAX_DIFF_LINES:
        steps = difflib.SequenceMatcher(None, old, new).get_opcodes()
    lines = []
    for step, old_start, old_end, new_start, new_end in steps:
        kind = "same" if step == "equal" else "removed"
        lines += [DiffLine(kind, show_text(line)) for line in old[old_start:old_end]]
        if step != "equal":
            lines += [DiffLine("added", show_text(line)) for line in new[new_start:new_end]]
    return lines


def _find_colours(text: str, language: str) -> Iterator[tuple[int, str]]:
    """Where each colour starts. Only offsets are taken from the lexer, so it cannot drop or alter a character."""
    if language not in _LEXERS or len(text) > MAX_COLOURED:
        return
    previous = ""
    for offset, kind, _text in get_lexer_by_name(_LEXERS[language]).get_tokens_unprocessed(text):
        colour = next((name for family, name in _CLASSES.items() if token.is_token_subtype(kind, family)), "")
        if colour != previous and offset <= len(text):
            yield offset, colour
            previous = colour
