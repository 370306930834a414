"""Commands whose output can be told from their arguments, which matters when it is run or substituted."""

import re
from dataclasses import replace

from risk.enums import Operation
from risk.shell.escapes import unescape
from risk.shell.invocation import Invocation
from risk.shell.roles import apply_roles
from risk.shell.values import ANYTHING, Stream, Value, join

_ONE_STRING = re.compile(r"([^%]*)%s([^%]*)")


def echo(invocation: Invocation) -> None:
    words = list(invocation.rest)
    skipped = next((i for i, word in enumerate(words) if not re.fullmatch("-[neE]+", word.text)), len(words))
    text = join(words[skipped:] or [Value("")])
    if "\\" in text.text:
        # Whether `echo` heeds escapes depends on the shell, unless it is told to.
        is_told = skipped == 1 and words[0].text == "-e"
        text = replace(
            text, text=unescape(text.text), opaque=text.opaque or not is_told or "\\0" in text.text
        )
    invocation.output = Stream(text)


def printf(invocation: Invocation) -> None:
    words = list(invocation.rest)
    if words and words[0].text.startswith("-v"):
        invocation.doubt("environment-change", "Sets a variable to text that is only worked out at the time.")
    elif words and "%n" in words[0].text:
        invocation.context.assign(words[-1].text, ANYTHING)
    elif len(words) == 1 and "%" not in words[0].text:
        invocation.output = Stream(words[0].with_text(unescape(words[0].text)))
    elif len(words) > 1 and (found := _ONE_STRING.fullmatch(words[0].text)):
        invocation.context.spend(len(found[0]) * len(words))
        before, after = (words[0].with_text(unescape(text)) for text in found.groups())
        invocation.output = Stream(join((piece for word in words[1:] for piece in (before, word, after)), ""))


def pwd(invocation: Invocation) -> None:
    folders = invocation.scope.folders
    invocation.output = Stream(Value(folders[0] or ".") if len(folders) == 1 else Value("$PWD", ("$PWD",)))


def mktemp(invocation: Invocation) -> None:
    """The template stands for the name that is made from it."""
    arguments = invocation.arguments
    folders = [folder for folder in arguments.values("-p", "--tmpdir") if folder.text]
    if not arguments.operands or arguments.has("-t", "-p", "--tmpdir"):
        folders = folders or [invocation.scope.variables.get("TMPDIR", Value("/tmp"))]
    name = arguments.operands[0] if arguments.operands else Value("tmp.")
    # macOS takes a mere prefix. The mark stays, because a name that `mktemp` failed to print is empty.
    name = name if "XXX" in name.text else name.with_text(f"{name.text}XXXXXX")
    path = join([join([*folders[-1:], name], "/"), *arguments.values("--suffix")], "")
    invocation.touch(Operation.WRITE, path)
    invocation.output = Stream(path)


def cat(invocation: Invocation) -> None:
    apply_roles(invocation)
    if invocation.stdin and (invocation.name == "tee" or not invocation.rest):
        invocation.output = invocation.stdin
    elif invocation.reads_terminal:
        files = [operand.text for operand in invocation.arguments.operands]
        invocation.output = Stream(typed=invocation.name == "tee" or not files or "-" in files)
