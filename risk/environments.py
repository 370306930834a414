"""Which environments are production."""

import re

PRODUCTION_WORDS = frozenset({"prod", "production", "prd", "live"})
NEGATIONS = frozenset({"non", "not", "no", "pre"})
WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")


def is_production(environment: str) -> bool:
    """Any name with a word for it: eu-prod and prod1, but not pre-prod."""
    words = [word.lower() for word in WORD.findall(environment)]
    return environment.lower() in PRODUCTION_WORDS or any(
        word in PRODUCTION_WORDS and before not in NEGATIONS
        for before, word in zip(["", *words], words, strict=False)
    )
