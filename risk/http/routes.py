"""What a method and a path do, by the conventions of REST."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from urllib.parse import urlencode

from risk.enums import Operation, Risk
from risk.findings import build_step, shorten
from risk.http.urls import Address, is_metadata_host
from risk.names import (
    check_privileges,
    find_danger,
    find_nouns,
    is_plain_verb,
    names_secret,
    only_reads,
    split_words,
    words_for,
)
from risk.steps import Finding, Place, Step
from risk.wording import attribute

READING_METHODS = frozenset({"GET", "HEAD", "OPTIONS", "PROPFIND"})
VERBS = {"POST": "create", "PUT": "set", "PATCH": "update", "DELETE": "delete", "PURGE": "delete"}
# Elasticsearch takes these searches by POST.
SEARCHES = frozenset({"_search", "_msearch", "_count", "_mget", "_field_caps"})
DECISION_ROUTE = re.compile(r"/api/v1/(?:requests/[^/]+/decisions|decisions/batch)$")
AGENT_ROUTE = re.compile(r"/api/v1/(?:policy/check|requests(?:/[^/]+/(?:redeem|outcome|cancel))?)$")
TRIGGER_ROUTE = re.compile(r"/job/.+/build(?:WithParameters)?$|/hooks/catch/|/(?:trigger|webhook)/[^/]+")
DATE_OR_VERSION = re.compile(r"20\d\d|0\d|v[\d.]+")
HOST_NAME = re.compile(r"localhost|[a-z0-9-]{1,63}(\.[a-z0-9-]{1,63}){1,8}")
BUCKET_HOST = re.compile(r"([^.]+)\.(?:s3|blob|storage)[.-]")
DELETING = frozenset({"delete", "remove", "destroy", "purge", "wipe", "drop"})
SECRET_FILE = re.compile(r"\.env(?:\.(?!example|sample)\w+)?|id_(?:rsa|ed25519|ecdsa)|.*\.(?:key|tfstate)")
STATIC_FILE = re.compile(r"\.(?:sh|py|js|ts|css|md|txt|pdf|png|svg|jpg|zip|gz|sql|ya?ml)$|\.\.")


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
        # A POST below /users/7 makes something else, such as a message, whose role is no privilege.
        subject = _path_words(address)[-1 if method == "POST" else 0 :]
        findings += check_privileges(subject, keys, label)
    if is_metadata_host(address.host):
        message = f"{label} asks a cloud metadata service, which hands out the machine's credentials."
        findings.append(Finding("credential-read", Risk.MEDIUM, message))
    route = "/".join("*" if _is_identifier(segment) else segment for segment in address.segments)
    is_plain = method in READING_METHODS | VERBS.keys() and HOST_NAME.fullmatch(address.host)
    step = build_step(
        operation,
        attribute(findings, f"{method} {address.host}" if is_plain else "An HTTP request"),
        targets=[address.target],
        command=f"{method} {address.target}",
        signature=f"{method} {address.host}/{route}",
        places=[Place(operation, address.origin)],
    )
    return replace(step, details=f"?{urlencode(sorted(address.query), errors='replace')}".removesuffix("?"))


def _judge_read(address: Address, actions: Sequence[str], label: str) -> tuple[Operation, list[Finding]]:
    names = [] if _is_page(address) else _find_names(address)
    last = [name for name in names if not _is_identifier(name)][-1:]
    # A verb that deletes is an order wherever it stands: /delete/user/7, ?delete=7.
    deleting = [name for name in (*names, *(key for key, _ in address.query)) if name.lower() in DELETING]
    if order := next(filter(_is_order, [*actions, *last, *deleting]), None):
        message = f"{label} asks to {shorten(order)}, although its method only reads."
        danger = find_danger([*_path_words(address), *split_words(order)], label)
        findings = [Finding("http-write", Risk.MEDIUM, message), *(danger.findings if danger else ())]
        return danger.operation if danger else Operation.WRITE, findings
    if names and TRIGGER_ROUTE.search(address.path):
        return Operation.WRITE, [Finding("http-write", Risk.MEDIUM, f"{label} sets off a job or a webhook.")]
    if names[-1:] == ["keys"] or any(
        names_secret(split_words(name)) or SECRET_FILE.fullmatch(name) for name in names
    ):
        return Operation.READ, [Finding("credential-read", Risk.MEDIUM, f"{label} may return a secret.")]
    return Operation.READ, []


def _find_names(address: Address) -> list[str]:
    """A long slug is a page's title (how-to-delete-a-branch), unless it follows the id of something."""
    pairs = pairwise(["", *address.segments])
    return [name for before, name in pairs if name.count("-") < 2 or _is_object_id(before)]


def _is_object_id(segment: str) -> bool:
    return _is_identifier(segment) and not DATE_OR_VERSION.fullmatch(segment)


def _is_order(name: str) -> bool:
    """As in /users/7/deactivate, /chat.postMessage and ?Action=StopInstances."""
    if STATIC_FILE.search(name):
        return False
    words, called = split_words(name), name.rpartition(".")[2]
    if any(map(is_plain_verb, words[:1] + words[-1:])) or called.lower() in words_for("orders"):
        return True
    return (
        called.isalpha() and len(parts := split_words(called)) > 1 and parts[0] in words_for("remote-calls")
    )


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
    if words and _changes_members(address):
        words.insert(1, "permissions")
    # Below /admin or /owners a path is about something else, unless it ends there.
    words = [word for word in words[:-1] if not find_nouns([word]) & words_for("access")] + words[-1:]
    if words and words[-1] in words_for("orders"):
        words.insert(-1, "and")
    bucket = BUCKET_HOST.match(address.host)
    if danger := find_danger(words, label, split_words(bucket[1]) if bucket else ()):
        return danger.operation, list(danger.findings)
    return Operation.WRITE, [Finding("http-write", Risk.MEDIUM, f"{label} changes or sends something.")]


def _changes_members(address: Address) -> bool:
    """As in /orgs/acme/memberships/ada, but not in /lists/news/members."""
    nouns = [find_nouns([segment.lower()]) for segment in address.segments]
    at = next((index for index, found in enumerate(nouns) if found & {"member", "membership"}), 0)
    return at >= len(nouns) - 2 and any(found & words_for("bodies") for found in nouns[:at])


def _path_words(address: Address) -> list[str]:
    """Far from the end, a name of several words is a project (backup-tools), not what is acted on."""
    segments = address.segments
    named = [(index, split_words(name)) for index, name in enumerate(segments) if not _is_identifier(name)]
    telling = [words for index, words in named if len(words) == 1 or index >= len(segments) - 2]
    return [word for words in telling for word in words if word != "sayso"]


def _is_identifier(segment: str) -> bool:
    return ":" not in segment and any(character.isdigit() for character in segment)


def _is_page(address: Address) -> bool:
    if address.host.startswith(tuple(words_for("page-hosts"))):
        return True
    return "api" not in address.segments[:1] and not words_for("page-folders").isdisjoint(
        address.segments[:3]
    )
