"""What a method and a path do, by the conventions of REST."""

import re
from collections.abc import Sequence

from policy.findings import build_step, shorten
from policy.http.urls import Address, is_metadata_host
from policy.names import find_danger, find_nouns, is_plain_verb, names_secret, split_words, words_for
from policy.steps import Finding, Step
from policy.terms import Operation, Risk

READING_METHODS = frozenset({"GET", "HEAD", "OPTIONS", "PROPFIND"})
VERBS = {"POST": "create", "PUT": "set", "PATCH": "update", "DELETE": "delete", "PURGE": "delete"}
# Elasticsearch takes these searches by POST.
SEARCHES = frozenset({"_search", "_msearch", "_count", "_mget", "_field_caps"})
DECISION_ROUTE = re.compile(r"/api/v1/(?:requests/[^/]+/decisions|decisions/batch)$")
AGENT_ROUTE = re.compile(r"/api/v1/(?:policy/check|requests(?:/[^/]+/(?:redeem|outcome|cancel))?)$")
SECRET_FILE = re.compile(r"\.env(?:\.(?!example|sample)\w+)?|id_(?:rsa|ed25519|ecdsa)|.*\.(?:key|tfstate)")
PAGE_HOSTS = ("docs.", "developer.", "developers.", "learn.", "help.", "support.", "wiki.", "blog.")
PAGE_SEGMENTS = frozenset(
    {"docs", "doc", "documentation", "wiki", "blog", "reference", "manual", "questions", "blob", "guides"}
)


def assess_route(method: str, address: Address, actions: Sequence[str] = ()) -> Step:
    """`actions` are what parameters such as `action=delete` ask for."""
    label = f"{shorten(method, 20)} {shorten(address.target, 120)}"
    last = address.segments[-1] if address.segments else ""
    if method in READING_METHODS or (method == "POST" and last in SEARCHES and not actions):
        operation, findings = _judge_read(address, actions, label)
    else:
        operation, findings = _judge_write(method, address, actions, label)
    if is_metadata_host(address.host):
        message = f"{label} asks a cloud metadata service, which hands out the machine's credentials."
        findings.append(Finding("credential-read", Risk.MEDIUM, message))
    route = "/".join("*" if _is_identifier(segment) else segment for segment in address.segments)
    return build_step(
        operation,
        findings,
        targets=[address.target],
        command=f"{method} {address.target}",
        signature=f"{method} {address.host}/{route}",
    )


def _judge_read(address: Address, actions: Sequence[str], label: str) -> tuple[Operation, list[Finding]]:
    segments = [] if _is_page(address) else address.segments
    # A slug with hyphens is a page's title (how-to-delete-a-branch), unless it is short.
    names = [segment for segment in segments if segment.count("-") < 2]
    last = [name for name in names if not _is_identifier(name)][-1:]
    for name in [*actions, *last]:
        words = split_words(name)
        if any(map(is_plain_verb, words[:1] + words[-1:])):
            message = f"{label} asks to {shorten(name)}, although its method only reads."
            danger = find_danger([*_path_words(address), *words], label)
            findings = [Finding("http-write", Risk.MEDIUM, message), *(danger.findings if danger else ())]
            return danger.operation if danger else Operation.WRITE, findings
    if any(names_secret(split_words(name)) or SECRET_FILE.fullmatch(name) for name in names):
        return Operation.READ, [Finding("credential-read", Risk.MEDIUM, f"{label} may return a secret.")]
    return Operation.READ, []


def _judge_write(
    method: str, address: Address, actions: Sequence[str], label: str
) -> tuple[Operation, list[Finding]]:
    path = address.path.lower()
    if DECISION_ROUTE.search(path) or ("sayso" in split_words(address.host) and not AGENT_ROUTE.search(path)):
        message = f"{label} acts in Sayso itself, where only people decide."
        return Operation.WRITE, [Finding("self-approval", Risk.FORBIDDEN, message)]
    words = [*_path_words(address), *(word for action in actions for word in split_words(action))]
    if not any(map(is_plain_verb, words)) or method == "DELETE":
        words = [VERBS.get(method, "update"), *words]
    # Below /admin or /owners a path is about something else, unless it ends there.
    words = [word for word in words[:-1] if not find_nouns([word]) & words_for("access")] + words[-1:]
    if (
        method != "DELETE"
        and "releases" not in words
        and words[-1] in words_for("deploys") | words_for("pays")
    ):
        words = [*words[:-1], "and", words[-1]]
    if words[-1] in words_for("disrupts") | words_for("deletes"):
        words = [*words[:-1], "and", words[-1]]
    if danger := find_danger(words, label):
        return danger.operation, list(danger.findings)
    return Operation.WRITE, [Finding("http-write", Risk.MEDIUM, f"{label} changes or sends something.")]


def _path_words(address: Address) -> list[str]:
    names = [segment for segment in address.segments if not _is_identifier(segment)]
    return [word for name in names for word in split_words(name) if word != "sayso"]


def _is_identifier(segment: str) -> bool:
    return ":" not in segment and any(character.isdigit() for character in segment)


def _is_page(address: Address) -> bool:
    if address.segments[:1] in (["api"], ["v1"]):
        return False
    return address.host.startswith(PAGE_HOSTS) or not PAGE_SEGMENTS.isdisjoint(address.segments[:3])
