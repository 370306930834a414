from django.db import Error as DatabaseError
from django.http import HttpRequest, HttpResponse, JsonResponse

from audit import write_check
from audit.log import check_head
from core.errors import LogError
from sayso.server.problems import problem


def healthz(request: HttpRequest) -> HttpResponse:
    """Ready means that this process could log a call. Without Redis or the worker, Sayso is only slower."""
    try:
        check_head()
        write_check.check_writable()
    except DatabaseError:
        return problem(503, "unavailable", "Sayso cannot write to its database.")
    except LogError:
        return problem(503, "unavailable", "Sayso cannot add to its log. `sayso audit verify` says why.")
    return JsonResponse({"status": "ok"})
