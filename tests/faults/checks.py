"""What must hold afterwards, between what the callers were told and what is stored."""

from collections import defaultdict

# For each kind of story: the answer its waiter gets, and its entries, refused redeems aside.
RAN = ["approved", "redeemed", "outcome"]
EXPECTED = {
    "allow": ("", ["submitted", *RAN]),
    "approve": ("approved", ["submitted", "decided", *RAN]),
    "confirm": ("approved", ["submitted", "decided", *RAN]),
    "edit": ("approved", ["submitted", "decided", "decided", *RAN]),  # The edit, then the editor's approval.
    "reject": ("rejected", ["submitted", "decided", "rejected"]),
    "cancel": ("cancelled", ["submitted", "cancelled"]),
    "expire": ("expired", ["submitted", "expired"]),
    "abandon": ("", ["submitted", "expired"]),
}
MAY_HAPPEN = ("redeem_refused", "collected")  # These depend on when the agent retries or polls.


def find_faults(stories, requests):
    by_run = defaultdict(list)
    for request in requests:
        by_run[request.run].append(request)
    return [
        f"{story.name} ({story.kind}): {fault}"
        for story in stories
        for fault in (*story.faults, *_check_ending(story), *_check_stored(story, by_run[story.name]))
    ] + find_wrong_runs(stories)


def find_wrong_runs(stories):
    """What must hold even when the database has lost writes."""
    return [f"{story.name} ({story.kind}): {fault}" for story in stories for fault in _check_runs(story)]


def _check_runs(story):
    if len(story.ran) > 1:
        yield f"proceeded {len(story.ran)} times"
    if any(arguments != allowed for arguments, allowed in story.ran):
        yield "proceeded unapproved"


def _check_ending(story):
    answer, history = EXPECTED[story.kind]
    if "redeemed" in history and not story.ran:
        yield "was approved, but could not proceed"
    if story.answer != answer:
        yield f"its waiter was told {story.answer or 'nothing'}, not {answer}"


def _check_stored(story, copies):
    if [copy.id for copy in copies] != [story.id]:
        yield f"is stored {len(copies)} times, or under another id"
        return
    stored, (_, history) = copies[0], EXPECTED[story.kind]
    if (logged := [step for step in stored.history if step not in MAY_HAPPEN]) != history:
        yield f"is logged as {logged}, not {history}"
    if stored.status != ("redeemed" if "redeemed" in history else history[-1]):
        yield f"is stored as {stored.status}"
    if story.ran and stored.arguments != story.ran[0][0]:
        yield "is stored with other arguments than those that ran"
    if story.reported and not stored.has_outcome:
        yield "lost its outcome"
