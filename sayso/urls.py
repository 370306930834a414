from django.urls import include, path
from drf_spectacular.views import SpectacularJSONAPIView

from sayso import problems
from sayso.health import healthz

urlpatterns = [
    path("api/v1/", include("approvals.api.urls")),
    path("api/v1/openapi.json", SpectacularJSONAPIView.as_view()),
    path("healthz", healthz),
    path("", include("approvals.pages.urls")),
    path("", include("accounts.urls")),
]

handler400 = problems.bad_request
handler403 = problems.forbidden
handler404 = problems.not_found
handler500 = problems.server_error
