"""A LangGraph agent pauses for a person and exits. Sayso's webhook resumes it, in another process.

python resume_from_webhook.py listen 8100    # with SAYSO_WEBHOOK_SECRET set
python resume_from_webhook.py start 1042
"""

import os
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any

from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.types import Command
from sayso_client import Stopped
from sayso_client.langchain import SaysoMiddleware, ask_person
from standardwebhooks import Webhook, WebhookVerificationError

CHECKPOINTS = "paused-agents.sqlite"
MAX_BODY_BYTES = 1_000_000


def refund(order_id: str, amount: int, currency: str) -> str:
    """Refunds an order."""
    return f"Refunded {amount} {currency} for order {order_id}."


class ScriptedModel(BaseChatModel):
    """Stands in for the model: it refunds the order that it is given, and then repeats what it was told."""

    @property
    def _llm_type(self) -> str:
        return "scripted"

    def bind_tools(self, tools: Any, **settings: Any) -> "ScriptedModel":
        return self

    def _generate(self, messages: list[BaseMessage], *args: Any, **settings: Any) -> ChatResult:
        arguments = {"order_id": messages[0].text, "amount": 740, "currency": "EUR"}
        call = {"name": "refund", "args": arguments, "id": "call-1"}
        answer = AIMessage("", tool_calls=[call]) if len(messages) == 1 else AIMessage(messages[-1].text)
        return ChatResult(generations=[ChatGeneration(message=answer)])


@contextmanager
def open_agent() -> Iterator[Any]:
    with closing(sqlite3.connect(CHECKPOINTS, check_same_thread=False)) as database:
        middleware, saver = SaysoMiddleware(pause_after_seconds=0), SqliteSaver(database)
        yield create_agent(ScriptedModel(), [refund, ask_person], middleware=[middleware], checkpointer=saver)


def advance(agent: Any, thread: str, given: Any) -> None:
    try:
        result = agent.invoke(given, {"configurable": {"thread_id": thread}})
    except Stopped as stop:
        print(f"{thread} was stopped: {stop.message}", flush=True)
        return
    for pause in result.get("__interrupt__", []):
        print(f"{thread} is paused for {pause.value['url']}", flush=True)
    if "__interrupt__" not in result:
        print(f"{thread} finished: {result['messages'][-1].text}", flush=True)


def resume(thread: str) -> HTTPStatus:
    """Safe to repeat. The event decides nothing: the middleware asks Sayso again, with the agent's key."""
    with open_agent() as agent:
        state = agent.get_state({"configurable": {"thread_id": thread}})
        if state.interrupts:
            advance(agent, thread, Command(resume={pause.id: True for pause in state.interrupts}))
        elif state.next:
            return HTTPStatus.SERVICE_UNAVAILABLE  # It has not paused yet. Sayso will send the event again.
    return HTTPStatus.NO_CONTENT


class Receiver(BaseHTTPRequestHandler):
    timeout = 10
    webhook: Webhook

    def do_POST(self) -> None:
        self.send_response_only(self._handle_event())
        self.end_headers()

    def _handle_event(self) -> HTTPStatus:
        try:
            body = self.rfile.read(max(0, min(int(self.headers["Content-Length"] or 0), MAX_BODY_BYTES)))
            event = self.webhook.verify(body, dict(self.headers))
        except (WebhookVerificationError, ValueError):
            return HTTPStatus.UNAUTHORIZED
        # The middleware names a run after its thread.
        if event["type"] in ("request.settled", "question.settled") and event["data"]["run"]:
            return resume(event["data"]["run"])
        return HTTPStatus.NO_CONTENT


match sys.argv[1:]:
    case ["start", order]:
        with open_agent() as started:
            advance(started, f"refund-{order}", {"messages": order})
    case ["listen", port] if secret := os.environ.get("SAYSO_WEBHOOK_SECRET"):
        Receiver.webhook = Webhook(secret)
        with HTTPServer(("127.0.0.1", int(port)), Receiver) as server:
            print(f"Listening at http://127.0.0.1:{server.server_port}/", flush=True)
            server.serve_forever()
    case _:
        sys.exit(__doc__)
