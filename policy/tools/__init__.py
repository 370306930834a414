"""From a tool's name and arguments to the steps that the call takes."""

import re
from dataclasses import replace
from functools import cache

from policy import effort
from policy.calls import Call
from policy.findings import build_step, unparseable
from policy.names import split_words
from policy.paths import places
from policy.sql import looks_like_sql
from policy.steps import Assessment, Finding
from policy.terms import Operation, Risk
from policy.tools import languages
from policy.tools.arguments import FOLDERS, PATHS, URLS, Arguments
from policy.tools.files import assess_file_tool
from policy.tools.named import assess_named_tool
from policy.tools.shapes import Kind, Shape
from policy.tools.skimming import skim
from policy.vocabulary import load_words
from policy.workspace import mark_departures

__all__ = ["Kind", "Shape", "assess_call"]

MCP_NAME = re.compile(r"mcp__(.{1,100}?)__(.+)|MCP:()(.+)", re.DOTALL)
MAX_EFFORT = 1_000_000
TOO_LARGE = Finding(
    "too-large", Risk.HIGH, "This call is too large to check in full, so it could do anything."
)
TOO_MANY_SUSPECTS = Finding(
    "too-large",
    Risk.FORBIDDEN,
    "This call is too large to check, and much of it may touch backups or permissions. Send it in parts.",
)
ASSESSORS = {
    Kind.SHELL: languages.assess_shell_tool,
    Kind.SQL: languages.assess_sql_tool,
    Kind.GRAPHQL: languages.assess_graphql_tool,
    Kind.HTTP: languages.assess_http_tool,
    Kind.FETCH: languages.assess_http_tool,
}


def assess_call(call: Call, shape: Shape | None = None) -> Assessment:
    """`shape` is what the policy says the tool is, if it does."""
    try:
        with places.protecting(call.protected_paths):
            return _assess_within(MAX_EFFORT, call, shape) or _assess_oversized(call, shape)
    except RecursionError:
        return Assessment((unparseable("The call is nested too deeply to follow.", call.tool),))


def _assess_within(units: int, call: Call, shape: Shape | None) -> Assessment | None:
    with effort.limit(units) as allowance:
        assessment = _assess(call, shape)
    return None if allowance.ran_out else assessment


def _assess_oversized(call: Call, shape: Shape | None) -> Assessment:
    """High at least, and forbidden if a part is, so that padding does not make that part approvable."""
    skimmed = _assess_within(MAX_EFFORT // 3, skim(call), shape)
    if skimmed is None:
        return Assessment((build_step(Operation.EXECUTE, [TOO_MANY_SUSPECTS], command=call.tool),))
    forbidden = [replace(step, span=None) for step in skimmed.steps if step.risk is Risk.FORBIDDEN]
    steps = (build_step(Operation.EXECUTE, [TOO_LARGE], command=call.tool), *forbidden)
    if skimmed.source and isinstance(text := call.arguments.get(skimmed.source.argument), str):
        return Assessment(steps, replace(skimmed.source, text=text))
    return Assessment(steps)


def _assess(call: Call, configured: Shape | None) -> Assessment:
    harmless = build_step(Operation.READ, command=call.tool, signature=call.tool)
    if configured is None and call.tool in load_words("tools")["bookkeeping"]:
        return Assessment((harmless,))
    mcp = MCP_NAME.fullmatch(call.tool)
    server, name = (mcp[1] or "", mcp[2] or mcp[4]) if mcp else ("", call.tool)
    arguments = Arguments(call.tool, call.arguments, Shape(Kind.NAMED))
    if isinstance(cwd := call.facts.get("cwd"), str):
        arguments.enter(cwd)
    arguments.shape = configured or Shape(_recognise(name, server, arguments))
    if arguments.shape.kind is Kind.NAMED:
        return Assessment((*assess_named_tool(arguments, name, server), *arguments.doubts))

    assessment = ASSESSORS.get(arguments.shape.kind, assess_file_tool)(arguments)
    steps = [*assessment.steps, *dict.fromkeys(arguments.doubts)]
    if arguments.shape.kind is Kind.SHELL:
        steps = mark_departures(steps, arguments.cwd, call.facts)
    if configured is None and (server or arguments.doubts):
        # The name still counts: mcp__vault__read takes a path, and a delete with no path deletes something.
        named = assess_named_tool(replace(arguments, values={}), name, server)[0]
        secret = any(finding.code == "credential-read" for finding in named.findings)
        if secret or named.risk is Risk.FORBIDDEN or (named.risk is Risk.HIGH and not assessment.steps):
            steps.append(named)
    return replace(assessment, steps=tuple(steps) or (harmless,))


def _recognise(name: str, server: str, arguments: Arguments) -> Kind:
    kind = _load_kinds().get(name.lower().replace("-", "_"))
    if kind is None:
        return Kind.SQL if _runs_sql(split_words(name), split_words(server), arguments) else Kind.NAMED
    # A server's `read` or `fetch` may take the id of a note, and is then just a tool with a plain name.
    generic = server and name in ("read", "view", "fetch", "edit", "write", "delete", "replace")
    return Kind.NAMED if generic and not arguments.find((*PATHS, *FOLDERS, *URLS)) else kind


def _runs_sql(words: list[str], server: list[str], arguments: Arguments) -> bool:
    """Whether the name says no more than "run this query", and the query is SQL."""
    databases, running = load_words("tools")["databases"], load_words("tools")["running-a-query"]
    if not words or not set(words) <= databases | running:
        return False
    found = arguments.find(languages.STATEMENTS)
    if "sql" in words or (not databases.isdisjoint(words + server) and (found or "query" in words)):
        return True
    return "query" in words and any(key == "sql" or looks_like_sql(str(value)) for key, value in found)


@cache
def _load_kinds() -> dict[str, Kind]:
    return {name: kind for kind in Kind for name in load_words("tools").get(kind, ())}
