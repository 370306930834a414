import re
from difflib import unified_diff

from django.utils.http import parse_etags
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.models import Key, Role
from accounts.permissions import Access
from accounts.policy_names import list_policy_names
from accounts.scopes import Scope
from approvals.actions.policies import activate_policy
from approvals.api.views.base import PersonView
from approvals.models import PolicyVersion
from approvals.versions import find_base, find_version
from core.errors import Conflict, Refusal
from policy import load_policy
from policy.loading.encoding import clean_text
from policy_admin.api import serializers
from policy_admin.drafts import backtest_for
from policy_admin.teams import find_unknown_teams

READ = Access((Scope.POLICIES,), (Role.ADMIN, Role.AUDITOR))
WRITE = Access((Scope.POLICIES,), (Role.ADMIN,))
IF_MATCH = OpenApiParameter(
    "If-Match", str, OpenApiParameter.HEADER, description="The ETag of the version that this one replaces."
)


class PreconditionFailed(Refusal):
    status = 412
    code = "precondition_failed"


class PreconditionRequired(Refusal):
    status = 428
    code = "precondition_required"


class PolicyListView(PersonView):
    access = READ

    @extend_schema(operation_id="list_policies", responses=serializers.PolicyList)
    def get(self, request: Request) -> Response:
        """Every policy's active version, without its text."""
        versions = (find_version(name=name) for name in list_policy_names())
        return Response({"results": list(map(serializers.present_version, versions))})


class PolicyView(PersonView):
    @property
    def access(self) -> Access:  # type: ignore[override]
        return READ if self.request.method in SAFE_METHODS else WRITE

    @extend_schema(operation_id="get_policy", responses=serializers.PolicyObject)
    def get(self, request: Request, name: str) -> Response:
        """The active version. Its ETag is its number."""
        return _respond(find_version(name=name))

    @extend_schema(
        operation_id="put_policy",
        parameters=[IF_MATCH],
        request=serializers.VersionSerializer,
        responses={200: serializers.ActivatedPolicy, 201: serializers.ActivatedPolicy},
    )
    def put(self, request: Request, name: str) -> Response:
        """Make a policy, or activate a new version of it. The active text again changes nothing."""
        active, body = find_base(name), serializers.VersionSerializer.read(request.data)
        text = clean_text(body["text"])
        warnings = serializers.present_problems(find_unknown_teams(load_policy(text), text))
        if text == active.text:  # So a PUT whose answer was lost can be sent again.
            return _respond(active, changed=False, warnings=warnings)
        _check_precondition(request.headers.get("If-Match"), active)
        try:
            version = activate_policy(
                text, name=name, note=body.get("note", ""), based_on=active.number, actor=self.person
            )
        except Conflict as conflict:
            raise PreconditionFailed(str(conflict)) from None
        return _respond(version, status=201 if active.is_new else 200, changed=True, warnings=warnings)


class BacktestView(PersonView):
    access = WRITE

    @extend_schema(
        operation_id="backtest_policy",
        request=serializers.DraftSerializer,
        responses=serializers.BacktestResult,
    )
    def post(self, request: Request, name: str) -> Response:
        """How a draft differs from the active version, in its text and on past calls. Nothing is stored."""
        active, text = find_base(name), clean_text(serializers.DraftSerializer.read(request.data)["text"])
        draft = load_policy(text)
        # A token that is only for policies ends up in CI, whose logs are no place for what agents sent.
        with_calls = not isinstance(request.auth, Key) or not {Scope.DECIDE, Scope.AUDIT}.isdisjoint(
            request.auth.scopes
        )
        report = backtest_for(self.person, draft, name, with_calls=with_calls)
        return Response(
            {
                "version": None if active.is_new else active.number,
                "diff": _diff(active, text),
                "warnings": serializers.present_problems(find_unknown_teams(draft, text)),
                "replayed": report.replayed,
                "erased": report.erased,
                "loosened": serializers.present_changes(report.loosened),
                "tightened": serializers.present_changes(report.tightened),
            }
        )


def _respond(version: PolicyVersion, *, status: int = 200, **more: object) -> Response:
    body = serializers.present_version(version) | {"text": version.text, **more}
    return Response(body, status, headers={"ETag": _tag(version)})


def _tag(version: PolicyVersion) -> str:
    return f'"{version.number}"'


def _check_precondition(header: str | None, active: PolicyVersion) -> None:
    if header is None:
        if active.number:
            raise PreconditionRequired(
                f"Say which version this replaces, with the header If-Match: {_tag(active)} for the active one."
            )
        return
    # A proxy that compresses an answer marks its tag as weak.
    if not (tags := {tag.removeprefix("W/") for tag in parse_etags(header)}):
        raise Refusal('If-Match takes an ETag with its quotes, such as "3".')
    if active.is_new and _tag(active) not in tags:
        raise PreconditionFailed(f"There is no policy called {active.name}, so no version can be replaced.")
    if tags.isdisjoint({"*", _tag(active)}):
        raise PreconditionFailed(
            f"Version {active.number} is active, which is not the one that you started from. Look at it first."
        )


def _diff(active: PolicyVersion, text: str) -> str:
    before, after = (re.findall(r".*\n|.+", each) for each in (active.text, text))
    lines = unified_diff(before, after, "/dev/null" if active.is_new else str(active), "draft")
    return "".join(
        line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines
    )
