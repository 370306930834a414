"""Draws an agent's text as HTML: escaped, coloured, with hidden characters shown and risky steps marked."""

import html
import re
from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise

from django.utils.safestring import SafeString, mark_safe
from django.utils.translation import gettext as _
from pygments import token
from pygments.lexers import get_lexer_by_name

from core.placeholders import PLACEHOLDER
from core.visible_text import split_hidden

# Lexers can take quadratic time, and a browser chokes on a million elements. Past these
# limits a text is still shown whole, only more plainly.
MAX_COLOURED = 20_000
MAX_BOXES = 200
MAX_REPEATS = 8
MAX_BLANK_LINES = 5
MAX_SPACES = 100

_PADDING = re.compile(r"[ \t\n]{6,}")
_LEXERS = {"shell": "bash", "sql": "sql", "graphql": "graphql", "json": "json", "python": "python"}
_CLASSES = {
    token.Keyword: "t-keyword",
    token.Name.Builtin: "t-keyword",
    token.Name.Tag: "t-name",
    token.Name.Variable: "t-name",
    token.Literal: "t-literal",
    token.Comment: "t-comment",
}


def show_text(text: str, max_boxes: int = MAX_BOXES) -> SafeString:
    pieces: list[str] = []
    boxes = 0
    for (piece, hidden), run in groupby(split_hidden(text)):
        if not hidden:
            pieces.append(draw_placeholders(_PADDING.sub(_count_padding, html.escape(piece))))
            continue
        count = len(list(run))
        label = f"{piece} × {count}" if count > MAX_REPEATS else piece * count  # noqa: RUF001
        boxes += 1
        pieces.append(_hidden(label) if boxes <= max_boxes else f"«{label}»")
    return mark_safe("".join(pieces))


def show_name(text: str) -> SafeString:
    """For a word in a sentence or an item in a list, where a line break would make it look like two."""
    shown = re.sub(r"[\t\n]", lambda match: _hidden(repr(match[0])[1:-1]), show_text(text))
    return mark_safe(f'<bdi class="verbatim" dir="ltr">{shown}</bdi>')


def _hidden(label: str) -> str:
    return f'<span class="hidden-character">{html.escape(label)}</span>'


def draw_placeholders(escaped: str) -> SafeString:
    label = '<span class="placeholder">{} {}</span>'
    return mark_safe(PLACEHOLDER.sub(lambda each: label.format(each["kind"], each["id"][:4]), escaped))


def _count_padding(match: re.Match[str]) -> str:
    """Padding would push what follows it out of sight, so it is drawn as a count."""
    if (lines := match[0].count("\n")) > MAX_BLANK_LINES:
        return f"\n{count_blank_lines(lines - 1)}\n"
    if len(match[0].expandtabs(4)) > MAX_SPACES * (lines + 1):
        return "\n" * lines + _hidden(_("%(count)d spaces") % {"count": len(match[0]) - lines})
    return match[0]


def count_blank_lines(count: int) -> str:
    return _hidden(_("%(count)d blank lines") % {"count": count})


def show_code(text: str, language: str, marks: Iterable[tuple[int, int, str]] = ()) -> SafeString:
    """`marks` are (start, end, risk), worst first."""
    marks = list(marks)
    colours = dict(_find_colours(text, language))
    edges = {edge for start, end, _risk in marks for edge in (start, end) if 0 <= edge <= len(text)}
    pieces, colour = [], ""
    inside = {offset for each in PLACEHOLDER.finditer(text) for offset in range(each.start() + 1, each.end())}
    for start, end in pairwise(sorted({0, len(text), *colours, *edges} - inside)):
        colour = colours.get(start, colour)
        risk = next((risk for first, last, risk in marks if first <= start < last), "")
        shown = show_text(text[start:end])
        pieces.append((risk, f'<span class="{colour}">{shown}</span>' if colour else shown))
    runs = groupby(pieces, key=lambda piece: piece[0])
    return mark_safe("".join(_mark(risk, "".join(shown for _risk, shown in run)) for risk, run in runs))


def _mark(risk: str, shown: str) -> str:
    return f'<mark class="risk-{html.escape(risk)}">{shown}</mark>' if risk else shown


def _find_colours(text: str, language: str) -> Iterator[tuple[int, str]]:
    """Where each colour starts. Only offsets are taken from the lexer, so it cannot drop or alter a character."""
    if language not in _LEXERS or len(text) > MAX_COLOURED:
        return
    previous, words = "", PLACEHOLDER.sub(lambda each: "x" * len(each[0]), text)
    for offset, kind, _text in get_lexer_by_name(_LEXERS[language]).get_tokens_unprocessed(words):
        colour = next((name for family, name in _CLASSES.items() if token.is_token_subtype(kind, family)), "")
        if colour != previous and offset <= len(text):
            yield offset, colour
            previous = colour
