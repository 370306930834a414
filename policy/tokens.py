"""What a token looks like, and what a search for one looks like."""

import re
from collections.abc import Iterable, Iterator

from policy.paths import places

ISSUED_TOKEN = (
    r"(?<![A-Za-z0-9])(?P<value>(?:sayso_(?:agent|user)_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|whsec_"
    r"|[sr]k_(?:live|test)_|sk-|AIza|ya29\.|eyJ)[\w.+/=-]{8,}|A[KS]IA[A-Z0-9]{8,}"
    r"|(?:npm_|hf_|pypi-|shpat_|do[opr]_v1_|hvs\.|SG\.)[A-Za-z0-9]{20}[\w.-]*)"
)

_ISSUED = re.compile(ISSUED_TOKEN)
# Base64 has slashes, or dashes and underscores, so a key can look like a path or a name.
_JOINED_WORDS = re.compile(r"[A-Za-z0-9+/_-]{20,}")
_PART = re.compile(r"[A-Za-z0-9+]+")
PLAIN_PART = re.compile(r"[A-Za-z][a-z]{2,}\d*|[A-Za-z]?\d{2,}|v\d")
_SYLLABLE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|\d+")
_CHANGE_OF_CLASS = re.compile(r"(?=[0-9][A-Za-z]|[A-Za-z][0-9]|[A-Z]{2}[a-z])")

_LONGEST_PATTERN = 1000
_REGEX_SYNTAX = re.compile(r"\(\?[a-z]*[:)]|\\[a-zA-Z]|\[[^\]]{0,40}\]|\{[\d,]*\}")
_SOUGHT_NAME = re.compile(
    r"""
      ([A-Z0-9]+_)*(PASSWORD|PASSWD|SECRET|TOKEN|CREDENTIAL|(API|ACCESS|PRIVATE|SECRET)_?KEY)S?(_KEY(_[A-Z]+)?)?
    | ([A-Z0-9]*_)+(KEY|PASS|PWD|DSN|TOKEN|SECRET|PASSWORD) | (DATABASE|DB|REDIS|MONGO(DB)?)_UR[LI]
    | (?i:((aws|db|client|jwt|admin|root)_)?(passw(or)?d|secret|(api|secret_access|access|private|secret)[ _-]?key))
    | (?i:(api|access|auth)_token) | (BEGIN\ )?([A-Z]+\ )?PRIVATE\ KEY | BEGIN\ (RSA|OPENSSH)
    | A[KS]IA | gh[pousr]_ | github_pat_? | glpat | xox[a-z]? | [sr]k_live_? | sk(-ant|-proj)? | AIza
    """,
    re.VERBOSE,
)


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


def seeks_credentials(
    patterns: Iterable[str], folders: Iterable[str], filters: Iterable[str], *, cwd: str | None
) -> bool:
    """Whether a search of many files is for a credential's name, and is not confined to source code.

    `PASSWORD=` and `api_key|secret` find values. `def reset_password` finds code.
    """
    picked = [each.lower() for each in filters if not each.startswith("!")]
    if picked and all(map(places.holds_source, picked)):
        return False
    # Only the part below the working folder counts, since a whole project may stand in ~/src.
    below = (f"{folder}/".removeprefix(f"{cwd}/").rstrip("/").lower() for folder in folders)
    if all(places.holds_source(path.rpartition("/")[2] if path[:1] in "/~" else path) for path in below):
        return False
    bare = (_REGEX_SYNTAX.sub("", pattern[:_LONGEST_PATTERN]) for pattern in patterns)
    sought = (re.sub(r"[^\w -]", "", each).strip(" -") for text in bare for each in re.split(r"[|\n]", text))
    return any(len(name) < 60 and _SOUGHT_NAME.fullmatch(name.removeprefix("export ")) for name in sought)
