"""Turns a call that has been rated into what is stored: the same, with placeholders for what must not be kept."""

import re
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any

from accounts.models import User
from approvals.hidden_values import SENT, encrypt_values, read_sensitive
from approvals.judging import Judgement, digest_call, people_named
from approvals.models import ApprovalRequest
from approvals.policies import active_policy
from core import jsontext, keys
from core.concealing import Concealer, Swap, invert, map_strings, shift
from core.errors import Refusal
from core.placeholders import OPENING, PLACEHOLDER, Hidden, escape
from core.secret_shapes import find_secrets
from policy import GrantScope, Policy, Verdict
from risk import Finding, Language, Operation, Source, Step
from risk.steps import Place

# Shorter keys are structure, such as `$count`, even if a hidden value happens to be the same word.
SHORTEST_HIDDEN_KEY = 12
COUNTED_FOR = "counted_for"

_CUT_WITH_DIGEST = re.compile(r"(?<=…)[0-9a-f]{32}$")


def conceal_request(approval: ApprovalRequest, judgement: Judgement) -> tuple[Judgement, Concealer]:
    """Changes the new request in place. Returns the judgement as it is stored, and what was hidden."""
    for name in ("tool", "environment", "run"):
        if any(each.is_token for each in find_secrets(getattr(approval, name))):
            raise Refusal(
                f"The {name} has a token in it, and would stay in the log for ever. Use another name."
            )
    concealer, exact = Concealer(approval.agent_id), copy(approval)
    if OPENING in (text := jsontext.dumps([getattr(approval, name) for name in SENT])):
        if issued := concealer.find_issued(jsontext.dumps(approval.arguments)):
            raise Refusal(f"{issued} only stands for a value that Sayso hid. Send the value itself.")
        for name in SENT:
            setattr(approval, name, map_strings(getattr(approval, name), escape))
    concealer.readable = _list_acted_on(judgement.verdict)
    for name in SENT:
        sent = getattr(approval, name)
        if name in ("arguments", "facts") and not approval.is_question:
            setattr(approval, name, concealer.hide_secrets_in_call(sent, _find_command(judgement.verdict)))
        else:
            setattr(approval, name, concealer.hide_secrets_in(sent))
    approval.arguments = _hide_sensitive(approval.arguments, approval.tool, judgement.policy, concealer)
    if not concealer.values and OPENING not in text:
        return conceal_judgement(judgement, exact, approval, concealer), concealer

    approval.arguments, approval.facts = _hide_in_call([approval.arguments, approval.facts], concealer)
    for name in ("context", "attachments", "reason", "impact"):
        said = map_strings(
            getattr(approval, name), concealer.hide_recurring, shortest_key=SHORTEST_HIDDEN_KEY
        )
        setattr(approval, name, said)
    approval.on_behalf_of = _hide_requester(approval.on_behalf_of, concealer)
    if isinstance(digest := approval.facts.get(COUNTED_FOR), str) and approval.arguments != exact.arguments:
        # The client's plain digest of the statement would confirm a guess at what is hidden in it.
        kind = Hidden.SECRET if concealer.of_kind(Hidden.SECRET) else Hidden.SENSITIVE
        approval.facts[COUNTED_FOR] = concealer.add(kind, digest)
    judgement = conceal_judgement(judgement, exact, approval, concealer)
    if approval.submitted_digest and concealer.of_kind(Hidden.SECRET):
        approval.submitted_digest = _salt_submitted(approval.submitted_digest)
    approval.sensitive = encrypt_values(Hidden.SENSITIVE, concealer.of_kind(Hidden.SENSITIVE), approval.pk)
    return judgement, concealer


def is_sent_again(earlier: ApprovalRequest, approval: ApprovalRequest) -> bool:
    """Whether a request that has just been concealed is for the call that `earlier` was submitted with."""
    if earlier.submitted_digest == approval.submitted_digest:
        return True
    salt_id, _, digest = earlier.submitted_digest.rpartition(":")
    if not salt_id:  # It may be from release 0.1.0, which hid nothing.
        return _salt_submitted(digest) == approval.submitted_digest
    # After a restore the secrets cannot be compared. To call this another call would invite a second run.
    is_salt_lost = not approval.submitted_digest.startswith(salt_id)
    return is_salt_lost and _without_secrets(earlier) == _without_secrets(approval)


def _salt_submitted(digest: str) -> str:
    purpose = keys.salt("submitted call")
    return f"{keys.digest(purpose, '')[:8]}:{keys.digest(purpose, digest)}"


