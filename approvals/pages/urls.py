from django.urls import include, path

from approvals.pages import agents, batch, decisions, desk, edit

urlpatterns = [
    path("", desk.desk, name="inbox"),
    path("requests/<uuid:id>/", desk.desk, name="request"),
    path("requests/<uuid:id>/act/", decisions.act, name="act"),
    path("requests/<uuid:id>/edit/", edit.edit, name="edit"),
    path("batch/", batch.batch, name="batch"),
    path("agents/", agents.overview, name="agents"),
    path("agents/<agent:name>/", agents.agent, name="agent"),
    path("standing-approvals/<number:id>/revoke/", agents.revoke_standing, name="revoke_standing"),
    path("welcome/", include("approvals.pages.welcome")),
]
