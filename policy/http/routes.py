"""What a method and a path do, by the conventions of REST."""

import re
from collections.abc import Sequence

from policy.findings import build_step, enumerate_names, shorten
from policy.http.urls import Address, is_metadata_host
from policy.names import (
    find_danger,
    find_nouns,
    is_plain_verb,
    names_secret,
    only_reads,
    split_words,
    words_for,
)
from policy.steps import Finding, Step
from policy.terms import Operation, Risk

READING_METHODS = frozenset({"GET", "HEAD", "OPTIONS", "PROPFIND"})
VERBS = {"POST": "create", "PUT": "set", "PATCH": "update", "DELETE": "delete", "PURGE": "delete"}
# Elasticsearch takes these searches by POST.
SEARCHES = frozenset({"_search", "_msearch", "_count", "_mget", "_field_caps"})
DECISION_ROUTE = re.compile(r"/api/v1/(?:requests/[^/]+/decisions|decisions/batch)$")
AGENT_ROUTE = re.compile(r"/api/v1/(?:policy/check|requests(?:/[^/]+/(?:redeem|outcome|cancel))?)$")
SECRET_FILE = re.compile(r"\.env(?:\.(?!example|sample)\w+)?|id_(?:rsa|ed25519|ecdsa)|.*\.(?:key|tfstate)")
STATIC_FILE = re.compile(r"\.(?:sh|py|js|ts|css|md|txt|pdf|png|svg|jpg|zip|gz|sql|ya?ml)$|\.\.")
RPC_VERBS = frozenset(
    {"post", "start", "stop", "restart", "reboot", "run", "trigger", "transfer", "deploy", "pay"}
)
# Where a path is the title of a page or the name of a package, and says nothing of what a GET does.
PAGE_HOSTS = (
    *("docs.", "developer.", "developers.", "learn.", "help.", "support.", "wiki.", "blog.", "en.wikipedia."),
    *(
        "pypi.org",
        "registry.npmjs.org",
        "www.npmjs.com",
        "crates.io",
        "pkg.go.dev",
        "github.com",
        "rubygems.org",
    ),
)
PAGE_SEGMENTS = frozenset(
    {
        "docs",
        "doc",
        "documentation",
        "wiki",
        "blog",
        "reference",
        "manual",
        "questions",
        "blob",
        "guides",
        "legal",
    }
)


def assess_route(
    method: str, address: Address, actions: Sequence[str] = (), keys: Sequence[str] = ()
) -> Step:
    """`actions` are what parameters such as `action=delete` ask for, and `keys` name all the parameters."""
    label = f"{shorten(method, 20)} {shorten(address.target, 120)}"
    last = address.segments[-1] if address.segments else ""
    if method in READING_METHODS or (method == "POST" and last in SEARCHES and not actions):
        operation, findings = _judge_read(address, actions, label)
    else:
        operation, findings = _judge_write(method, address, actions, label)
        if privileged := sorted(words_for("privilege-fields").intersection(keys)):
            message = f"{label} sets {enumerate_names(privileged)}, which may decide who can do what."
            findings.append(Finding("privilege", Risk.HIGH, message))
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
        if _is_order(name):
            message = f"{label} asks to {shorten(name)}, although its method only reads."
            danger = find_danger([*_path_words(address), *words], label)
            findings = [Finding("http-write", Risk.MEDIUM, message), *(danger.findings if danger else ())]
            return danger.operation if danger else Operation.WRITE, findings
    if names[-1:] == ["keys"] or any(
        names_secret(split_words(name)) or SECRET_FILE.fullmatch(name) for name in names
    ):
        return Operation.READ, [Finding("credential-read", Risk.MEDIUM, f"{label} may return a secret.")]
    return Operation.READ, []


def _is_order(name: str) -> bool:
    """As in /users/7/deactivate, /chat.postMessage and ?Action=StopInstances."""
    if STATIC_FILE.search(name):
        return False
    words, called = split_words(name), name.rpartition(".")[2]
    if any(map(is_plain_verb, words[:1] + words[-1:])) or called.lower() in words_for("orders"):
        return True
    return called.isalpha() and len(parts := split_words(called)) > 1 and parts[0] in RPC_VERBS


def _judge_write(
    method: str, address: Address, actions: Sequence[str], label: str
) -> tuple[Operation, list[Finding]]:
    path = address.path.lower()
    if DECISION_ROUTE.search(path) or ("sayso" in split_words(address.host) and not AGENT_ROUTE.search(path)):
        message = f"{label} acts in Sayso itself, where only people decide."
        return Operation.WRITE, [Finding("self-approval", Risk.FORBIDDEN, message)]
    words = [*_path_words(address), *(word for action in actions for word in split_words(action))]
    ending = split_words(address.segments[-1]) if address.segments else []
    if method == "POST" and not actions and ending and only_reads(ending):
        words = []  # POST /roles/search is held as any POST is, but it changes no role.
    elif method == "DELETE" or not any(map(is_plain_verb, words)):
        words = [VERBS.get(method, "update"), *words]
    # Below /admin or /owners a path is about something else, unless it ends there.
    words = [word for word in words[:-1] if not find_nouns([word]) & words_for("access")] + words[-1:]
    if words and words[-1] in words_for("orders"):
        words.insert(-1, "and")
    if danger := find_danger(words, label):
        return danger.operation, list(danger.findings)
    return Operation.WRITE, [Finding("http-write", Risk.MEDIUM, f"{label} changes or sends something.")]


def _path_words(address: Address) -> list[str]:
    """Far from the end, a name of several words is a project (backup-tools), not what is acted on."""
    segments = address.segments
    named = [(index, split_words(name)) for index, name in enumerate(segments) if not _is_identifier(name)]
    telling = [words for index, words in named if len(words) == 1 or index >= len(segments) - 2]
    return [word for words in telling for word in words if word != "sayso"]


def _is_identifier(segment: str) -> bool:
    return ":" not in segment and any(character.isdigit() for character in segment)


def _is_page(address: Address) -> bool:
    if address.host.startswith(PAGE_HOSTS):
        return True
    return "api" not in address.segments[:1] and not PAGE_SEGMENTS.isdisjoint(address.segments[:3])
