from django.urls import include, path

from accounts.pages import join

urlpatterns = [
    path("join/<slug:token>/", join.join, name="join"),
    path("accounts/", include("allauth.urls")),
]
