import re
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from html import unescape

import httpx
from django.test import Client
from django.urls import reverse

from accounts.actions.invitations import invite
from accounts.models import Agent, Invitation, User
from accounts.sessions import end_sessions
from approvals.models import Stop
from core.models import FormSubmission
from notifications.encryption import Address
from notifications.models import Destination
from sayso.server import repeated_forms
from tests.accounts.support import recorded, secret_on, sign_in, text, who
from tests.support.cast import PASSWORD, ok

ADD_AGENT = "/settings/agents/add/"


def filled_in(browser, path, **fields):
    token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', text(browser.get(path)))[1]
    return {"csrfmiddlewaretoken": token, **fields}


def address_of(page):
    return "?" + unescape(re.search(r'<meta name="result" content="(.*?)"', page.content.decode())[1])


def test_a_repeat_shows_the_first_key_to_that_browser_alone_and_for_a_while(admin, clock):
    browser, other = sign_in(admin), sign_in(admin)
    form = filled_in(browser, ADD_AGENT, name="bot")
    first = browser.post(ADD_AGENT, form)
    key, again = secret_on(first), ADD_AGENT + address_of(first)
    assert secret_on(browser.post(ADD_AGENT, form)) == secret_on(browser.get(again)) == key
    assert key not in str(list(FormSubmission.objects.values()))
    assert other.post(ADD_AGENT, form).status_code == 409
    assert key not in text(other.get(again))

    clock(minutes=16)
    assert "has been sent already" in text(browser.post(ADD_AGENT, form))
    assert key not in text(browser.get(again))
    assert Agent.objects.get().keys.count() == 1
    repeated_forms.clear_old_submissions()
    assert FormSubmission.objects.get().response == ""
    clock(days=1)
    repeated_forms.clear_old_submissions()
    assert not FormSubmission.objects.exists()


def test_a_repeat_makes_no_second_invitation_webhook_or_signing_secret(admin, settings):
    settings.ALLOWED_PRIVATE_NETWORKS = ["127.0.0.1/32"]
    browser = sign_in(admin)

    def send_twice(path, page=None, **fields):
        form = filled_in(browser, page or path, **fields)
        first, second = (secret_on(browser.post(path, form)) for _ in range(2))
        assert first == second
        return first

    link = send_twice(reverse("settings_invite"), email="ann@example.com")
    assert (Invitation.objects.get().roles, Client().get(link).status_code) == ([], 200)
    fields = {"name": "hook", "url": "http://127.0.0.1:9/", "topics": "request.settled", "lowest_risk": "low"}
    old = send_twice(reverse("add_destination", args=["webhook"]), **fields)
    hook = Destination.objects.get()
    new = send_twice(reverse("rotate_webhook_secret", args=[hook.pk]), hook.get_absolute_url())
    address = Address.decrypt(Destination.objects.get().sealed_address)
    assert (address.secret, address.old_secret) == (new, old)


def test_a_repeated_batch_reports_its_first_result(agent, reviewer):
    browser, requests = reviewer.signed_in(), [agent.ask({"command": f"rm {name}"}) for name in "ab"]
    seen = [f"{request['id']}:1" for request in requests]
    form = filled_in(browser, f"/batch/?id={requests[0]['id']}", decision="approve", approve=seen)
    for _ in range(2):
        assert "Approved 2 requests." in text(browser.post("/batch/", form, follow=True))
    assert len(recorded("request.decided")) == 2


def test_a_key_is_not_shown_again_once_the_session_has_ended(admin):
    browser, path = sign_in(admin), reverse("settings_tokens")
    form = filled_in(browser, path) | {"scopes": "decide"}
    token = secret_on(browser.post(path, form))
    end_sessions(admin.model)
    assert token not in text(browser.post(path, form))


def test_an_erased_call_is_not_shown_again(agent, reviewer, admin):
    request, browser = agent.ask(), reviewer.signed_in()
    path = f"/requests/{request['id']}/edit/"
    again = path + address_of(browser.post(path, filled_in(browser, path, step="change", revision=1)))
    assert "notes.txt" in text(browser.get(again))
    ok(reviewer.reject(request))
    ok(admin.act(request, "erase", reason="A customer asked"))
    assert "notes.txt" not in text(browser.get(again))


def test_a_second_click_signs_in_whether_or_not_the_first_answer_arrived(admin):
    link = invite(email="ann@example.com", roles=["reviewer"], teams=[], actor=admin.model)
    browser = Client(enforce_csrf_checks=True)
    form = filled_in(browser, link, username="ann", password1=PASSWORD, password2=PASSWORD)
    cookies_before = deepcopy(browser.cookies)
    assert [browser.post(link, form).get("Location") for _ in range(2)] == ["/", "/"]
    browser.cookies = cookies_before
    assert browser.post(link, form).url == "/"
    assert who(browser) == "ann"
    assert User.objects.count() == 2


def test_a_new_page_or_another_action_in_between_makes_a_new_submission(agent, supervisor):
    browser, path = supervisor.signed_in(), "/agents/deploy-bot/?run=r1"
    steer = filled_in(browser, path, action="steer", text="Slow down")
    for form in (steer, steer, filled_in(browser, path, action="steer", text="Slow down")):
        assert "Sent." in text(browser.post(path, form, follow=True))
    assert agent.model.instructions.count() == 2
    form = filled_in(browser, path)
    for action in ("stop", "resume", "stop"):
        browser.post(path, form | {"action": action})
    assert Stop.objects.count() == 1


def test_a_failure_may_be_tried_again_but_not_a_submission_whose_worker_died(admin, monkeypatch):
    browser = sign_in(admin)
    form = filled_in(browser, ADD_AGENT, name="bot")
    User.objects.update(is_admin=False)
    assert browser.post(ADD_AGENT, form).status_code == 403
    User.objects.update(is_admin=True)
    assert browser.post(ADD_AGENT, form).status_code == 200

    FormSubmission.objects.update(response=None)
    monkeypatch.setattr(repeated_forms, "WAIT_SECONDS", 0)
    assert browser.post(ADD_AGENT, form).status_code == 409


def test_racing_clicks_on_two_processes_make_one_key_and_all_show_it(admin, agent, server):
    browser, path = sign_in(admin), reverse("settings_key_rotate", args=[agent.model.keys.get().pk])
    form = filled_in(browser, ADD_AGENT, overlap_hours=0)
    cookies = {name: each.value for name, each in browser.cookies.items()}

    def click_elsewhere(_):
        with httpx.Client(cookies=cookies, timeout=60, verify=False) as elsewhere:
            return elsewhere.post(server.url + path, data=form)

    with ThreadPoolExecutor(3) as pool:
        others = pool.map(click_elsewhere, range(3))
        assert len(set(map(secret_on, [browser.post(path, form), *others]))) == 1
    assert agent.model.keys.count() == 2
