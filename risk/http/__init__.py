"""HTTP requests, and the GraphQL and SQL that they carry."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace

from risk import effort
from risk.enums import Operation, Risk
from risk.findings import build_step, shorten, unparseable
from risk.graphql import assess_graphql
from risk.http.bodies import Body, Fields, looks_like_graphql, read_body
from risk.http.leaks import carries_token
from risk.http.routes import READING_METHODS, assess_route
from risk.http.urls import Address, parse_url
from risk.sql import assess_sql, looks_like_sql
from risk.steps import Assessment, Finding, Language, Place, Source, Step

OVERRIDES = frozenset({"_method", "x-http-method-override", "x-http-method", "x-method-override"})
ACTIONS = frozenset({"action", "op", "operation", "cmd", "command", "do", "method"})
GRAPHQL_KEYS = frozenset({"query", "variables", "operationName", "extensions"})
GRAPHQL_PATH = re.compile(r"/(?:graphql|gql)(?:\.json|\.php|/v\d+|/query)?$|^/query$", re.IGNORECASE)
MAX_METHODS = 8


def assess_http(method: str, url: str, body: object = None) -> list[Step]:
    """`body` is text, JSON or None."""
    return [replace(step, span=None) for step in assess_request(method, url, body).steps]


def assess_request(
    method: str, url: str, body: object = None, headers: Mapping[str, object] | None = None
) -> Assessment:
    effort.spend(effort.REQUEST, url)
    method = method.strip().upper()
    try:
        address = parse_url(url)
    except ValueError as error:
        problem = str(error).partition(" as '")[0]  # What Python takes for the port may be half a password.
        doubt = unparseable(f"The URL cannot be read: {shorten(problem)}.", f"{method} {url}")
        return Assessment((doubt, assess_route(method, parse_url("/"))))
    if address.scheme not in ("http", "https"):
        return Assessment((_assess_other_scheme(method, address),))

    content = read_body(body)
    fields: Fields = (*address.query, *(field for part in content.parts for field in part))
    effort.spend(effort.WORD * len(fields))
    documents = [text for text in _values(fields, {"query", "mutation"}) if looks_like_graphql(text)]
    if not _is_graphql_endpoint(address):
        # Loki, Prometheus and MongoDB also take a query in braces.
        documents = [text for text in documents if "mutation" in text]
    overrides = [value.strip().upper() for value in _values((*fields, *(headers or {}).items()), OVERRIDES)]
    methods = list(dict.fromkeys([method, *overrides]))

    steps = []
    if not (documents and _is_plain_graphql(methods, address, content)):
        actions, keys = list(dict.fromkeys(_values(fields, ACTIONS))), [str(key).lower() for key, _ in fields]
        steps += [assess_route(each, address, actions, keys) for each in methods[:MAX_METHODS]]
        steps += _assess_carried_sql(method, address, fields)
    if len(methods) > MAX_METHODS:
        steps.append(unparseable("The request names too many methods to tell which one counts."))
    # The URL is the target, so that a rule which allows one server does not allow another.
    for document in documents:
        steps += [
            _locate(replace(step, targets=(address.target,)), address) for step in assess_graphql(document)
        ]
    if method in READING_METHODS or all(step.risk is Risk.LOW for step in steps):
        steps += check_address(url, method)
    if len(documents) == 1:
        in_url = documents[0] in (value for _, value in address.query)
        return Assessment(tuple(steps), Source(Language.GRAPHQL, documents[0], "url" if in_url else "body"))
    return Assessment(tuple(replace(step, span=None) for step in steps))


def check_address(url: str, method: str = "GET") -> list[Step]:
    """A step if there is a token in the URL. Its finding names no host, since the token may be part of that."""
    try:
        address = parse_url(url)
    except ValueError:
        return []
    if not carries_token(url, address):
        return []
    finding = Finding("credential-send", Risk.MEDIUM, "The address holds what looks like a token or a key.")
    command = f"{method} {address.target}"
    return [build_step(Operation.READ, [finding], targets=[address.target], command=command)]


def _locate(step: Step, address: Address) -> Step:
    return replace(step, places=(*step.places, Place(step.operation, address.target)))


def _values(fields: Fields, names: Iterable[str]) -> list[str]:
    return [value for key, value in fields if isinstance(value, str) and str(key).lower() in names]


def _is_graphql_endpoint(address: Address) -> bool:
    whole_host = address.host.startswith(("graphql.", "gql.")) and address.path == "/"
    return whole_host or GRAPHQL_PATH.search(address.path) is not None


def _is_plain_graphql(methods: list[str], address: Address, content: Body) -> bool:
    """Whether the documents are all there is. Any other endpoint might ignore them and act on the POST."""
    if not _is_graphql_endpoint(address) or content.opaque or methods not in (["GET"], ["POST"]):
        return False
    if {key.lower() for key, _ in address.query} & {*ACTIONS, "extensions", "id", "documentid"}:
        return False
    return all(
        {key for key, _ in part} <= GRAPHQL_KEYS
        and all(map(looks_like_graphql, _values(part, {"query"}) or [""]))
        and "persistedQuery" not in str([value for key, value in part if key == "extensions"])
        for part in content.parts
    )


def _assess_carried_sql(method: str, address: Address, fields: Fields) -> list[Step]:
    # In a GET, `query` is what somebody typed into a search box, except where ClickHouse takes it.
    is_search = method in READING_METHODS and address.path != "/"
    names = {"sql"} if is_search else {"sql", "query", "statement"}
    statements = [text for text in _values(fields, names) if looks_like_sql(text)]
    steps = [step for text in statements for step in assess_sql(text)]
    return [_locate(replace(step, span=None), address) for step in steps if step.risk is not Risk.LOW]


def _assess_other_scheme(method: str, address: Address) -> Step:
    if address.scheme == "file":
        from risk.paths import assess_path

        return assess_path(Operation.READ if method in READING_METHODS else Operation.WRITE, address.path)
    message = f"Uses {shorten(address.scheme)}, not HTTP, so what it does cannot be told from the method."
    finding = Finding("unknown-protocol", Risk.MEDIUM, message)
    command = f"{method} {address.target}"
    return build_step(Operation.EXECUTE, [finding], targets=[address.target], command=command)
