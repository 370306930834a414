from django.urls import path

from approvals.api.views import decisions, policy, requests, runs

urlpatterns = [
    path("requests", requests.Requests.as_view()),
    path("requests/<uuid:id>", requests.OneRequest.as_view()),
    path("requests/<uuid:id>/redeem", requests.Redeem.as_view()),
    path("requests/<uuid:id>/outcome", requests.Outcome.as_view()),
    path("requests/<uuid:id>/cancel", requests.Cancel.as_view()),
    path("requests/<uuid:id>/decisions", decisions.Decide.as_view()),
    path("requests/<uuid:id>/escalate", decisions.Escalate.as_view()),
    path("requests/<uuid:id>/extend", decisions.Extend.as_view()),
    path("requests/<uuid:id>/allow-retry", decisions.AllowRetry.as_view()),
    path("decisions/batch", decisions.DecideBatch.as_view()),
    path("standing-approvals", decisions.StandingApprovals.as_view()),
    path("standing-approvals/<number:id>/revoke", decisions.RevokeStandingApproval.as_view()),
    path("agents/me/runs/<run:run>", runs.OwnRun.as_view()),
    path("instructions/<uuid:id>/acknowledge", runs.Acknowledge.as_view()),
    path("stop", runs.Stop.as_view()),
    path("resume", runs.Resume.as_view()),
    path("agents/<agent:name>/stop", runs.Stop.as_view()),
    path("agents/<agent:name>/resume", runs.Resume.as_view()),
    path("agents/<agent:name>/runs/<run:run>/stop", runs.Stop.as_view()),
    path("agents/<agent:name>/runs/<run:run>/resume", runs.Resume.as_view()),
    path("agents/<agent:name>/runs/<run:run>/steer", runs.Steer.as_view()),
    path("policy/check", policy.Check.as_view()),
]
