"""The two entries of a request's context that quote a conversation, which nobody wrote for a reviewer's eyes."""

from collections.abc import Mapping
from typing import Any

from core.masking import CUT, Masker

ASKED, SAID = "user_asked", "model_said"
MAX_LENGTH = 2000


def split_conversation(context: Mapping[str, Any]) -> tuple[dict[str, str], dict[str, Any]]:
    """The quotations, and the rest."""
    quoted = {name: context[name] for name in (ASKED, SAID) if isinstance(context.get(name), str)}
    return quoted, {name: value for name, value in context.items() if name not in quoted}


def mask_conversation(context: Mapping[str, Any]) -> dict[str, Any]:
    """What is stored. The model may repeat a secret without the words that gave it away in the request."""
    quoted, _ = split_conversation(context)
    cut = {name: text[:MAX_LENGTH] + CUT * (len(text) > MAX_LENGTH) for name, text in quoted.items()}
    mask = Masker(cut)
    return {**context, **{name: mask(text) for name, text in cut.items()}}
