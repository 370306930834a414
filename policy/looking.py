"""What is worth asking of a client once the rules have spoken: the reach of held steps, and a copy to undo them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from policy.enums import Handling
from policy.verdicts import Verdict
from risk import looks, undo
from risk.calls import Call
from risk.enums import Action, Operation
from risk.findings import summarise
from risk.reach import MEASURED, describe_reach
from risk.steps import Assessment, Change, Finding, Step
from risk.workspace import find_workspace

MAX_MEASURED_STEPS = 10
GOES_AHEAD = (Handling.ALLOW, Handling.NOTIFY)
MAY_CHANGE = "That is before the call's other steps, which may change it."

_HOPED_FOR, _ = undo.read_copy({"build_output": []})


def add_reach(verdict: Verdict, steps: Sequence[Step], call: Call) -> Verdict:
    """For the steps that wait, or that go ahead only because they can be undone."""
    if verdict.handling is Handling.DENY:
        return verdict
    wanted = dict.fromkeys(verdict.wanted)

    def ask(look: looks.Look) -> looks.Answer | None:
        if (answer := _find_answer(call, look)) is None:
            wanted[look] = None
        return answer

    weighty = [
        (index, step)
        for index, (step, handling) in enumerate(zip(verdict.steps, verdict.handlings, strict=True))
        if (step.changes or step.git_questions) and (handling is Handling.REVIEW or _is_undoable(step))
    ]
    if not weighty:
        return verdict
    weighty.sort(key=lambda pair: -pair[1].risk.rank)
    findings = []
    for index, step in weighty[:MAX_MEASURED_STEPS]:
        for finding in describe_reach(step, find_workspace(call.facts), ask):
            is_sure = finding.code != MEASURED or undo.is_predictable(steps, index)
            findings.append(
                finding if is_sure else replace(finding, message=f"{finding.message} {MAY_CHANGE}")
            )
    # What was measured is read first, and what could not be is read last.
    measured = [finding for finding in findings if finding.code == MEASURED]
    return replace(
        verdict, findings=summarise([*measured, *verdict.findings, *findings]), wanted=tuple(wanted)
    )


def add_copy(
    verdict: Verdict, assessment: Assessment, call: Call, judge: Callable[[Sequence[Step]], Verdict]
) -> Verdict:
    """Asks for a copy if the call would then go ahead, and judges it again once there is one.

    A call that goes ahead anyway gets a copy of the files that it replaces whole, and of what its tasks delete
    as routine. It is not held if that fails.
    """
    steps, workspace = assessment.steps, find_workspace(call.facts)
    if verdict.handling is Handling.DENY or verdict.wanted or not workspace:
        return verdict
    held = {index for index, handling in enumerate(verdict.handlings) if handling is Handling.REVIEW}
    replaced = undo.list_replaced(steps, workspace, call.facts)
    if len(held) > undo.MAX_PATHS:
        return verdict
    if not all(undo.can_be_saved(steps[i], workspace) and undo.is_predictable(steps, i) for i in held):
        return verdict

    further = [
        *_list_routine_deletions([s for i, s in enumerate(steps) if i not in held], workspace, judge),
        *undo.list_moved(steps, workspace, replaced),
        *(merges := undo.list_merges(steps, workspace)),
    ]
    if not (held or replaced or further):
        return verdict

    def judge_with(finding: Finding | None) -> Verdict:
        if not (finding and held):
            return verdict
        marked = [
            replace(s, findings=(finding, *s.findings)) if i in held else s for i, s in enumerate(steps)
        ]
        return judge(marked)

    if judge_with(_HOPED_FOR).handling not in GOES_AHEAD:
        return verdict
    # The call's edits are saved too, so that undoing it takes back all of it. Deleted caches are not.
    saved = [
        step
        for index, step in enumerate(steps)
        if index in held or (step.operation == "write" and undo.can_be_saved(step, workspace))
    ]
    words = assessment.source.text if assessment.source else "; ".join(step.command for step in steps)
    changes = [*(change for step in saved for change in step.changes), *undo.without_merged(replaced, merges)]
    needed, further = (changes, further) if held else ([], [*further, *changes])
    if (look := undo.ask_for_copy(needed, further, workspace, words)) is None:
        return verdict
    if (answer := _find_answer(call, look)) is None:
        return replace(verdict, wanted=(look,))
    finding, notes = undo.read_copy(answer)
    verdict = judge_with(finding)
    return replace(verdict, findings=summarise([*verdict.findings, *notes]))


def _list_routine_deletions(
    steps: Sequence[Step], workspace: str, judge: Callable[[Sequence[Step]], Verdict]
) -> list[Change]:
    """Those that go ahead only because a task makes them. A name such as `reports` does not prove them harmless."""
    deleting = [step for step in steps if step.origin and step.operation is Operation.DELETE]
    return [
        change
        for step in deleting[: undo.MAX_PATHS]
        if judge([replace(step, origin=None)]).handling not in GOES_AHEAD
        for change in undo.list_own(step, workspace, Action.REMOVE, Action.WIPE, Action.OVERWRITE)
    ]


def _is_undoable(step: Step) -> bool:
    return any(finding.code == undo.UNDOABLE for finding in step.findings)


def _find_answer(call: Call, look: looks.Look) -> looks.Answer | None:
    answer = looks.list_answers(call.facts, look.kind).get(look.subject)
    return answer if isinstance(answer, Mapping) else None