def _without_secrets(approval: ApprovalRequest) -> str:
    sent = approval.arguments if approval.original_arguments is None else approval.original_arguments
    exact = Concealer(approval.agent_id, read_sensitive(approval)).fill_in(sent)
    return jsontext.canonical(
        [approval.tool, approval.environment, map_strings(exact, partial(PLACEHOLDER.sub, OPENING))]
    )


def conceal_arguments(
    arguments: dict[str, Any], approval: ApprovalRequest, judgement: Judgement, concealer: Concealer
) -> Any:
    """Those of an edit, in which the secrets that it keeps are placeholders already."""
    concealer.readable = _list_acted_on(judgement.verdict)
    command = _find_command(judgement.verdict)
    if source := judgement.verdict.source:
        typed = arguments.get(source.argument)
        command = typed if concealer.restore(typed) == command else None
    hidden = concealer.hide_secrets_in_call(arguments, command)
    hidden = _hide_sensitive(hidden, approval.tool, judgement.policy, concealer)
    return _hide_in_call([hidden, approval.facts], concealer)[0]


def conceal_refused(sent: dict[str, Any], approval: ApprovalRequest, concealer: Concealer) -> Any:
    """A call that was redeemed in vain, which need not be the request's own."""
    hidden = concealer.hide_secrets_in(map_strings(sent, escape))
    policy = active_policy(approval.agent.policy).policy
    for tool in {sent["tool"], approval.tool}:
        hidden["arguments"] = _hide_sensitive(hidden["arguments"], tool, policy, concealer)
    if concealer.values and COUNTED_FOR in hidden["facts"]:
        hidden["facts"][COUNTED_FOR] = concealer.name(Hidden.SECRET, hidden["facts"][COUNTED_FOR])
    return dict(zip(hidden, _hide_in_call(list(hidden.values()), concealer), strict=True))


def conceal_as(stored: Any, fresh: Any, concealer: Concealer) -> Any:
    """Facts that differ from the stored ones only in their counts, hidden in the same way."""
    if OPENING not in jsontext.dumps(stored):
        return fresh
    if isinstance(stored, dict):
        return {
            name: conceal_as(each, fresh[concealer.restore(name)], concealer) for name, each in stored.items()
        }
    if isinstance(stored, list):
        return [conceal_as(*pair, concealer) for pair in zip(stored, fresh, strict=True)]
    return stored


def conceal_judgement(
    judgement: Judgement, exact: ApprovalRequest, stored: ApprovalRequest, concealer: Concealer
) -> Judgement:
    """The verdict on the exact call, with everything in it that quotes the call hidden as in the stored one."""
    if not (concealer.values or exact.arguments != stored.arguments or _has_look_alike(judgement.verdict)):
        return judgement
    verdict, hide = judgement.verdict, partial(_hide_derived, concealer)
    source, swaps = _conceal_source(verdict.source, exact, stored, concealer)
    _hide_parts(verdict, stored, concealer)

    def conceal_step(step: Step) -> Step:
        span = (
            (shift(step.span[0], swaps), shift(step.span[1], swaps))
            if step.span and swaps is not None
            else None
        )
        origin = step.origin and replace(step.origin, path=hide(step.origin.path))
        targets = tuple(map(hide, step.targets))
        return replace(step, command=hide(step.command), targets=targets, span=span, origin=origin)

    item = _key_item(verdict.purchase.item, concealer) if verdict.purchase else ""
    verdict = replace(
        verdict,
        findings=tuple(
            Finding(each.code, each.risk, hide(each.message), hide(each.outside)) for each in verdict.findings
        ),
        steps=tuple(map(conceal_step, verdict.steps)),
        held=tuple(map(conceal_step, verdict.held)),
        source=source,
        purchase=verdict.purchase and replace(verdict.purchase, item=hide(item)),
        scope=verdict.scope and _conceal_scope(verdict.scope, exact, stored, concealer),
    )
    return replace(judgement, verdict=verdict, call_digest=digest_call(stored, stored.arguments, source))


def _key_item(item: str, concealer: Concealer) -> str:
    """A long item ends in a plain digest, which would confirm a guess at what is hidden in it."""
    if not (cut := _CUT_WITH_DIGEST.search(item)):
        return item
    purpose = keys.salt("item") if concealer.of_kind(Hidden.SECRET) else "item"
    return item[: cut.start()] + keys.digest(purpose, cut[0])[:32]


