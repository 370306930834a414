from django.urls import include, path

from accounts.pages import confirm, join

urlpatterns = [
    path("join/<slug:token>/", join.join, name="join"),
    path("accounts/confirm/", confirm.confirm_identity, name="confirm_identity"),
    path("accounts/", include("allauth.urls")),
]
