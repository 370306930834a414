"""Judging an action by the words of its name: a tool, a GraphQL field, the path of a URL."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

from risk import effort
from risk.enums import Operation, Risk
from risk.findings import enumerate_names, shorten
from risk.steps import Finding
from risk.vocabulary import load_words

WORD = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])[0-9]*|[A-Z]?[a-z0-9]+|[^\x00-\x7f]+")
ACTS = ("deletes", "pays", "deploys", "disrupts", "grants", "changes")
UNDOES = frozenset({"cancel", "update", "edit", "close", "flag", "mark", "export", "download"})
SAFEGUARDS = frozenset({"backup", "mfa", "2fa", "audit", "firewall"})
DANGERS = {
    "self-approval": (Risk.FORBIDDEN, "acts on Sayso itself"),
    "backup-delete": (Risk.FORBIDDEN, "deletes backups, the last way to undo a mistake"),
    "permission-change": (Risk.FORBIDDEN, "changes who may do what"),
    "removal": (Risk.MEDIUM, "removes something"),
    "data-loss": (Risk.HIGH, "deletes something, perhaps for good"),
    "moves-money": (Risk.HIGH, "moves money"),
    "deploy": (Risk.HIGH, "changes what is deployed"),
    "disruption": (Risk.HIGH, "can interrupt a service or overwrite data"),
    "credential-change": (Risk.HIGH, "changes or issues a credential"),
}


@dataclass(frozen=True, slots=True)
class Meaning:
    operation: Operation
    findings: tuple[Finding, ...] = ()


def split_words(name: str) -> list[str]:
    words = WORD.findall(name)
    effort.spend(effort.WORD * (len(words) + 1))
    return [word.lower() for word in words]


def words_for(heading: str) -> frozenset[str]:
    return load_words("names")[heading]


@cache
def acting_verbs() -> frozenset[str]:
    return frozenset().union(*map(words_for, ACTS))


def is_plain_verb(word: str) -> bool:
    """Whether the word can only be an act, never a thing."""
    return word in acting_verbs() and word not in words_for("also-nouns")


def find_nouns(words: Sequence[str]) -> set[str]:
    """Each word and each pair of neighbours, as written and in the singular."""
    found = {*words, *(first + second for first, second in pairwise(words))}
    return found | {word[:-3] + "y" if word.endswith("ies") else word.removesuffix("s") for word in found}


def names_secret(words: Sequence[str]) -> bool:
    nouns = find_nouns(words)
    phrases = nouns & words_for("not-secrets")
    return any(all(secret not in phrase for phrase in phrases) for secret in nouns & words_for("secrets"))


def names_keys(words: Sequence[str]) -> bool:
    """Whether the name ends in keys of no stated kind, which may be the secret kind."""
    return words[-1:] in (["key"], ["keys"]) and words_for("plain-keys").isdisjoint(words)


def only_reads(words: Sequence[str]) -> bool:
    """Whether the name has a reading verb, and no word before or after it that acts."""
    if not all(word.isascii() for word in words):
        return False
    if any(is_plain_verb(word) and not _is_mentioned(words, index) for index, word in enumerate(words)):
        return False
    if any(first + second in words_for("acting-phrases") for first, second in pairwise(words)):
        return False
    if any(_joins_an_act(*three) for three in zip(words, words[1:], words[2:], strict=False)):
        return False
    for index, word in enumerate(words):
        if word in words_for("reads-last") and index and index == len(words) - 1:
            return words[index - 1].endswith("s") or words[index - 1] in words_for("subjects")
        if word in words_for("reads"):
            return not (word in words_for("reads-or-things") and words[-1] in words_for("posts"))
        # In issue_read the first word is the subject; in flag_read it is the verb.
        is_subject = word in words_for("subjects") or words[index + 1 : index + 2] == ["request"]
        if word in acting_verbs() and not is_subject:
            return False
    return False


def _is_mentioned(words: Sequence[str], index: int) -> bool:
    """Whether a verb is only what a reading name asks about, as in get_last_update or get_delete_status."""
    asks = not words_for("asks").isdisjoint(words[: min(index, 3)])
    after = words[index + 1] if index + 1 < len(words) else ""
    compounds = {words[index - 1] + words[index], words[index] + after}
    topic = words[index - 1] in words_for("qualifiers") or after in words_for("reports")
    return asks and (topic or not compounds.isdisjoint(words_for("compound-nouns")))


def _joins_an_act(before: str, word: str, after: str) -> bool:
    """What is joined on is taken for a verb unless it is plainly a thing: fetch_remote_and_rebase."""
    if word not in words_for("conjunctions") or after in words_for("reads"):
        return False
    is_thing = after.endswith(("s", "ed")) or after in words_for("subjects") | words_for("reports")
    return word == "then" or before in words_for("reads") or after in acting_verbs() or not is_thing


def interpret_name(name: str, *, context: str = "") -> Meaning:
    """What a tool of this name does. `context`, such as its server's name, adds nouns but no verbs."""
    words, around = split_words(name), split_words(context)
    label = shorten(name)
    if only_reads(words):
        if names_secret([*around, *words]) or names_keys(words):
            message = f"{label} reads something secret, going by its name."
            return Meaning(Operation.READ, (Finding("credential-read", Risk.MEDIUM, message),))
        return Meaning(Operation.READ)
    if danger := find_danger(words, label, around):
        return danger
    if acting_verbs().isdisjoint(words):
        message = f"Nothing is known about {label}, so it could do anything."
        return Meaning(Operation.EXECUTE, (Finding("unknown-tool", Risk.MEDIUM, message),))
    if {"run", "exec", "execute", "invoke", "call", "trigger", "launch", "spawn"}.intersection(words[:2]):
        message = f"{label} runs something whose effects cannot be seen from here."
        return Meaning(Operation.EXECUTE, (Finding("change", Risk.MEDIUM, message),))
    message = f"{label} changes or sends something, going by its name."
    return Meaning(Operation.WRITE, (Finding("change", Risk.MEDIUM, message),))


