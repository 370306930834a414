import re
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from approvals.views.edit_fields import make_fields, read_fields
from core import jsontext
from core.visible_text import reveal
from tests.support.cast import ok

SCALARS = (
    st.none() | st.booleans() | st.integers() | st.decimals(allow_nan=False, allow_infinity=False) | st.text()
)
VALUES = st.recursive(
    SCALARS, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=8
)


def post(person, request, step, **form):
    form = {"step": step, "revision": request["revision"], **form}
    return person.signed_in().post(f"/requests/{request['id']}/edit/", form, follow=True).text


def preview(person, request, **form):
    """The form that the preview's button would send."""
    page = post(person, request, "review", **form)
    return form | {"previewed": re.search(r'name="previewed" value="(\w+)"', page)[1]}


@settings(derandomize=True, database=None, deadline=None)
@given(st.dictionaries(st.text(), VALUES, max_size=4), st.booleans())
def test_untouched_fields_come_back_exactly(arguments, whole):
    fields = make_fields(arguments, whole=whole)
    assert all(reveal(field.text) == field.text for field in fields)
    _, read = read_fields(fields, {field.id: field.text.replace("\n", "\r\n") for field in fields})
    assert jsontext.dumps(read) == jsontext.dumps(jsontext.loads(jsontext.dumps(arguments)))


def test_the_preview_shows_the_diff_and_the_new_risk_and_stores_nothing(agent, reviewer):
    request = agent.ask()
    page = post(reviewer, request, "review", **{"value-0": "rm -rf data"})
    assert "<del>rm notes.txt</del><ins>rm -rf data</ins>" in page
    assert 'risk <span class="badge risk-high">' in page
    assert '<mark class="risk-high">rm -rf data</mark>' in page
    assert "not yours to approve" in page
    assert agent.read(request)["revision"] == 1


@pytest.mark.parametrize(
    ("form", "explanation"),
    [
        ({"value-1": '"12"'}, "This must stay a number."),
        ({"value-1": "12,"}, "Extra data"),
        ({"value-1": "10.0"}, "changes nothing"),
        ({"value-0": "rm -rf /var/backups/db"}, "The policy denies the edited call."),
        ({"value-0": "rm other.txt", "revision": 2}, "Somebody else edited this request"),
        ({"value-0": "rm other.txt", "confirm": "yes"}, "Type CONFIRM in capitals"),
        ({"arguments": "[1]"}, "This must stay an object."),
    ],
)
def test_a_refused_edit_keeps_what_was_typed(agent, reviewer, form, explanation):
    request = agent.ask({"command": "rm notes.txt", "timeout": 10})
    page = post(reviewer, request, "send", **form)
    assert explanation in page
    assert next(iter(form.values())).replace('"', "&quot;") + "</textarea>" in page
    assert agent.read(request)["revision"] == 1


def test_editing_as_json_can_add_remove_and_retype(agent, reviewer):
    request = agent.ask({"to": "a@example.com", "cc": "b@example.com"}, tool="send_email")
    assert "&quot;to&quot;: &quot;c@example.com&quot;" in post(
        reviewer, request, "as_json", **{"value-0": "c@example.com"}
    )
    form = preview(reviewer, request, arguments='{"to": ["c@example.com"], "delay": 0.10}')
    post(reviewer, request, "send", **form)
    assert ok(agent.redeem(agent.read(request)))["arguments"] == {
        "to": ["c@example.com"],
        "delay": Decimal("0.10"),
    }


def test_an_edit_that_would_have_waited_is_not_approved_by_a_change_of_policy(agent, reviewer, use_policy):
    request = agent.ask()
    use_policy("version: 1\nrules: [{name: careful, match: {tool: Bash}, confirm: true}]")
    form = preview(reviewer, request, **{"value-0": "rm other.txt"})
    use_policy("version: 1")
    page = post(reviewer, request, "send", **form)
    assert "This has changed since you checked it" in page
    assert "Approve the edited call" in page
    assert agent.read(request)["revision"] == 1


def test_only_those_who_may_edit_get_the_form(agent, auditor, outsider):
    path = f"/requests/{agent.ask()['id']}/edit/"
    assert auditor.signed_in().get(path).status_code == 403
    assert outsider.signed_in().get(path).status_code == 404
