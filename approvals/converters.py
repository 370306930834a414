"""Path converters, so that a name which could not exist is a 404 before it reaches a query."""

from django.urls import register_converter
from django.urls.converters import IntConverter, StringConverter

from approvals.models.runs import RUN_PATTERN


class AgentNameConverter(StringConverter):
    regex = "[A-Za-z0-9._-]{1,64}"


class RunNameConverter(StringConverter):
    regex = RUN_PATTERN


class NumberConverter(IntConverter):
    regex = "[0-9]{1,18}"


def register() -> None:
    register_converter(AgentNameConverter, "agent")
    register_converter(RunNameConverter, "run")
    register_converter(NumberConverter, "number")
