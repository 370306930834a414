"""Each redirection to or from a file is a step of its own."""

import re
from collections.abc import Sequence
from dataclasses import replace

from risk import effort
from risk.enums import Operation
from risk.paths import excerpt, normalise, places
from risk.shell.context import Context
from risk.shell.expansion import expand, expand_whole
from risk.shell.invocation import Invocation
from risk.shell.measurable import add_measurable
from risk.shell.syntax import Redirection, Substitution
from risk.shell.values import Stream, Value

_DESCRIPTOR = re.compile(r"[0-9]*-?")
_SILENT = re.compile(r"(:|true|false)( .*)?|echo( -[ne]+)? *|printf *|cat /dev/null|")
_USUALLY_EMPTY = re.compile(r"(__init__\.py|py\.typed|\.(git)?keep|\.nojekyll|\.log)$")


def prints_nothing(words: Sequence[Value]) -> bool:
    """Such a command is redirected only to empty a file, which loses as much as deleting it."""
    return _SILENT.fullmatch(" ".join(word.text[:40] for word in words[:4])) is not None


def redirect(redirections: Sequence[Redirection], context: Context, *, is_silent: bool = False) -> bool:
    """Returns whether the command's output no longer goes down the pipe as it was printed."""
    for redirection in redirections:
        is_input = redirection.operator.startswith("<") and redirection.descriptor in ("", "0")
        if redirection.operator.startswith("<<"):
            text = expand_whole(redirection.word, context)
            stream = Stream(text, downloaded=text.downloaded)
            for secret in text.secrets[:1]:
                context.hold(
                    "credential-read", f"Passes on {excerpt(secret)}, which is named like a credential."
                )
        else:
            files = expand(redirection.word, context)
            stream = Stream(downloaded=any(file.downloaded for file in files))
            if [file.text for file in files] == ["/dev/null"]:
                stream = Stream(Value(""))
            elif any(file.text in ("/dev/tty", "/dev/stdin") for file in files):
                stream = Stream(typed=True)
            for file in files:
                _open(redirection, file, context, is_silent=is_silent)
        if is_input:
            context.stdin = stream
    return any(">" in one.operator and one.descriptor != "2" for one in redirections)


def note_writes(
    redirections: Sequence[Redirection], words: Sequence[Value], output: Stream, context: Context
) -> None:
    """Keep what `cat`, `echo`, `printf` or `tee` is seen to put in a file, in case the call goes on to run it."""
    if output.text is None or not words or words[0].text not in ("cat", "echo", "printf", "tee"):
        return
    text = output.text.with_text(output.text.text + "\n" * (words[0].text == "echo"))
    outputs = [one for one in redirections if ">" in one.operator and one.descriptor in ("", "1")]
    files = [
        (file, one.operator.endswith(">>"))
        for one in outputs[-1:]
        if not any(
            isinstance(part, Substitution) for part in one.word.parts
        )  # It must not be followed twice.
        for file in expand(one.word, context)
    ]
    if words[0].text == "tee":
        options = [word.text for word in words[1:] if word.text.startswith("-")]
        files += [(word, bool(options)) for word in words[1:] if word.text not in options]
    for file, appends in files:
        context.scope = context.files.note_write(context.scope, file, text, appends=appends)


def _open(redirection: Redirection, file: Value, context: Context, *, is_silent: bool) -> None:
    operator = redirection.operator
    if operator.endswith("&") and _DESCRIPTOR.fullmatch(file.text):
        return
    if places.STREAM.search(normalise(file.text)):
        return
    effort.spend(effort.COMMAND)
    invocation = Invocation(context, [file], name=operator)
    operation = Operation.READ if operator in ("<", "<&") else Operation.WRITE
    empties = is_silent and operator in (">", ">|", "&>") and not _USUALLY_EMPTY.search(file.text)
    invocation.touch(Operation.DELETE if empties else operation, file)
    if file.opaque:
        invocation.doubt("dynamic-argument", "Opens a file whose name is only known when the command runs.")
    step = add_measurable(invocation.step(), invocation)
    command = f"{redirection.descriptor}{operator} {step.command}"
    context.steps.append(replace(step, command=command, span=context.locate(redirection.span)))
