"""No column slips past verification, saving or erasure. When a new one fails here, decide what each does with it."""

from contextlib import contextmanager, suppress
from dataclasses import fields, is_dataclass, replace
from datetime import datetime, timedelta
from uuid import UUID, uuid4

import pytest
from allauth.socialaccount.models import SocialAccount
from django.apps import apps
from django.db import IntegrityError, transaction
from django.db.models import TextField, Value

from accounts.actions.enrolment import open_enrolment
from accounts.actions.invitations import invite
from accounts.events import Event
from accounts.models import Role
from approvals.actions import runs
from approvals.actions.absences import start_absence
from approvals.actions.policies import set_media_origins
from approvals.assessments import Assessment, Mark, SourceReference
from approvals.models import ApprovalRequest, Cooldown, Purchase
from approvals.models.fields import JSONTextField
from approvals.models.requests import PROGRESS
from approvals.requirements import ApprovalRequirements
from approvals.seats import Seat
from audit import log
from audit.columns import EXEMPT_COLUMNS
from audit.tables import TABLES
from compliance.actions.erasure import CONTENT, erase_request
from compliance.verification.comparison import PARTS, compare_with_log
from compliance.verification.exemptions import EXEMPT_TABLES
from compliance.verification.live import verify_live
from core.errors import LogError
from notifications.actions import Choices, add_destination
from notifications.audience import mailbox_of
from notifications.encryption import SlackTokens
from notifications.models import Destination, Kind
from notifications.slack.actions import connect_workspace, link_account
from notifications.slack.links import Link
from policy import Approver, Choice, GrantScope, Handling, StepVerdict
from policy.cards import Card, parse_title
from risk import Language, Risk
from tests.approvals.purchasing import POLICY, buy
from tests.support.cast import Bot, ok
from tests.support.slack import APP_TOKEN, BOT_TOKEN, TEAM, Slack

COMPARED = [ApprovalRequest, *PARTS.values(), *(table.model for table in TABLES)]

SET_AT_SUBMIT = """id agent run environment tool created_at idempotency_digest submitted_digest facts context
    attachments reason impact on_behalf_of declared_risk timeout_seconds owner escalate_at repeat_of observed
    follows assignee"""
SAVED_BY_AN_EDIT = """arguments original_arguments summary card sensitive revision policy_name policy_version
    risk handling rule requirements approvals_needed team_keys redeem_within_seconds"""
SAVED_APART = "erased_at repeats"

TRIMMED_BY_ERASURE = {
    "ApprovalRequest": "assessment outcome",
    "Purchase": "item",
    "SearchText": "text",
    "StandingApproval": "signatures scope",
    "Cooldown": "id request call_digest choice reason ends_at",
}
HOLDS_NO_CONTENT = {
    "ApprovalRequest": """id agent run environment tool created_at idempotency_digest erased_at revision
        policy_name policy_version declared_risk risk handling rule requirements approvals_needed team_keys
        timeout_seconds redeem_within_seconds owner status cause expires_at extended
        escalate_at escalated_at supervisor_required supervisor_approved approvals_given decided_at redeemed_at
        repeat_of repeats observed follows assignee assigned_until""",
    "Decision": "id request person choice revision channel created_at",
    "Purchase": "request item_digest cost_micros",
    "SearchText": "id request",
    "StandingApproval": "id granted_by request agent environment tool run uses max_uses created_at ends_at",
}

OTHER_MEMBERS = {
    Seat: {
        "role": Approver.SUPERVISOR,
        "teams": ("other",),
        "escalate_to": ("other",),
        "count": 9,
        "person": 7,
        "private": True,
        "group": 1,
        "approvers": (7,),
    },
    ApprovalRequirements: {
        "seats": (),
        "owner": 7,
        "independent": True,
        "excluded": (7,),
        "confirm": True,
        "browser_only": True,
        "chat": True,
        "offered": (),
    },
    Card: {"title": parse_title("Other"), "show": ("other",)},
    Assessment: {
        "message": "Other",
        "source": SourceReference(Language.SQL, "other"),
        "marks": (Mark(1, 2, Risk.LOW),),
        "targets": ("other",),
        "more_targets": 9,
        "steps": (StepVerdict("ls", Risk.LOW, Handling.ALLOW, "other"),),
        "more_steps": 7,
        "outside": ("Other",),
        "scope": GrantScope((), {}, is_plain=True),
        "allow_retry": True,
        "repeats": Choice.EDIT,
    },
}


