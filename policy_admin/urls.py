from django.urls import path

from policy_admin.api import views as api
from policy_admin.views import draft_checks, editor, media, suggestions, versions

urlpatterns = [
    path("api/v1/policies", api.PolicyListView.as_view()),
    path("api/v1/policies/<str:name>", api.PolicyView.as_view()),
    path("api/v1/policies/<str:name>/backtest", api.BacktestView.as_view()),
    path("policy/", editor.edit, name="policy"),
    path("policy/review/", editor.resume_review, name="policy_review"),
    path("policy/problems/", draft_checks.list_problems, name="policy_problems"),
    path("policy/try/", draft_checks.try_a_call, name="policy_try"),
    path("policy/backtest/", draft_checks.backtest, name="policy_backtest"),
    path("policy/suggestions/", suggestions.suggest, name="policy_suggestions"),
    path("policy/versions/", versions.list_versions, name="policy_versions"),
    path("policy/versions/<number:number>/", versions.show_version, name="policy_version"),
    path("settings/media/", media.edit_origins, name="media_origins"),
]
