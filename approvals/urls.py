from django.urls import path

from approvals.views import agents, away, batch, decisions, edit, inbox, reveal, welcome

urlpatterns = [
    path("", inbox.inbox, name="inbox"),
    path("requests/<uuid:id>/", inbox.inbox, name="request"),
    path("requests/<uuid:id>/act/", decisions.act, name="act"),
    path("requests/<uuid:id>/edit/", edit.edit, name="edit"),
    path("requests/<uuid:id>/reveal/", reveal.reveal, name="reveal"),
    path("batch/", batch.batch, name="batch"),
    path("agents/", agents.overview, name="agents"),
    path("agents/<agent:name>/", agents.agent, name="agent"),
    path("standing-approvals/<number:id>/revoke/", agents.revoke_standing, name="revoke_standing"),
    path("settings/away/", away.away, name="away"),
    path("settings/away/end/", away.come_back, name="come_back"),
    path("welcome/", welcome.welcome, name="welcome"),
    path("welcome/key/", welcome.make_key, name="welcome_key"),
    path("welcome/sample/", welcome.send_sample, name="welcome_sample"),
]
