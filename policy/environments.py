"""Which environments are production."""

import re

from policy.globs import Globs

PRODUCTION_WORDS = frozenset({"prod", "production", "prd", "live"})
NEGATIONS = frozenset({"non", "not", "no", "pre"})
WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")


def is_production(environment: str, listed: Globs | None = None) -> bool:
    """Those that the policy lists, or else any name with a word for it: eu-prod and prod1, but not pre-prod."""
    if listed is not None:
        return listed.match(environment)
    words = [word.lower() for word in WORD.findall(environment)]
    return environment.lower() in PRODUCTION_WORDS or any(
        word in PRODUCTION_WORDS and before not in NEGATIONS
        for before, word in zip(["", *words], words, strict=False)
    )
