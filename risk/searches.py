"""Searches that look for credentials."""

import re
from collections.abc import Iterable

from risk.paths import places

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
