"""The record of a call that went ahead because a copy was saved."""

from approvals.events import Event
from audit.models import Entry
from compliance.verification.live import verify_live
from policy import ready_policies
from tests.support.cast import ok
from tests.support.exports import make_export

COUNTS = {
    "files": 214,
    "bytes": 3_100_000,
    "folders": 1,
    "repositories": 0,
    "untracked": 12,
    "uncommitted": 0,
}
SENTENCE = "Deletes 214 files (3.1 MB) in data, of which 12 are untracked."


def delete_data(agent, copy):
    answers = {"link": {}, "reach": {name: {"$count": count} for name, count in COUNTS.items()}, "copy": copy}
    facts = {"cwd": "/home/dev/shop", "looks": {kind: {} for kind in answers}}
    body = {"tool": "Bash", "arguments": {"command": "rm -rf data"}, "facts": facts, "attempt": "a" * 32}
    while "look" in (request := agent.post("/requests?can_look=link,reach,copy", body).json()):
        for kind, subjects in request["look"].items():
            facts["looks"][kind] |= dict.fromkeys(subjects, answers[kind])
    return request


def test_the_page_and_the_log_give_the_copy_as_the_ground(agent, supervisor, use_policy, tmp_path):
    use_policy(next(each.text for each in ready_policies() if each.name == "coding"))
    saved = delete_data(agent, {"id": "3f9a1c20", "build_output": []})
    unsaved = delete_data(agent, {"error": "the disk is full"})
    assert (saved["proceed"], unsaved["status"]) == (True, "pending")
    ok(supervisor.approve(unsaved, confirm="CONFIRM"))

    pages = [supervisor.signed_in().get(each["url"]).text for each in (saved, unsaved)]
    assert all(SENTENCE in page for page in pages)
    assert ["because a copy was saved" in page for page in pages] == [True, False]
    assert "sayso-client undo 3f9a1c20" in pages[0]
    assert "No copy was saved to undo this: the disk is full." in pages[1]
    approvals = Entry.objects.filter(type=Event.APPROVED).order_by("seq")
    assert [entry.decoded.data.get("ground") for entry in approvals] == ["copy", None]
    assert verify_live().sound
    make_export(tmp_path).verify()  # It raises if the offline replay refuses a step.
