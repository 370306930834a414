"""What a sed script does besides printing."""

import re

from policy.terms import Operation

_LINE_NUMBER = r"[+~]?\d++(?:~\d++)?|\$(?:\w{2,}+(?=[,p;]|$))?"  # `$name` is the shell's variable
_MATCHING = "|".join(
    rf"{opener}(?>(?:[^{opener[-1]}\\\n]|\\.)*){opener[-1]}" for opener in ("/", r"\\#", r"\\%")
)
_ADDRESS = rf"(?:{_LINE_NUMBER}|(?:{_MATCHING})[IM]*)"
_ADDRESSES = re.compile(rf"[\s;]*+(?:{_ADDRESS}(?:\s*+,\s*+{_ADDRESS})?)?[ \t!]*+")
_PLAIN = re.compile(r"[{}=dDgGhHnNpPxzF]|[lqQ] *\d*|[:btT][ \t]*[\w.-]*|#.*|[aic](?>(?:\\\n|\\.|.)*)|\Z")
_WITH_ARGUMENT = re.compile(r"([rRwWe])[ \t]*(.*)")
_SUBSTITUTION = re.compile(
    r"[sy]([^\n\\])((?>(?:\\.|(?!\1)[^\\])*))\1(?>(?:\\.|(?!\1)[^\\])*)\1([gpiImMe\d]*+)", re.DOTALL
)
_OPERATIONS = {"r": Operation.READ, "w": Operation.WRITE, "e": Operation.EXECUTE}


class SedError(Exception):
    pass


def read_sed(script: str) -> list[tuple[Operation, str]]:
    """The files that it reads and writes, and the commands that it runs."""
    actions, position = [], 0
    while position < len(script) and (addresses := _ADDRESSES.match(script, position)):
        position = addresses.end()
        if found := _SUBSTITUTION.match(script, position):
            if "e" in found[3]:
                actions.append((Operation.EXECUTE, ""))
        elif found := _WITH_ARGUMENT.match(script, position):
            actions.append((_OPERATIONS[found[1].lower()], found[2]))
        elif not (found := _PLAIN.match(script, position)):
            raise SedError
        # Inside brackets a delimiter does not delimit, which would shift everything after it.
        patterns = re.sub(r"\\.", "", addresses[0] + (found[2] if found.re is _SUBSTITUTION else ""))
        if patterns.rfind("[") > patterns.rfind("]"):
            raise SedError
        position = found.end()
    return actions
