"""A small install with something of everything that depends on a key, a hash or an exact value."""

from uuid import UUID

from allauth.mfa.totp.internal.auth import TOTP, generate_totp_secret

from accounts.actions.device_flow import start_login
from accounts.actions.enrolment import open_enrolment
from accounts.actions.invitations import invite
from accounts.actions.second_factors import changing_second_factors
from accounts.models import Role
from approvals.actions.absences import start_absence
from approvals.actions.decide import approve_request, ask_agent
from approvals.actions.decision_records import DecisionInput
from approvals.actions.policies import activate_policy
from approvals.actions.standing import Grant
from approvals.eligibility import Via
from approvals.models import ApprovalRequest, Channel
from compliance.actions.erasure import erase_request
from notifications.actions import Choices, add_destination
from notifications.models import Kind
from notifications.topics import Topic
from tests.support.cast import HIGH, PASSWORD, Bot, Person, ok

POLICY = """
tiers:
  medium: {timeout: 1h, redeem_within: 1h}
rules:
  - {name: no-mail, match: {tool: send_mail}, handling: deny}
"""
SUPPORT_POLICY = """
tools:
  refund: {sensitive: [iban]}
rules:
  - {name: two-teams, match: {tool: refund}, approvers: [{team: ops}, {team: finance}]}
"""
EXACT = {"z": 9007199254740993, "a": [None, False, "nul \0, CRLF \r\n, é 🙂"]}
FIELDS = ("id", "tool", "arguments", "revision", "risk", "status", "cause", "outcome", "created_at")


def fill_database():
    """Return what a later release should find."""
    activate_policy(POLICY, actor=None)
    person = Person("sam", *Role, teams=["ops"])
    agent = Bot("deploy-bot", team="ops")
    requests = _make_requests(agent, person)
    requests |= _make_support_requests(person)
    person.signed_in()
    open_enrolment(policy="default", team="ops", actor=None)
    start_login("laptop", address="192.0.2.1")
    invite("invited@example.com", roles=[Role.REVIEWER], teams=["ops"], actor=person.model)
    guarded, totp = Person("guarded", "reviewer").model, generate_totp_secret()
    with changing_second_factors(guarded, actor=guarded):
        TOTP.activate(guarded, totp)
    # Only a broken log would be sent to it.
    choices = Choices(name="hook", topics=[Topic.VERIFICATION_FAILED])
    _, signing_secret = add_destination(Kind.WEBHOOK, "http://127.0.0.1:9/hook", choices, actor=None)
    return {
        "agent_key": agent.secret,
        "person_token": person.secret,
        "secrets": {"password": PASSWORD, "totp": totp, "webhook": signing_secret},
        "questions": ApprovalRequest.objects.questions().count(),
        "requests": {
            name: {field: person.read(each)[field] for field in FIELDS} for name, each in requests.items()
        },
    }


def _make_requests(agent, person):
    names = ("pending", "approved", "edited", "rejected", "cancelled", "erased")
    requests = {name: agent.ask({"command": f"rm {name}.txt"}, run="run-1") for name in names}
    requests |= {
        "allowed": agent.ask({"command": "ls"}, attempt="at-submit"),
        "denied": agent.ask({"to": "someone@example.com"}, tool="send_mail"),
        "exact": agent.ask(EXACT, tool="transfer", key="exact"),
        "confirmed": agent.ask(HIGH),
        "standing": agent.ask({"command": "npm install"}),
    }
    ok(person.edit(requests["edited"], {"command": "rm other.txt"}, reason="Not that one."))
    ok(person.reject(requests["rejected"], reason="Keep it."))
    ok(agent.act(requests["cancelled"], "cancel"))
    approve_request(
        UUID(requests["standing"]["id"]),
        DecisionInput(person.model, Via(Channel.TOKEN)),
        revision=1,
        grant=Grant(),
    )
    for name in ("approved", "exact", "confirmed", "erased"):
        ok(person.approve(requests[name], confirm="CONFIRM"))
    for name in ("edited", "exact", "confirmed", "erased", "standing"):
        ok(agent.redeem(agent.read(requests[name])))
        ok(agent.act(requests[name], "outcome", status="succeeded", cost="0.10"))
    erase_request(UUID(requests["erased"]["id"]), actor=None, reason="Asked to.")
    return requests


def _make_support_requests(person):
    """Under a policy of their own, with seats, hidden values, a compressed text and questions both ways."""
    activate_policy(SUPPORT_POLICY, name="support", actor=None)
    agent, finance = (
        Bot("support-bot", team="ops", policy="support"),
        Person("fin", "reviewer", teams=["finance"]),
    )
    requests = {
        "seats": agent.ask({"order": 4711, "iban": "DE89370400440532013000"}, tool="refund", key="seats"),
        "secret": agent.ask({"command": "PGPASSWORD=made-up-4711 dropdb shop"}, key="secret"),
        "long": agent.ask({"command": "echo " + "many words " * 300}, attempt="at-submit"),
        "asked": agent.ask({"command": "rm asked.txt"}),
    }
    for approver in (person, finance):
        ok(approver.approve(requests["seats"], confirm="CONFIRM"))
    ok(agent.redeem(agent.read(requests["seats"])))
    ok(person.reject(requests["secret"]))
    ask_agent(
        UUID(requests["asked"]["id"]), DecisionInput(person.model, Via(Channel.TOKEN), "Why?"), revision=1
    )
    question = ok(agent.post("/questions", {"text": "Which order?"}))
    ok(person.post(f"/questions/{question['id']}/answer", {"text": "4711"}))
    start_absence(actor=finance.model, stand_in=person.model, ends_at=None)
    return requests
