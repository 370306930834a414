from django.urls import path

from approvals.pages import desk

urlpatterns = [
    path("", desk.inbox, name="inbox"),
    path("welcome/", desk.inbox, name="welcome"),
]