def names_of(model):
    return sorted(field.name for field in model._meta.concrete_fields)


def vary(value):
    """A copy of a stored dataclass for each of its members, in which that one differs."""
    others = OTHER_MEMBERS[type(value)]
    assert sorted(others) == sorted(field.name for field in fields(value))
    for name, other in others.items():
        yield replace(value, **{name: other})
    for seat in getattr(value, "seats", ()):
        yield from (replace(value, seats=(other,)) for other in vary(seat))


def other_values(field, value):
    """Several, since a constraint may refuse some."""
    if is_dataclass(value):
        return list(vary(value))
    if isinstance(field, JSONTextField) or isinstance(value, list | dict):
        return [{**value, "added": 1} if isinstance(value, dict) else [*(value or []), "added"]]
    if field.choices:
        return [choice for choice, _ in field.choices if choice != value]
    if value is None:
        target = getattr(field, "target_field", field).get_internal_type()
        return [{"DateTimeField": datetime.now().astimezone(), "UUIDField": uuid4()}.get(target, 999)]
    match value:
        case bool():
            return [not value]
        case int():
            return [value + 1, value - 1, value + 999]
        case datetime():
            return [value + timedelta(seconds=1)]
        case UUID():
            return [uuid4()]
    return [f"{value[1:]}7" if value.strip("7") else f"{value}7"]


@contextmanager
def undone():
    """Foreign keys are checked only at a commit, so rows may break them meanwhile."""
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


def is_reported():
    try:
        compare_with_log()
    except LogError:
        return True
    return False


def is_change_reported(rows, field):
    """Changes the first of these rows in which the database lets the column change."""
    for row in rows:
        for value in other_values(field, getattr(row, field.attname)):
            with suppress(IntegrityError), undone():
                type(row).objects.filter(pk=row.pk).update(**{field.attname: value})
                return is_reported()
    raise AssertionError(f"No row lets {field} change. Add one to the fixture.")


def find_unreported(model, rows, *, except_for=()):
    skipped = {*EXEMPT_COLUMNS.get(model._meta.label, ()), *except_for}
    fields = [field for field in model._meta.concrete_fields if field.name not in skipped]
    return [field.name for field in fields if not is_change_reported(rows, field)]


@pytest.fixture
def requests(agent, reviewer, use_policy):
    """Between them they have a row in each of a request's tables."""
    use_policy(POLICY % "day")
    said = {"reason": "Why", "context": {"a": 1}, "key": "once", "risk": "medium"}
    buy(agent, "intro")
    bought = ok(
        reviewer.edit(buy(agent, "intro", **said), {"scene": "outro", "seconds": 5}, reason="Shorter")
    )
    ok(agent.redeem(bought))
    ok(agent.act(bought, "outcome", status="succeeded", summary="Done", cost="0.75"))
    granting = ok(reviewer.approve(agent.ask({"command": "npm install"}), standing={}))
    return [ApprovalRequest.objects.get(pk=each["id"]) for each in (bought, granting)]


@pytest.fixture
def settings_made(agent, supervisor, admin, use_policy, settings):
    """A row in each table that belongs to no request."""
    Bot("laptop", owner=admin, personal=True)
    start_absence(actor=admin.model, stand_in=supervisor.model)
    open_enrolment(policy="default", team="ops", actor=None)
    use_policy("version: 1")
    runs.stop(agent.model, "run-9", actor=supervisor.model, reason="Looping")
    runs.steer(agent.model, "run-1", actor=supervisor.model, text="Use staging")
    set_media_origins(["https://media.example.com"], actor=None)
    invite("new@example.com", roles=[Role.REVIEWER], teams=["ops"], actor=admin.model)
    add_destination(Kind.EMAIL, "ops@example.com", Choices(name="ops", topics=[]), actor=None)
    with Slack() as slack:
        settings.SLACK_URL = slack.url
        connect_workspace(SlackTokens(BOT_TOKEN, APP_TOKEN), actor=None)
    link_account(Link(TEAM, "U000ADMIN", "admin", 0).encrypt(), actor=admin.model)
    with log.transaction():
        SocialAccount.objects.create(user=admin.model, provider="https://id.example.com", uid="1")
        payload = {"issuer": "https://id.example.com", "subject": "1"}
        log.record(Event.USER_LINKED, actor="system", data={"user": admin.model.pk}, payload=payload)


