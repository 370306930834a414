import re
from urllib.parse import urlsplit

import pytest
from aiosmtpd.smtp import AuthResult
from django.test import Client

from accounts.models import User
from approvals.actions.runs import stop
from audit.models import Entry
from notifications.actions import set_preferences
from notifications.fanout import fan_out
from notifications.models import Delivery, Destination, State
from notifications.topics import Topic
from tests.support.cast import HIGH, Bot, Person, ok
from tests.support.receivers import MailServer, text_of

pytestmark = pytest.mark.usefixtures("policy")


def test_those_who_may_decide_are_mailed(smtp, work, agent, reviewer, supervisor, outsider, auditor, admin):
    set_preferences(auditor.model, topics=[], lowest_risk="low")
    request = agent.ask(run="nightly-7", environment="staging")
    work()
    work()

    assert smtp.recipients() == ["reviewer", "supervisor"]
    assert smtp.subjects("reviewer") == ["deploy-bot wants to run Bash (medium risk)"]
    for subtype in ("plain", "html"):
        body = text_of(smtp.to("reviewer")[0], subtype)
        for part in (request["url"], "nightly-7", "staging", request["findings"][0]["message"]):
            assert part in body
        assert "rm notes.txt" not in body


def test_a_supervisors_request_goes_to_supervisors_alone(smtp, work, agent, reviewer, supervisor):
    agent.ask(HIGH)
    work()
    assert smtp.recipients() == ["supervisor"]


def test_an_interested_person_is_not_asked(smtp, work, reviewer, supervisor):
    Bot("mine", team="ops", owner=reviewer).ask({}, tool="publish")
    work()
    assert smtp.recipients() == ["supervisor"]


def test_allowed_and_denied_calls_are_not_mailed(smtp, work, agent, supervisor):
    agent.ask({"command": "ls"})
    stop(agent.model, actor=supervisor.model)
    assert agent.ask()["status"] == agent.ask({}, tool="restart")["status"] == "denied"
    work()
    assert not Delivery.objects.exists()


def test_reads_and_repeats_of_a_rejected_call_alert_nobody(smtp, work, agent, reviewer):
    for number in range(25):
        agent.ask({"command": f"cat part-{number}.txt"})
    delete = agent.ask()
    work()
    ok(reviewer.reject(delete))
    assert {agent.ask(key=f"try-{number}")["cause"] for number in range(50)} == {"repeat"}
    work()
    [message] = smtp.messages
    assert delete["url"] in text_of(message)
    assert Delivery.objects.count() == 1


def test_a_call_under_a_standing_approval_is_not_mailed(smtp, work, agent, reviewer):
    ok(reviewer.approve(agent.ask(), standing={}))
    assert agent.ask()["status"] == "approved"
    work()
    assert not Delivery.objects.exists()


def test_nobody_is_asked_about_a_request_settled_while_the_message_waited(smtp, work, agent, reviewer):
    request = agent.ask()
    fan_out()
    ok(reviewer.reject(request))
    work()
    assert not smtp.messages
    assert Delivery.objects.get().state == State.SKIPPED


@pytest.mark.parametrize("change", [{"is_active": False}, {"is_reviewer": False}, {"email": ""}])
def test_someone_who_lost_their_place_meanwhile_is_not_mailed(smtp, work, agent, reviewer, change):
    agent.ask()
    fan_out()
    User.objects.update(**change)
    work()
    assert Delivery.objects.get().state == State.SKIPPED


def test_an_edit_asks_those_who_may_now_decide(smtp, work, agent, reviewer, supervisor):
    request = agent.ask()
    work()
    smtp.messages.clear()
    assert ok(reviewer.edit(request, HIGH))["status"] == "pending"
    work()
    assert smtp.recipients() == ["supervisor"]
    assert "edited" in text_of(smtp.messages[0])
    assert "data/imports" in text_of(smtp.messages[0])


def test_an_escalation_reaches_supervisors_who_stand_in(smtp, work, clock, agent, reviewer, supervisor):
    Person("oncall", "supervisor", teams=["platform"])
    agent.ask({}, tool="update_index")
    work()
    assert smtp.recipients() == ["reviewer", "supervisor"]
    smtp.messages.clear()
    clock(minutes=5)
    work()
    assert smtp.recipients() == ["oncall", "supervisor"]
    assert smtp.subjects("oncall")[0].startswith("Escalated: deploy-bot")


