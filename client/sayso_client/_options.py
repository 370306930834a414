import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any, Literal, TypedDict

from . import _json

Facts = Mapping[str, Any]


class Options(TypedDict, total=False):
    """What may be said about a call, besides its tool and arguments."""

    reason: str
    """Why the agent wants this. Shown to the reviewer as unverified."""
    impact: str
    """What the call touches, in the agent's words."""
    context: Mapping[str, Any]
    """Anything else for the reviewer."""
    attachments: Sequence[Mapping[str, str]]
    """Links for the reviewer, each with `name`, `media_type` and `url`."""
    facts: Facts | Callable[[str, dict[str, Any]], Facts | Awaitable[Facts]]
    """What must still hold when the call runs. A function gets the tool and its arguments, and is called
    before the review and again before the approval is used. Each must stay the same, unless it is a `Count`."""
    environment: str
    run: str
    """The thread or conversation, which a person can stop or steer."""
    on_behalf_of: str
    risk: Literal["low", "medium", "high", "forbidden"]
    """Raises the assessed risk; never lowers it."""
    timeout_seconds: int
    """Shortens the time that people have to decide."""
    key: str
    """Names one call, so that asking again finds the same request and the call runs at most once."""
    retry_failed: bool
    """If the call under `key` ran and failed, ask anew instead of raising `AlreadyRan`."""
    on_pending: Callable[[Any], object]
    """Called with a `Request`, or a `Question`, when it starts to wait for a person."""


def check_options(options: Options) -> Options:
    if unknown := options.keys() - Options.__optional_keys__:
        raise TypeError(f"Unknown option: {', '.join(sorted(unknown))}")
    return options


def digest(*parts: object) -> str:
    import hashlib  # It loads OpenSSL, which the hook's run after a call can mostly do without.

    return hashlib.sha256(_json.canonical(list(parts)).encode()).hexdigest()


def name_run(name: object) -> str:
    """Frameworks allow any thread id; Sayso allows a few characters. Distinct ids stay distinct."""
    text = str(name)
    if re.fullmatch(r"[A-Za-z0-9._:-]{1,200}", text) and text.strip("."):
        return text
    return f"{re.sub(r'[^A-Za-z0-9._:-]', '_', text)[:100]}-{digest(text)[:16]}"
