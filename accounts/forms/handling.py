"""Reading a form, and showing how its action went."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest

from core.errors import Refusal


def post_data(request: HttpRequest) -> Any:
    """A form's data. `request.POST or None` would take a form with nothing ticked for one not yet sent."""
    return request.POST if request.method == "POST" else None


@contextmanager
def refusals_as_form_errors(form: forms.BaseForm) -> Iterator[None]:
    """Show a refusal above the form, which keeps what was typed."""
    try:
        yield
    except Refusal as refusal:
        form.add_error(None, str(refusal))


@contextmanager
def flash_result(request: HttpRequest, success: str) -> Iterator[None]:
    """Say on the next page how the block went."""
    try:
        yield
    except Refusal as refusal:
        messages.error(request, str(refusal))
    else:
        messages.success(request, success)
