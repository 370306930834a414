"""Commands and scripts that another command runs."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace

from risk import effort
from risk.enums import Risk
from risk.paths import excerpt
from risk.programs import find_program
from risk.programs.vocabulary import vocabulary
from risk.shell.invocation import Invocation
from risk.shell.values import FOUND, SUBSTITUTED, Scope, Value, as_command
from risk.shell.variables import SETTING
from risk.steps import Wrapper

MOST_WORDS_BEFORE = 6
MOST_WRAPPED = 8

_CHOICE = re.compile(r"--(lang(uage)?|runtime|template|type|profile|format|target)")
# The members of a list in JSON, as in commands=["…"].
_QUOTED = re.compile(r'(?<=[\[,]) ?"([^"]*)"')


def run_wrapped(invocation: Invocation, words: Sequence[Value]) -> None:
    """`words` may begin with variables to set, as they do after `env` and `sudo`."""
    settings = []
    for word in words:
        if not (setting := SETTING.match(word.text)):
            break
        settings.append((setting[1], word.with_text(word.text[setting.end() :])))
    if len(settings) == len(words):
        return
    invocation.context.spend(len(words))
    note_wrapped(invocation, words[len(settings)], is_script=False)
    with _inside(invocation), invocation.context.deeper():
        invocation.output = invocation.context.run_command(words[len(settings) :], settings)


def run_script(invocation: Invocation, script: Value, parameters: Mapping[str, Value] | None = None) -> None:
    text = check_code(invocation, script)
    note_wrapped(invocation, script, is_script=True)
    with _inside(invocation):
        context = invocation.context
        if parameters:
            context.scope = replace(context.scope, variables={**context.scope.variables, **parameters})
        context.follow_inner(text)


def note_wrapped(invocation: Invocation, first: Value, *, is_script: bool) -> None:
    """Keep where the wrapped command stands among the wrapper's words, so that one rule can show both."""
    words, known = invocation.words, invocation.wrapper
    effort.spend(len(words) // 10)
    index, option = next((i for i, word in enumerate(words) if word is first), None), ""
    if index is None and is_script:  # as in `--command=…`
        index = next((i for i, w in enumerate(words) if w.text.partition("=")[2] == first.text), None)
        option = words[index].text.removesuffix(first.text) if index else ""
    if not index or (known and len(known.starts) >= MOST_WRAPPED):
        return
    has_quote = is_script and as_command([words[index]]).startswith("'")
    start = len(as_command(words[:index])) + 1 + has_quote + len(option)
    known = known or Wrapper(invocation.name, as_command(words), (), runs_script=False)
    starts = tuple(sorted({*known.starts, start}))
    invocation.wrapper = known._replace(starts=starts, runs_script=known.runs_script or is_script)


def guess_wrapped(invocation: Invocation, words: Sequence[Value]) -> None:
    """For a held command that may run another, given as its last words or in quotes. Only dangers count."""
    start = next((i for i in range(len(words[:MOST_WORDS_BEFORE])) if _starts_command(words, i)), None)
    quoted = [
        line for word in words if " " in word.text for line in _QUOTED.findall(word.text) or [word.text]
    ]
    with invocation.context.keeping_only_dangers():
        if start is not None:
            run_wrapped(invocation, words[start:])
        for line in quoted:
            program = line.partition(" ")[0]
            if _is_program(program) and program not in vocabulary().ordinary_words:
                run_script(invocation, Value(line))


def _starts_command(words: Sequence[Value], index: int) -> bool:
    """In `charmcraft init` and `tool completion bash`, a word only happens to be a program's name."""
    word, before = words[index].text, [each.text for each in words[:index]]
    if not _is_program(word):
        return False
    if word in vocabulary().ordinary_words:
        return before[-1:] == ["--"]
    is_choice = before and (before[-1] in vocabulary().naming_verbs or _CHOICE.fullmatch(before[-1]))
    return not (is_choice and index == len(words) - 1)


def _is_program(word: str) -> bool:
    return len(word) < 40 and find_program(word) is not None


def check_code(invocation: Invocation, code: Value) -> str:
    """The text of some code in any language, with a warning if part of it is not there to read."""
    invocation.was_given_code = True
    if code.downloaded:
        run_unseen(invocation, downloaded=True)
    elif code.opaque or SUBSTITUTED in code.unknown:
        message = f"Part of what `{excerpt(invocation.name)}` runs is only worked out at the time."
        invocation.doubt("dynamic-command", message)
    return code.text.replace(SUBSTITUTED, FOUND).replace("$((…))", "0")


def run_unseen(invocation: Invocation, *, downloaded: bool) -> None:
    invocation.was_given_code = True
    name = excerpt(invocation.name)
    if downloaded:
        invocation.doubt(
            "downloaded-code", f"`{name}` runs code straight from the network, unread.", Risk.HIGH
        )
    else:
        invocation.doubt("runs-code", f"`{name}` runs whatever it reads, which is not shown here.")


@contextmanager
def _inside(invocation: Invocation) -> Iterator[None]:
    effort.spend(effort.NAME)
    context, host = invocation.context, invocation.host
    scope = invocation.scope
    if host is not None:
        scope = Scope(scope.folders if scope.host == host else (None,), host=host)
    start = len(context.steps)
    with context.subshell(scope):
        context.stdin = invocation.stdin
        yield
        after = context.scope
    if invocation.arguments.unlisted:
        context.steps[start:] = [
            replace(step, findings=invocation.vouch_for(step.findings)) for step in context.steps[start:]
        ]
    if invocation.shares_shell:
        context.scope = after.or_else(context.scope)
    # A rule that allows the inner command was not written for another machine or another user.
    if (host is not None or invocation.is_privileged) and any(
        s.risk is not Risk.LOW for s in context.steps[start:]
    ):
        if host is None:
            invocation.warn("privileged", "Runs with another user's rights, usually root's.")
        else:
            invocation.warn("remote-command", f"Runs on another machine or in a container: {excerpt(host)}.")
            invocation.name += f" {host}"
