"""Signs in a held command's words that it is worse than is known."""

import re
from collections.abc import Sequence
from dataclasses import replace

from risk.enums import Operation, Risk
from risk.paths import excerpt
from risk.programs.vocabulary import vocabulary
from risk.shell.arguments import LONGEST_SUBCOMMAND
from risk.shell.invocation import Invocation
from risk.shell.values import Value
from risk.steps import Step

_PRODUCTION = re.compile(r"(?<![a-z])(?<!non-)(?<!pre-)prod(uction)?(?![a-z])", re.IGNORECASE)
_DOCUMENT = re.compile(r"\.(md|txt|json|toml|html|css|[jt]sx|go|rs|java|log|png)$")
PLAIN_WORD = re.compile(r"[A-Za-z][\w:.-]{0,79}")


def heed_hints(
    invocation: Invocation, words: Sequence[Value], *, is_sure: bool = True, has_verb: bool = False
) -> None:
    """The name of a task or a script is too weak a sign to forbid it by.

    With `has_verb`, the words are a subcommand and its operands, whose names say nothing of what is done to them.
    """
    plain = [word.text for word in words[:LONGEST_SUBCOMMAND] if PLAIN_WORD.fullmatch(word.text)][:4]
    if has_verb:
        plain = vocabulary().drop_operands([word for word in plain if not _DOCUMENT.search(word)])
    # A test may be named for what it tests, but a script called `test:drop-tables` is named for what it does.
    tasks = [
        word for word in plain if "test" in word and (":" in word or invocation.name.endswith(f" {word}"))
    ]
    effect = vocabulary().hint([word for word in plain if "test" not in word or word in tasks])
    if effect and effect.risk.rank > Risk.MEDIUM.rank:
        risk = effect.risk if is_sure and not tasks else Risk.HIGH
        invocation.cause(replace(effect, risk=risk, sentence=f"Going by its words, {effect.sentence}"))


def check_production(invocation: Invocation, words: Sequence[Value]) -> None:
    step = invocation.step()
    if step.risk is not Risk.MEDIUM or step.operation is Operation.READ or invocation.host:
        return
    if all(
        finding.code.startswith(("unknown-option", "dynamic", "file", "runs-code"))
        for finding in step.findings
    ):
        return
    _heed_production(invocation, words, step.operation)


def heed_own_words(invocation: Invocation, words: Sequence[Value], wrapped: Sequence[Step]) -> None:
    """For a program whose entry may not say which of its words are paths or environments."""
    judged = set(map(id, invocation.judged))
    own = [word for word in words if id(word) not in judged]
    acts = any(step.risk is not Risk.LOW for step in (invocation.step(), *wrapped))
    if acts and not invocation.has_finding("names-production"):
        _heed_production(invocation, own, Operation.EXECUTE)
    for word in own:
        for step in invocation.paths(Operation.READ, word.with_text(word.text.rpartition("=")[2])):
            if step.involves_credential:
                invocation.absorb(step)


def _heed_production(invocation: Invocation, words: Sequence[Value], operation: Operation) -> None:
    if named := next((word.text for word in words if _PRODUCTION.search(word.text)), None):
        invocation.warn("names-production", f"{excerpt(named)} looks like production.", Risk.HIGH, operation)
