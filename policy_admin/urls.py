from django.urls import path

from policy_admin.views import editor, media, suggestions, trials, versions

urlpatterns = [
    path("policy/", editor.edit, name="policy"),
    path("policy/review/", editor.resume_review, name="policy_review"),
    path("policy/problems/", trials.list_problems, name="policy_problems"),
    path("policy/try/", trials.try_a_call, name="policy_try"),
    path("policy/backtest/", trials.backtest, name="policy_backtest"),
    path("policy/suggestions/", suggestions.suggest, name="policy_suggestions"),
    path("policy/versions/", versions.list_versions, name="policy_versions"),
    path("policy/versions/<number:number>/", versions.show_version, name="policy_version"),
    path("settings/media/", media.edit_origins, name="media_origins"),
]
