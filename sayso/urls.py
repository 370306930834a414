from django.urls import include, path

from sayso.monitoring.health import healthz
from sayso.monitoring.metrics import metrics
from sayso.server import problems
from sayso.server.openapi import describe_api

urlpatterns = [
    path("api/v1/", include("approvals.api.urls")),
    path("api/v1/", include("sayso.admin_api.urls")),
    path("api/v1/openapi.json", describe_api),
    path("healthz", healthz),
    path("metrics", metrics),
    path("", include("approvals.urls")),
    path("", include("compliance.urls")),
    path("", include("policy_admin.urls")),
    path("", include("accounts.urls")),
    path("settings/", include("notifications.urls")),
]

handler400 = problems.bad_request
handler403 = problems.forbidden
handler404 = problems.not_found
handler500 = problems.server_error
