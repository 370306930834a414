"""What led to a call: the person's last request, and what the model said as it made the call."""

from typing import NamedTuple

from ._options import Options

ASKED, SAID = "user_asked", "model_said"
_HEAD_CHARACTERS = 1500
_TAIL_CHARACTERS = 490


class Conversation(NamedTuple):
    asked: str = ""
    said: str = ""

    def add_to(self, options: Options) -> None:
        """Context is no part of what is approved, or of what makes a call the same call."""
        texts = {name: _shorten(text.strip()) for name, text in ((ASKED, self.asked), (SAID, self.said))}
        if given := {name: text for name, text in texts.items() if text}:
            options["context"] = given | dict(options.get("context") or {})


def join_text(content: object) -> str:
    """A message's content is a string or a list of parts. Pictures, thoughts and tool calls are left out."""
    parts = content if isinstance(content, list | tuple) else [content]
    texts = (part.get("text") if isinstance(part, dict) else part for part in parts)
    return "\n".join(text for text in texts if isinstance(text, str) and text)


def _shorten(text: str) -> str:
    if len(text) > _HEAD_CHARACTERS + _TAIL_CHARACTERS:
        # Only whole lines of the end, since Sayso knows a secret by the words before it.
        _, _, tail = text[-_TAIL_CHARACTERS:].partition("\n")
        text = f"{text[:_HEAD_CHARACTERS]}…\n{tail}".rstrip()
    return text.encode(errors="replace").decode()
