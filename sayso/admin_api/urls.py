from django.urls import path

from sayso.admin_api import agents, destinations, people

urlpatterns = [
    path("agents", agents.AgentListView.as_view()),
    path("agents/<agent:name>", agents.AgentDetailView.as_view()),
    path("agents/<agent:name>/keys", agents.KeyListView.as_view()),
    path("agents/<agent:name>/keys/<number:id>/revoke", agents.RevokeKeyView.as_view()),
    path("agents/<agent:name>/rotate", agents.RotateView.as_view()),
    path("enrolment", agents.EnrolmentView.as_view()),
    path("people", people.PersonListView.as_view()),
    path("people/<str:name>", people.PersonDetailView.as_view()),
    path("people/<str:name>/tokens/<number:id>/revoke", people.RevokeTokenView.as_view()),
    path("invitations", people.InvitationListView.as_view()),
    path("invitations/<number:id>", people.InvitationDetailView.as_view()),
    path("teams", people.TeamListView.as_view()),
    path("teams/<str:name>", people.TeamDetailView.as_view()),
    path("destinations", destinations.DestinationListView.as_view()),
    path("destinations/<number:id>", destinations.DestinationDetailView.as_view()),
    path("destinations/<number:id>/rotate", destinations.RotateSecretView.as_view()),
    path("destinations/<number:id>/test", destinations.SendTestView.as_view()),
]