def test_every_table_is_compared_or_knowingly_exempt():
    tables = [model._meta.label for model in apps.get_models() if not model._meta.proxy]
    assert sorted([*(model._meta.label for model in COMPARED), *EXEMPT_TABLES]) == sorted(tables)
    for label, columns in EXEMPT_COLUMNS.items():
        assert set(columns) < set(names_of(apps.get_model(label)))


@pytest.mark.parametrize("model", [ApprovalRequest, *PARTS.values()], ids=lambda model: model.__name__)
@pytest.mark.exhaustive
def test_change_to_any_column_of_a_request_is_reported(requests, model):
    assert verify_live().problem == ""
    rows = requests if model is ApprovalRequest else model.objects.all()
    assert find_unreported(model, rows) == []


@pytest.mark.parametrize("column", ["requirements", "assessment"])
def test_change_to_any_member_of_a_stored_value_is_reported(requests, column):
    for changed in vary(getattr(requests[1], column)):
        with undone():
            ApprovalRequest.objects.filter(pk=requests[1].pk).update(**{column: changed})
            assert is_reported(), changed


@pytest.mark.parametrize("text", ["[]", '{"seats": [{}]}', "null", "{"])
def test_unreadable_requirements_are_reported(agent, text):
    agent.ask()
    ApprovalRequest.objects.update(requirements=Value(text, TextField()))
    assert "something that Sayso did not write" in verify_live().problem


@pytest.mark.exhaustive
def test_change_to_any_column_of_an_erased_request_is_reported(requests):
    erase_request(requests[0].pk, actor=None, reason="Asked to")
    assert verify_live().problem == ""
    rows = ApprovalRequest.objects.exclude(erased_at=None)
    assert find_unreported(ApprovalRequest, rows, except_for=["status"]) == []
    assert find_unreported(Purchase, Purchase.objects.filter(request__in=rows)) == []


@pytest.mark.exhaustive
def test_change_to_any_column_of_another_table_is_reported(settings_made):
    assert verify_live().problem == ""
    found = {table.model: find_unreported(table.model, table.model.objects.all()) for table in TABLES}
    assert {model: names for model, names in found.items() if names} == {}


def test_change_to_a_mailbox_that_has_no_entry_is_reported(reviewer):
    mailbox = mailbox_of(reviewer.model)
    mailbox.save()
    assert verify_live().problem == ""
    unreported = find_unreported(Destination, [mailbox], except_for=["id", "created_at"])
    assert unreported == []


def test_deleted_row_of_any_table_is_reported(requests, settings_made):
    links = [field.remote_field.through for model in COMPARED for field in model._meta.many_to_many]
    for model in (*COMPARED, *links):
        with undone():
            assert model.objects.filter(pk=model.objects.first().pk)._raw_delete("default")
            assert is_reported(), model


def test_row_planted_for_no_request_is_reported(requests):
    planted = Cooldown.objects.get()
    planted.pk, planted.request_id = None, uuid4()
    with undone():
        planted.save()
        assert f"cooldown is in the database for request {planted.request_id}" in verify_live().problem


def test_erasing_a_changed_request_does_not_make_the_change_good(requests):
    Purchase.objects.filter(request=requests[0]).update(cost_micros=0)
    erase_request(requests[0].pk, actor=None, reason="Asked to")
    assert verify_live().problem.endswith("in `purchase.cost_micros`.")


def test_every_column_of_a_request_is_saved_with_its_progress_or_knowingly_not():
    others = f"{SET_AT_SUBMIT} {SAVED_BY_AN_EDIT} {SAVED_APART}".split()
    assert sorted([*PROGRESS, *others]) == names_of(ApprovalRequest)


def test_every_column_that_belongs_to_a_request_is_erased_or_knowingly_kept():
    related = {
        each.related_model
        for each in ApprovalRequest._meta.get_fields(include_hidden=True)
        if each.auto_created and each.is_relation
    }
    for model in related:
        listed = f"{TRIMMED_BY_ERASURE.get(model.__name__, '')} {HOLDS_NO_CONTENT.get(model.__name__, '')}"
        emptied = CONTENT if model is ApprovalRequest else ()
        assert sorted([*emptied, *listed.split()]) == names_of(model)
    assert related == {ApprovalRequest, *PARTS.values()}
