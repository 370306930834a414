"""What another command must share with this one for a standing approval to cover it.

A word must stay as it is unless Sayso knows that it cannot lead elsewhere: a path, whose folder must stay instead; a
command or statement that is a step of its own; a message; a package; or an argument of a `local` program.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from risk.enums import Risk
from risk.paths import as_target, normalise, places
from risk.programs.effects import EFFECTS
from risk.programs.entries import Trait
from risk.programs.vocabulary import vocabulary
from risk.shell.invocation import Invocation
from risk.shell.measurable import add_measurable
from risk.shell.values import Stream, Value, as_command
from risk.steps import Place, Step, Wrapper

_MESSAGE_OPTION = re.compile(r"-[a-z]*m|--(message|body|title|notes|comment|description|reason)")
_PACKAGE = re.compile(r"(@[\w.-]+/)?\w[\w.-]*(\[[\w,-]+\])?([@=<>~!][\w.^~,<>=-]+)?")
_ARCHIVE = re.compile(r"\.(whl|tgz|gz|zip|deb|rpm|gem|txt)$")
_OUTSIDE_FOLDER = re.compile(r"[/~]|(.*/)?\.\.(/|$)")
_WILDCARD = re.compile(r"[*?]|\[.+\]")


def locate_command(
    invocation: Invocation, settings: Sequence[tuple[str, Value]], stdin: Stream | None, inner: Sequence[Step]
) -> list[Step]:
    """The command's own step and then those that it led to, each with its places and details."""
    step = add_measurable(invocation.step(), invocation, settings)
    words = list(_find_fixed_words(invocation))
    if not invocation.only_touches_paths or inner:
        words[:0] = _find_settings(invocation, settings)
    details = as_command(words) if _is_definite(invocation, words) else None
    if not invocation.only_touches_paths:
        details = _join(details, "" if inner or _is_local(invocation) else _read_input(stdin))
        led_to = (Place("step", each.signature or "?") for each in inner if each.risk is not Risk.LOW)
        step = replace(step, places=(*step.places, *_find_folders(invocation), *led_to))
    if step.risk is Risk.LOW:
        # Only a held step is compared, and this one may say where the others go, as `psql -h` does.
        inner = [
            replace(each, places=each.places + step.places, details=_join(details, each.details))
            for each in inner
        ]
    if invocation.wrapper:
        inner = [_wrap(each, invocation.wrapper) for each in inner]
    return [replace(step, details=details), *inner]


def _wrap(step: Step, wrapper: Wrapper) -> Step:
    if origin := step.origin:
        step = replace(
            step, origin=replace(origin, runners=tuple(_wrap(each, wrapper) for each in origin.runners))
        )
    return replace(step, wrappers=(wrapper, *step.wrappers))


def _find_fixed_words(invocation: Invocation) -> Iterator[Value]:
    judged = {id(word) for word in invocation.judged}
    own = {id(word) for word in invocation.rest}
    for before, word in zip([Value(""), *invocation.words], invocation.words, strict=False):
        if id(word) not in judged and not (id(word) in own and _may_vary(invocation, before, word)):
            yield word


def _may_vary(invocation: Invocation, before: Value, word: Value) -> bool:
    if _is_message(before, word) or word.text in vocabulary().presentation_options - {"--all"}:
        return True
    if invocation.name == "git push":
        return word.text in ("-u", "--set-upstream")
    if _is_local(invocation):
        return not (_is_vague(word) or "://" in word.text)
    if _installs(invocation) and (before.text[:1] != "-" or before.text in invocation.entry.flags):
        return bool(_PACKAGE.fullmatch(word.text)) and not _ARCHIVE.search(word.text)
    # Whatever a flag of such a command does shows in its findings and its places.
    return invocation.only_touches_paths and invocation.risk is not Risk.LOW and _is_flag(invocation, word)


def _is_flag(invocation: Invocation, word: Value) -> bool:
    flags = invocation.entry.flags
    return word.text in flags or (
        word.text[:1] == "-" and all(f"-{letter}" in flags for letter in word.text[1:])
    )


def _is_message(before: Value, word: Value) -> bool:
    option, equals, _ = word.text.partition("=")
    if equals and option.startswith("--"):
        return bool(_MESSAGE_OPTION.fullmatch(option))
    # After -m, one word may be a module, a mode or a method.
    return bool(_MESSAGE_OPTION.fullmatch(before.text)) and (before.text[1] == "-" or " " in word.text)


def _is_local(invocation: Invocation) -> bool:
    return Trait.LOCAL in invocation.entry.traits


def _installs(invocation: Invocation) -> bool:
    return invocation.entry.does is not None and invocation.entry.does.code == EFFECTS["install"].code


def _is_vague(word: Value) -> bool:
    is_credential = places.holds_credentials(word.text[:400].lower())
    return bool(word.unknown or is_credential or _WILDCARD.search(word.text[:400]))


def _is_definite(invocation: Invocation, words: Sequence[Value]) -> bool:
    if invocation.name == "git push":
        # Without a remote and a branch by name, it pushes whichever branch is checked out at the time.
        named = [word.text for word in invocation.arguments.operands]
        if len(named) < 2 or {"HEAD", "@"}.intersection(named):
            return False
    # Code that stays word for word may hold any character.
    return not any(
        word.unknown if invocation.was_given_code and " " in word.text else _is_vague(word) for word in words
    )


def _find_settings(invocation: Invocation, settings: Sequence[tuple[str, Value]]) -> list[Value]:
    """Variables such as AWS_PROFILE, which change where a program goes without holding it."""
    exported = {name: value for name, value in invocation.scope.variables.items() if name.isupper()}
    return [
        value.with_text(f"{name}={value.text}") for name, value in sorted((exported | dict(settings)).items())
    ]


def _find_folders(invocation: Invocation) -> Iterator[Place]:
    use = "project" if _is_local(invocation) or _installs(invocation) else "folder"
    named = [word.text.rpartition("=")[2] for word in invocation.rest if _is_local(invocation)]
    for folder in invocation.scope.folders:
        for path in (".", *(path for path in named if " " not in path and _OUTSIDE_FOLDER.match(path))):
            yield Place(use, as_target(normalise(path, folder), invocation.scope.host))


def _read_input(stdin: Stream | None) -> str | None:
    if stdin is None or stdin.is_empty:
        return ""
    return None if stdin.text is None or stdin.text.unknown else f"<<< {stdin.text.text}"


def _join(*parts: str | None) -> str | None:
    return None if None in parts else " ".join(filter(None, parts))
