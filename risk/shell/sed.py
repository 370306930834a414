"""What a sed script does besides printing."""

import re

from risk.enums import Operation

# Inside brackets a delimiter does not delimit, and a backslash does not escape.
_BRACKETS = r"\[\^?+\]?+(?>(?:\[:\w+:\]|[^\]\[\n]|\[(?![.=:]))*)\]"
_LINE_NUMBER = r"[+~]?\d++(?:~\d++)?|\$"
_MATCHING = "|".join(
    rf"{opener}(?>(?:[^{opener[-1]}\\\n\[]|\\.|{_BRACKETS})*){opener[-1]}" for opener in ("/", r"\\#", r"\\%")
)
_ADDRESS = rf"(?:{_LINE_NUMBER}|(?:{_MATCHING})[IM]*)"
_ADDRESSES = re.compile(rf"[\s;]*+(?:{_ADDRESS}(?:\s*+,\s*+{_ADDRESS})?)?[ \t!]*+")
_PLAIN = re.compile(r"[{}=dDgGhHnNpPxzF]|[lqQ] *\d*|[:btT][ \t]*[\w.-]*|#.*|[aic](?>(?:\\\n|\\.|.)*)|\Z")
_WITH_ARGUMENT = re.compile(r"([rRwWe])[ \t]*(.*)")
_TEXT = r"(?>(?:\\[\s\S]|(?!\1)[^\\])*)\1"
_PATTERN = rf"(?>(?:\\.|{_BRACKETS}|(?!\1)[^\\\[])*)\1"
_SUBSTITUTION = re.compile(rf"s([^\n\\\[\]]){_PATTERN}{_TEXT}([gpiImMe\d]*)")
_TRANSLATION = re.compile(rf"y([^\n\\]){_TEXT}{_TEXT}")
_OPERATIONS = {"r": Operation.READ, "w": Operation.WRITE, "e": Operation.EXECUTE}
_EVERY_LINE = r"(?:1\s*,\s*\$|/(?:\^|\$|\^?\.\*?)/)?"
_EMPTYING = re.compile(rf"(?:^|[;\n]) *{_EVERY_LINE} *(?:[dDQz]|s(\W)\^?\.[*+]\$?\1\1g?) *(?:$|[;\n])")
_BLOCK = re.compile(r"\{[^{}]*\}")


class SedError(Exception):
    pass


def read_sed(script: str) -> list[tuple[Operation, str]]:
    """The files that it reads and writes, and the commands that it runs."""
    actions, position = [], 0
    while position < len(script) and (addresses := _ADDRESSES.match(script, position)):
        position = addresses.end()
        if found := _SUBSTITUTION.match(script, position):
            if "e" in found[2]:
                actions.append((Operation.EXECUTE, ""))
        elif found := _WITH_ARGUMENT.match(script, position):
            actions.append((_OPERATIONS[found[1].lower()], found[2]))
        elif not (found := _PLAIN.match(script, position) or _TRANSLATION.match(script, position)):
            raise SedError
        position = found.end()
    return actions


def prints_nothing(script: str, *, is_quiet: bool) -> bool:
    """In place, such a script empties the file."""
    script = " ".join(filter(None, script.split(" ")))
    return not re.search("[pP]", script) if is_quiet else bool(_EMPTYING.search(_BLOCK.sub("{}", script)))
