from django.http import HttpResponse
from django.shortcuts import render

from accounts.permissions import PersonRequest, for_people


@for_people()
def inbox(request: PersonRequest) -> HttpResponse:
    return render(request, "base.html")