def _hide_parts(verdict: Verdict, stored: ApprovalRequest, concealer: Concealer) -> None:
    """What rating took out of a sensitive value, such as a URL's path or one statement of a query, is sensitive too."""
    if not (values := concealer.of_kind(Hidden.SENSITIVE)):
        return
    private = _list_words(list(values.values())) - _list_words([stored.tool, stored.arguments, stored.facts])
    for step in verdict.steps:
        for text in (step.command, step.details or "", *step.targets, *(place.name for place in step.places)):
            if not private.isdisjoint(_list_words(_hide_derived(concealer, text))):
                concealer.add(Hidden.SENSITIVE, concealer.hide_quoted(escape(text), [Hidden.SECRET]))
    concealer.reindex()


def _list_words(value: Any) -> set[str]:
    return set(re.findall(r"\w{3,}", PLACEHOLDER.sub(" ", jsontext.dumps(value)).lower()))


def _hide_derived(concealer: Concealer, text: str) -> str:
    return concealer.hide_quoted(escape(text))


def _has_look_alike(verdict: Verdict) -> bool:
    """A shell can spell one that the call's own text does not hold."""
    return any(OPENING in text for step in verdict.steps for text in (step.command, *step.targets))


def _hide_sensitive(arguments: Any, tool: str, policy: Policy, concealer: Concealer) -> Any:
    for path in policy.sensitive_for(tool):
        arguments = concealer.hide_at(arguments, path.split("."))
    return arguments


def _hide_requester(name: str, concealer: Concealer) -> str:
    """Whole and in lower case, so that independence can still tell somebody who gets an account later."""
    if not concealer.holds_sensitive(name) or User.objects.filter(people_named(name)).exists():
        return name
    return concealer.add(Hidden.SENSITIVE, name.casefold())


def _hide_in_call(parts: list[Any], concealer: Concealer) -> Any:
    concealer.reindex()
    parts = map_strings(
        parts, partial(concealer.hide_recurring, in_call=True), shortest_key=SHORTEST_HIDDEN_KEY
    )
    concealer.left_readable = concealer.find_recurring(jsontext.dumps(parts))
    concealer.reindex()
    return parts


def _find_command(verdict: Verdict) -> str | None:
    return verdict.source.text if verdict.source and verdict.source.language is Language.SHELL else None


def _list_acted_on(verdict: Verdict) -> set[str]:
    """The programs that it runs, and the names of what it changes."""
    changing = (step for step in verdict.steps if step.operation in (Operation.WRITE, Operation.DELETE))
    targets = [target for step in changing for target in step.targets]
    parts = (part for target in targets for part in target.split("/"))
    return {*targets, *parts, *(step.command.partition(" ")[0] for step in verdict.steps)}


def _conceal_source(
    source: Source | None, exact: ApprovalRequest, stored: ApprovalRequest, concealer: Concealer
) -> tuple[Source | None, Sequence[Swap] | None]:
    """With the swaps that move a place in the exact text to the stored one, if they are known."""
    if source is None:
        return None, ()
    argument = dict(zip(exact.arguments, stored.arguments, strict=True)).get(source.argument, source.argument)
    if exact.arguments.get(source.argument) == source.text:
        text = stored.arguments[argument]
    else:
        text = _hide_derived(concealer, source.text)
    swaps = invert(text, [*concealer.list_fillings(text), *_list_escapes(text)])
    return Source(source.language, text, argument), swaps if concealer.restore(text) == source.text else None


def _list_escapes(text: str) -> Iterator[Swap]:
    return (Swap(*each.span(), OPENING) for each in re.finditer("⟦typed:", text))


def _conceal_scope(
    scope: GrantScope, exact: ApprovalRequest, stored: ApprovalRequest, concealer: Concealer
) -> GrantScope:
    """Its plain digests of anything hidden become keyed ones. A restore ends standing approvals in any case."""
    hide, key = partial(_hide_derived, concealer), partial(keys.digest, keys.salt("standing approval"))
    steps = tuple(
        replace(
            step,
            signature=hide(step.signature),
            details=hide(_CUT_WITH_DIGEST.sub(lambda digest: key(digest[0])[:32], step.details)),
            places=tuple(Place(use, hide(name)) for use, name in step.places),
            script_digest=step.script_digest
            and (step.script_digest if exact.facts == stored.facts else key(step.script_digest)),
        )
        for step in scope.steps
    )
    names = dict(zip(exact.arguments, stored.arguments, strict=True))
    arguments = {
        names[name]: digest if exact.arguments[name] == stored.arguments[names[name]] else key(digest)
        for name, digest in scope.arguments.items()
    }
    return replace(scope, steps=steps, arguments=arguments)
