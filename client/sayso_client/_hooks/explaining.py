"""Sends a call together with the conversation that led to it."""

from typing import Any, cast

from .._authorization import Authorization
from .._errors import ApiError
from .._flows import Flow, Sleep
from .._models import Request
from .hosts import Event, Host
from .transcripts import read_conversation

_PAUSES_SECONDS = (0.05, 0.1, 0.15, 0.3, 0.4)


def authorize_with_conversation(authorization: Authorization, host: Host, event: Event) -> Flow[Request]:
    """Only a call that will wait for a person anyway waits for a transcript that is behind."""
    reading, fields = read_conversation(host, event), cast(dict[str, Any], authorization.options)
    reading.conversation.add_to(authorization.options)
    if reading.is_behind:
        fields["unless_held"] = True
        try:
            return (yield from authorization.authorize())
        except ApiError as error:
            if error.code != "would_be_held":
                raise
        del fields["unless_held"]
        for seconds in _PAUSES_SECONDS:
            if not (reading := read_conversation(host, event)).is_behind:
                break
            yield Sleep(seconds)
        reading.conversation.add_to(authorization.options)
    return (yield from authorization.authorize())