def test_one_reminder_goes_to_those_who_have_yet_to_approve(smtp, work, clock, agent, reviewer, supervisor):
    for person in (reviewer, supervisor):
        set_preferences(person.model, topics=[Topic.EXPIRING], lowest_risk="low")
    ok(reviewer.approve(agent.ask({}, tool="publish")))
    clock(minutes=11)
    work()
    assert not smtp.messages
    for _ in range(2):
        clock(minutes=1)
        work()
    assert smtp.recipients() == ["supervisor"]
    assert "It expires in 3 minutes" in text_of(smtp.messages[0])


def test_an_extension_earns_another_reminder(smtp, work, clock, agent, reviewer):
    request = agent.ask()
    work()
    clock(minutes=13)
    work()
    ok(reviewer.act(request, "extend"))
    clock(minutes=13)
    work()
    assert [subject.startswith("About to expire") for subject in smtp.subjects("reviewer")] == [0, 1, 1]


def test_preferences_choose_the_topics_and_the_risk(smtp, work, clock, agent, reviewer, supervisor):
    set_preferences(reviewer.model, topics=[Topic.EXPIRED], lowest_risk="low")
    set_preferences(supervisor.model, topics=[Topic.REVIEW, Topic.EXPIRED], lowest_risk="high")
    agent.ask()
    work()
    clock(minutes=15)
    work()
    assert smtp.recipients() == ["reviewer"]
    assert smtp.subjects("reviewer") == ["Expired: deploy-bot wanted to run Bash (medium risk)"]


def test_a_call_under_notify_is_reported(smtp, work, agent, reviewer, outsider):
    assert agent.ask({}, tool="restart", attempt="a" * 16)["proceed"]
    work()
    assert smtp.recipients() == ["reviewer"]
    assert smtp.subjects("reviewer")[0].startswith("deploy-bot ran restart")


def test_a_stop_reaches_the_owner_and_the_other_supervisors(smtp, work, reviewer, supervisor, outsider):
    Person("second", "supervisor")
    stop(Bot("mine", owner=reviewer).model, "run-1", actor=supervisor.model, reason="It is looping")
    work()
    assert smtp.recipients() == ["reviewer", "second"]
    assert smtp.subjects("second") == ["A run of mine was stopped"]
    assert "It is looping" in text_of(smtp.messages[0])


def test_a_mail_scanner_changes_nothing(smtp, work, agent, reviewer):
    request = agent.ask()
    work()
    [message] = smtp.messages
    links = set(re.findall(r"http://[^\s\"<]+", text_of(message) + text_of(message, "html")))
    assert request["url"] in links
    clients = (Client(), reviewer.signed_in())
    entries, preferences = Entry.objects.count(), list(Destination.objects.values())
    for client in clients:
        for link in links:
            client.get(urlsplit(link).path, follow=True)
            client.head(urlsplit(link).path, follow=True)
    assert agent.read(request)["status"] == "pending"
    assert (Entry.objects.count(), list(Destination.objects.values())) == (entries, preferences)


def test_a_busy_mail_server_is_tried_again(smtp, work, clock, agent, reviewer):
    smtp.answers = ["451 Could not scan 'Deletes notes.txt'"]
    agent.ask()
    work()
    assert Delivery.objects.get().note == "The mail server answered 451."
    clock(seconds=5)
    work()
    assert smtp.recipients() == ["reviewer"]


def test_an_unknown_recipient_fails_alone(smtp, work, agent, reviewer, supervisor):
    smtp.unknown = {"reviewer@example.com"}
    agent.ask()
    work()
    assert smtp.recipients() == ["supervisor"]
    assert Delivery.objects.get(destination__person=reviewer.model).state == State.FAILED


# aiosmtpd uses an attribute that it has itself deprecated.
@pytest.mark.filterwarnings("ignore:Session.login_data:DeprecationWarning")
@pytest.mark.sqlite_only
def test_mail_goes_over_starttls_with_a_password(smtp, settings, tls, work, clock, agent, reviewer):
    def check(server, session, envelope, mechanism, given):
        return AuthResult(success=(given.login, given.password) == (b"sayso", b"right"), handled=False)

    with MailServer(
        tls_context=tls, require_starttls=True, auth_required=True, authenticator=check
    ) as secure:
        settings.EMAIL_PORT, settings.EMAIL_USE_TLS = secure.port, True
        settings.EMAIL_HOST_USER, settings.EMAIL_HOST_PASSWORD = "sayso", "wrong"
        agent.ask()
        work()
        assert "refused the user name or password" in Delivery.objects.get().note
        settings.EMAIL_HOST_PASSWORD = "right"
        clock(seconds=5)
        work()
    assert secure.recipients() == ["reviewer"]
