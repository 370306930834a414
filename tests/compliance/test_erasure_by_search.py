import pytest

from approvals.models import ApprovalRequest
from compliance.verification.live import verify_live
from tests.compliance.test_erasure import tables_holding
from tests.support.cast import Bot, ok, refusal


def run(agent, name, **fields):
    return agent.ask({"command": f"ls {name}"}, attempt="an attempt", **fields)


def erased():
    return set(map(str, ApprovalRequest.objects.exclude(erased_at=None).values_list("pk", flat=True)))


def test_exactly_the_previewed_requests_are_erased(agent, reviewer, admin, auditor, clock):
    found = [run(agent, "Zebrafinch"), run(Bot(), "other", facts={"customer": "zebrafinch"})]
    found += [ok(reviewer.reject(agent.ask({"command": "rm a"}), reason="It is Zebrafinch's"))]
    found += [agent.ask({"command": "rm a"})]
    run(agent, "kept")
    waiting, search = agent.ask({"command": "rm zebrafinch"}), {"q": "zebrafinch"}

    def erase(preview, **changes):
        return admin.post(
            "/requests/erase", search | {"token": preview["token"], "reason": "Asked"} | changes
        )

    stale = ok(admin.post("/requests/erase/preview", search))
    assert (set(stale["requests"]), stale["still_open"]) == ({each["id"] for each in found}, 1)
    found.append(ok(agent.act(waiting, "cancel")))
    assert refusal(erase(stale)) == (409, "preview_changed")
    preview = ok(admin.post("/requests/erase/preview", search))
    assert refusal(erase(preview, q="ls")) == (409, "preview_changed")
    assert refusal(erase(preview, token="junk")) == (400, "invalid")
    assert refusal(admin.post("/requests/erase/preview", {})) == (400, "invalid")
    assert refusal(auditor.post("/requests/erase/preview", search))[0] == 403
    assert erased() == set()

    clock(seconds=1)
    later = run(agent, "zebrafinch")
    assert ok(erase(preview)) == {"erased": 5}
    assert erased() == {each["id"] for each in found}
    ok(admin.act(later, "erase", reason="Asked"))
    assert tables_holding("ebrafinch") == set()
    assert verify_live().problem == ""


@pytest.mark.sqlite_only
def test_admin_finds_the_page_and_erases_without_seeing_content(agent, admin, visit):
    requests = [run(agent, f"zebrafinch{number}.txt") for number in range(2)]
    page = visit(admin, "/settings/people/")
    page.get_by_role("link", name="Erasure").click()
    page.get_by_label("Text").fill("Zebrafinch")
    page.get_by_role("button", name="Preview").click()
    page.get_by_label("Reason").fill("A customer asked")
    assert ".txt" not in page.content()
    page.get_by_role("button", name="Erase these 2 requests").click()
    page.get_by_text("Erased the content of 2 requests.").wait_for()
    assert erased() == {each["id"] for each in requests}
    assert (tables_holding("ebrafinch"), verify_live().problem) == (set(), "")
