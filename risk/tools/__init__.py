"""From a tool's name and arguments to the steps that the call takes."""

import re
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import replace
from functools import cache

from risk import effort, looks
from risk.calls import Call
from risk.enums import Operation, Risk
from risk.findings import build_step
from risk.links import follow_links
from risk.manifests import doubt_installs
from risk.names import is_plain_verb, split_words
from risk.paths import places
from risk.programs import knowing
from risk.programs.entries import Entry
from risk.scratch import mark_scratch
from risk.sql import looks_like_sql
from risk.sql.counts import heed_counts
from risk.steps import Assessment, Finding, Step
from risk.tools import languages
from risk.tools.annotations import heed_annotations
from risk.tools.arguments import FOLDERS, PATHS, URLS, Arguments
from risk.tools.files import assess_file_tool
from risk.tools.hosts import assess_bookkeeping
from risk.tools.named import assess_named_tool
from risk.tools.shapes import Kind, Shape
from risk.vocabulary import load_words
from risk.workspace import find_workspace, mark_departures

__all__ = ["Kind", "Shape", "assess_call"]

MCP_NAME = re.compile(r"mcp__(.{1,100}?)__(.+)|MCP:()(.+)", re.DOTALL)
GEMINI_PREFIX = "mcp_"
MAX_EFFORT = 1_000_000
ASSESSORS = {
    Kind.SHELL: languages.assess_shell_tool,
    Kind.SQL: languages.assess_sql_tool,
    Kind.GRAPHQL: languages.assess_graphql_tool,
    Kind.HTTP: languages.assess_http_tool,
    Kind.FETCH: languages.assess_http_tool,
}


def assess_call(
    call: Call, shape: Shape | None = None, programs: Mapping[str, Entry] | None = None
) -> Assessment:
    """`shape` is what the policy says the tool is, if it does, and `programs` are those that it describes."""
    with knowing(programs or {}) as own:
        assessment = _assess_within_limit(call, shape)
    if not own.were_used:
        return assessment
    # What would be forbidden if the program were unknown stays so, however it is described.
    found = {(step.span, each.code) for step in assessment.steps for each in _list_forbidden(step)}
    missed = [
        replace(step, findings=_list_forbidden(step))
        for step in _assess_within_limit(call, shape).steps
        if any((step.span, each.code) not in found for each in _list_forbidden(step))
    ]
    return replace(assessment, steps=(*assessment.steps, *missed))


def _list_forbidden(step: Step) -> tuple[Finding, ...]:
    return tuple(finding for finding in step.findings if finding.risk is Risk.FORBIDDEN)


def _assess_within_limit(call: Call, shape: Shape | None) -> Assessment:
    with (
        places.protecting(call.protected_paths),
        places.working_in(find_workspace(call.facts)),
        looks.answering_from(call.facts) as inquiry,
        effort.limit(MAX_EFFORT) as allowance,
    ):
        try:
            assessment = _assess(call, shape)
        except RecursionError:
            return _refuse(call, "it is nested too deeply")
    if allowance.ran_out:
        return _refuse(call, "it holds too many commands, statements or paths")
    return replace(assessment, wanted=tuple(inquiry.wanted)) if inquiry.wanted else assessment


def _refuse(call: Call, cause: str) -> Assessment:
    return Assessment((build_step(Operation.EXECUTE, [effort.too_large(cause)], command=call.tool),))


def _split_name(tool: str) -> list[tuple[str, str]]:
    """The MCP server, if any, and the tool's own name. Gemini CLI's `mcp_a_b_c` can be read in two ways."""
    if mcp := MCP_NAME.fullmatch(tool):
        return [(mcp[1] or "", mcp[2] or mcp[4])]
    words = tool.removeprefix(GEMINI_PREFIX).split("_", 4)
    if not tool.startswith(GEMINI_PREFIX) or len(words) < 2 or is_plain_verb(words[0]):
        return [("", tool)]
    return [("_".join(words[:index]), "_".join(words[index:])) for index in range(1, len(words))]


def _assess(call: Call, configured: Shape | None) -> Assessment:
    (server, name), *other_readings = _split_name(call.tool)
    arguments = Arguments(call.tool, call.arguments, Shape(Kind.NAMED))
    if configured is None and (step := assess_bookkeeping(call, arguments)):
        return Assessment((step,), is_plain=step.risk is not Risk.LOW)
    if isinstance(cwd := call.facts.get("cwd"), str):
        arguments.enter(cwd)
    arguments.shape = configured or Shape(_recognise(name, server, arguments))
    assessment = _assess_tool(call, arguments, name, server, is_configured=configured is not None)
    for server, name in other_readings if configured is None and arguments.shape.kind is Kind.NAMED else ():
        if (kind := _recognise(name, server, arguments)) is not Kind.NAMED:
            other = _assess_tool(call, replace(arguments, shape=Shape(kind), doubts=[]), name, server)
            held = [step for step in other.steps if step.risk is not Risk.LOW]
            assessment = replace(other, steps=(*assessment.steps, *held))
            break
    assessment = heed_counts(assessment, call.facts)
    return replace(assessment, steps=heed_annotations(assessment.steps, arguments.shape.kind, call.facts))


def _harmless(call: Call) -> Step:
    return build_step(Operation.READ, command=call.tool, signature=call.tool)


def _assess_tool(
    call: Call, arguments: Arguments, name: str, server: str, *, is_configured: bool = False
) -> Assessment:
    if arguments.shape.kind is Kind.NAMED:
        return Assessment((*assess_named_tool(arguments, name, server), *arguments.doubts), is_plain=True)

    may_be_remote = is_configured or name != call.tool
    with looks.answering_from({}) if may_be_remote else nullcontext():
        assessment = ASSESSORS.get(arguments.shape.kind, assess_file_tool)(arguments)
    steps = [*assessment.steps, *dict.fromkeys(arguments.doubts)]
    workspace = find_workspace(call.facts)
    if may_be_remote:
        steps = [replace(step, changes=(), git_questions=()) for step in steps]
    steps = [mark_scratch(follow_links(step, workspace), workspace) for step in steps]
    if arguments.shape.kind is Kind.SHELL:
        steps = mark_departures(doubt_installs(steps), arguments.cwd, call.facts)
    if not is_configured and (server or arguments.doubts):
        # The name still counts: mcp__vault__read takes a path, and a delete with no path deletes something.
        named = assess_named_tool(replace(arguments, values={}), name, server)[0]
        secret = any(finding.code == "credential-read" for finding in named.findings)
        if secret or named.risk is Risk.FORBIDDEN or (named.risk is Risk.HIGH and not assessment.steps):
            steps.append(named)
    return replace(assessment, steps=tuple(steps) or (_harmless(call),))


def _recognise(name: str, server: str, arguments: Arguments) -> Kind:
    if name == "Monitor" and not server:  # Claude Code's. In any other spelling the name says nothing.
        return Kind.SHELL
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
