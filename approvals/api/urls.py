from django.urls import path

from approvals.api.views import decisions, policy, questions, requests, runs

urlpatterns = [
    path("requests", requests.RequestListView.as_view()),
    path("requests/<uuid:id>", requests.RequestDetailView.as_view()),
    path("requests/<uuid:id>/redeem", requests.RedeemView.as_view()),
    path("requests/<uuid:id>/outcome", requests.OutcomeView.as_view()),
    path("requests/<uuid:id>/cancel", requests.CancelView.as_view()),
    path("requests/<uuid:id>/decisions", decisions.DecideView.as_view()),
    path("requests/<uuid:id>/escalate", decisions.EscalateView.as_view()),
    path("requests/<uuid:id>/extend", decisions.ExtendView.as_view()),
    path("requests/<uuid:id>/allow-retry", decisions.AllowRetryView.as_view()),
    path("requests/<uuid:id>/ask", questions.AskAgentView.as_view()),
    path("questions", questions.QuestionListView.as_view()),
    path("questions/<uuid:id>", questions.QuestionDetailView.as_view()),
    path("questions/<uuid:id>/answer", questions.AnswerView.as_view()),
    path("questions/<uuid:id>/cancel", questions.CancelQuestionView.as_view()),
    path("decisions/batch", decisions.DecideBatchView.as_view()),
    path("standing-approvals", decisions.StandingApprovalListView.as_view()),
    path("standing-approvals/<number:id>/revoke", decisions.RevokeStandingApprovalView.as_view()),
    path("agents/me/runs/<run:run>", runs.RunDetailView.as_view()),
    path("instructions/<uuid:id>/acknowledge", runs.AcknowledgeView.as_view()),
    path("stop", runs.StopView.as_view()),
    path("resume", runs.ResumeView.as_view()),
    path("agents/<agent:name>/stop", runs.StopView.as_view()),
    path("agents/<agent:name>/resume", runs.ResumeView.as_view()),
    path("agents/<agent:name>/runs/<run:run>/stop", runs.StopView.as_view()),
    path("agents/<agent:name>/runs/<run:run>/resume", runs.ResumeView.as_view()),
    path("agents/<agent:name>/runs/<run:run>/steer", runs.SteerView.as_view()),
    path("policy/check", policy.CheckView.as_view()),
]
