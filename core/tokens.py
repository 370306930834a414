"""What a token looks like."""

import re
from collections.abc import Iterator

LONG_PREFIXES = (
    r"sayso_(?:agent|user)_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|whsec_"
    r"|[sr]k_(?:live|test)_|sk-|AIza|ya29\."
)
SHORT_PREFIXES = r"npm_|hf_|pypi-|shpat_|do[opr]_v1_|hvs\."
"""Ordinary names begin like these too."""
ISSUED_TOKEN = (
    rf"(?<![A-Za-z0-9])(?P<value>(?:{LONG_PREFIXES}|eyJ)[\w.+/=-]{{8,}}|A[KS]IA[A-Z0-9]{{8,}}"
    rf"|(?:{SHORT_PREFIXES}|SG\.)[A-Za-z0-9]{{20}}[\w.-]*)"
)

_ISSUED = re.compile(ISSUED_TOKEN)
# Base64 has slashes, or dashes and underscores, so a key can look like a path or a name.
_JOINED_WORDS = re.compile(r"[A-Za-z0-9+/_-]{20,}")
_PART = re.compile(r"[A-Za-z0-9+]+")
PLAIN_PART = re.compile(r"[A-Za-z][a-z]{2,}\d*|[A-Za-z]?\d{2,}|v\d")
_SYLLABLE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|\d+")
_CHANGE_OF_CLASS = re.compile(r"(?=[0-9][A-Za-z]|[A-Za-z][0-9]|[A-Z]{2}[a-z])")


def holds_issued_token(text: str) -> bool:
    """By the prefixes that services give theirs. `sk-learn-tutorial` is only words."""
    return any(
        not found[0].startswith("sk-") or re.search(r"[A-Za-z0-9]{16}", found[0])
        for found in _ISSUED.finditer(text)
    )


def find_base64(text: str, *, fewest_parts: int = 1) -> Iterator[tuple[int, int]]:
    for match in _JOINED_WORDS.finditer(text):
        odd = [part for part in _PART.finditer(text, *match.span()) if not PLAIN_PART.fullmatch(part[0])]
        if len(odd) >= fewest_parts and _looks_like_base64(text[odd[0].start() : odd[-1].end()]):
            yield odd[0].start(), odd[-1].end()


def looks_random(word: str) -> bool:
    return len(_CHANGE_OF_CLASS.findall(word[:200])) >= 4


def _looks_like_base64(text: str) -> bool:
    """Its case changes every few characters, as that of words, dates and hexadecimal ids does not."""
    syllables = _SYLLABLE.findall(text)
    is_choppy = len(syllables) >= 8 and sum(map(len, syllables)) < 3.3 * len(syllables)
    return is_choppy and re.search("[a-z][A-Z]|[0-9][A-Z][a-z]", text) is not None
