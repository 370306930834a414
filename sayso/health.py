from django.db import Error as DatabaseError
from django.http import HttpRequest, HttpResponse, JsonResponse

from audit.models import Head
from sayso.problems import problem


def healthz(request: HttpRequest) -> HttpResponse:
    """Ready means that the database answers. Without Redis or the worker, Sayso is only slower."""
    try:
        Head.objects.exists()
    except DatabaseError:
        return problem(503, "unavailable", "Sayso cannot reach its database.")
    return JsonResponse({"status": "ok"})