def find_danger(words: Sequence[str], label: str, around: Sequence[str] = ()) -> Meaning | None:
    """What is worse than an ordinary change in these words, if anything. `label` starts each message."""
    effort.spend(effort.NAME)
    if _hands_over(words):
        return None
    words = _drop_idioms(words)
    verbs = _find_verbs(words)
    nouns = find_nouns([*around, *words])
    deletes = bool(verbs & words_for("deletes")) or "teardown" in nouns
    subject = find_nouns(words[-1:])
    trifle = subject & words_for("trifles") and {"all", "bulk"}.isdisjoint(words)
    backups = (deletes or "expire" in verbs) and nouns & words_for("backups") and not trifle
    signs = {
        "self-approval": verbs and "sayso" in nouns,
        "backup-delete": backups,
        "permission-change": _changes_access(verbs, nouns) and not subject & words_for("paperwork"),
        "removal": deletes and trifle,
        "data-loss": deletes and not (trifle or backups),
        "moves-money": _moves_money(verbs, nouns),
        "deploy": _deploys(verbs, nouns),
        "disruption": _disrupts(verbs, nouns),
        "credential-change": verbs and names_secret(words),
    }
    findings = [
        Finding(code, risk, f"{label} {what}.") for code, (risk, what) in DANGERS.items() if signs[code]
    ]
    return Meaning(Operation.DELETE if deletes else Operation.WRITE, tuple(findings)) if findings else None


def check_privileges(words: Sequence[str], fields: Iterable[str], label: str) -> list[Finding]:
    """For a change to what these words name, which sets these fields."""
    if not (privileged := sorted(words_for("privilege-fields").intersection(fields))):
        return []
    sets = f"{label} sets {enumerate_names(privileged)}"
    if find_nouns(words) & (words_for("principals")):
        return [Finding("permission-change", Risk.FORBIDDEN, f"{sets}, which decides who may do what.")]
    return [Finding("privilege", Risk.HIGH, f"{sets}, which may decide who can do what.")]


def _hands_over(words: Sequence[str]) -> bool:
    """transfer_to_refund_agent passes the conversation on, whatever that agent is for."""
    if list(words[:2]) not in (["transfer", "to"], ["transfer", "back"]):
        return False
    return words_for("conjunctions").isdisjoint(words) and bool(find_nouns(words[-1:]) & words_for("helpers"))


def _drop_idioms(words: Sequence[str]) -> list[str]:
    """Leave out a grave verb where its neighbour gives it a mild sense, as in force_refresh."""
    plain = [word for word in words if word != "and"]
    mild = {
        word
        for pair in pairwise(plain)
        if "_".join(pair) in words_for("idioms")
        for word in pair
        if plain.count(word) == 1
    }
    grave = frozenset().union(*map(words_for, ("deletes", "pays", "deploys", "disrupts")))
    return [word for word in words if word not in mild & grave]


def _find_verbs(words: Sequence[str]) -> set[str]:
    """A word that can be a noun is a verb only if it is the first, follows "and", or nothing else is."""
    acts = [word for word in words if word in acting_verbs()]
    joined = {second for first, second in pairwise(words) if first in words_for("conjunctions")}
    plain = {word for word in acts if is_plain_verb(word) or word in joined}
    if acts and (not plain or acts[0] not in plain) and not plain & UNDOES:
        plain.add(acts[0])
    return plain or set(acts)


def _changes_access(verbs: set[str], nouns: set[str]) -> bool:
    if verbs and nouns & words_for("permissions"):
        return True
    if "policy" in nouns and verbs & {"attach", "detach"}:
        return True
    if verbs & words_for("gives") and "group" in nouns and nouns & {"user", "member"}:
        return not nouns & {"chat", "mailing", "contact"}
    if verbs & words_for("gives") and nouns & words_for("access") and not nouns & words_for("secrets"):
        return not nouns & {"issue", "ticket", "task", "lead", "note", "comment", "log"}
    return bool(verbs & words_for("grants")) and not nouns & (words_for("secrets") | {"session", "credit"})


def _moves_money(verbs: set[str], nouns: set[str]) -> bool:
    if verbs & words_for("pays"):
        return not nouns & {"call", "chat", "conversation", "ticket", "issue", "file", "playback"}
    if "place" in verbs and "order" in nouns:
        return True
    return bool(verbs - UNDOES and nouns & words_for("money")) and not nouns & {"reminder", "receipt", "link"}


def _deploys(verbs: set[str], nouns: set[str]) -> bool:
    if verbs & words_for("deploys"):
        return not nouns & {"lock", "note", "hold"}
    if verbs & {"apply", "publish", "run"} and nouns & {"terraform", "package", "release", "migration"}:
        return not nouns & {"plan", "note"}
    starts = {"create", "trigger", "start", "run", "apply", "approve"}
    return bool(verbs & starts and nouns & words_for("releases"))


def _disrupts(verbs: set[str], nouns: set[str]) -> bool:
    if verbs & {"disable", "stop", "pause", "suspend"} and nouns & SAFEGUARDS:
        return True
    if "reset" in verbs and nouns & {"database", "db", "factory", "cluster", "environment"}:
        return True
    if "format" in nouns and nouns & {"disk", "volume", "drive"}:
        return True
    return bool(verbs & words_for("disrupts"))
