"""A stand-in for Slack on loopback: its Web API and Socket Mode, with the limits that Slack documents."""

import itertools
import json
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from html import unescape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

from tests.support.processes import eventually

BOT_TOKEN, APP_TOKEN = "xoxb-stand-in", "xapp-stand-in"
TEAM = "T0000ACME"
MAX_CONNECTIONS = 10
TRIGGER_SECONDS = 3
PER_MINUTE = {"chat.update": 50, "views.open": 100, "chat.postEphemeral": 100}


class Declined(Exception):
    pass


class TooFast(Exception):
    pass


@dataclass
class Message:
    channel: str
    ts: str
    sent: dict
    versions: list = field(default_factory=list)

    @property
    def text(self):
        """What a reader sees."""
        return "\n".join(unescape(each["text"]) for each in find(self.sent["blocks"], "plain_text"))

    @property
    def buttons(self):
        return [each["text"]["text"] for each in find(self.sent["blocks"], "button")]

    def button(self, label, index=0):
        return [each for each in find(self.sent["blocks"], "button") if each["text"]["text"] == label][index]

    def as_it_stands(self):
        """As on a screen that will miss the next change."""
        return Message(self.channel, self.ts, self.sent)


def find(value, type):
    if isinstance(value, dict) and value.get("type") == type:
        yield value
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from find(inner, type)


def check_blocks(blocks, most):
    def fits(text, limit):
        return 1 <= len(text.encode("utf-16-le")) // 2 <= limit

    def are_distinct(elements):
        return len({each["action_id"] for each in elements}) == len(elements)

    sound = [
        len(blocks) <= most,
        *(fits(each["text"], 3000) for type in ("plain_text", "mrkdwn") for each in find(blocks, type)),
        *(
            each["text"]["type"] == "plain_text" and fits(each["text"]["text"], 150)
            for each in find(blocks, "header")
        ),
        *(1 <= len(each["elements"]) <= 10 for each in find(blocks, "context")),
        *(
            1 <= len(each["elements"]) <= 25 and are_distinct(each["elements"])
            for each in find(blocks, "actions")
        ),
        *(
            fits(each["text"]["text"], 75)
            and fits(each.get("value", "-"), 2000)
            and fits(each.get("url", "-"), 3000)
            for each in find(blocks, "button")
        ),
    ]
    if not all(sound):
        raise Declined("invalid_blocks")


class Slack:
    def __init__(self):
        self.team, self.scopes, self.channels = TEAM, "chat:write,commands", {"C000SUPPORT", "C000FINANCE"}
        self.messages, self.whispers, self.forms, self.connections = [], [], [], []
        self.declined = []
        """The error of every call that broke a rule."""
        self.failures = []
        """HTTP statuses with which to answer the next calls."""
        self.is_down = False
        self._acks, self._triggers, self._calls, self._numbers = {}, {}, [], itertools.count(1)
        self._lock = threading.Lock()

    def __enter__(self):
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.slack = self
        self._sockets = serve(self._hold, "127.0.0.1", 0, close_timeout=0.1)
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        threading.Thread(target=self._http.serve_forever, args=[0.02], daemon=True).start()
        threading.Thread(target=self._sockets.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.drop_connections()
        self._sockets.shutdown()
        self._http.shutdown()
        self._http.server_close()

    def posted(self, channel):
        """Without replies in threads."""
        return [each for each in self.messages if each.channel == channel and "thread_ts" not in each.sent]

    def told(self, user):
        """What only this user saw."""
        return [each for each in self.whispers if each.sent["user"] == user]

    # What people do

    def click(self, user, message, label, *, index=0, times=1, team=TEAM):
        self._triggers[trigger := f"trigger-{next(self._numbers)}"] = time.monotonic()
        payload = {
            "type": "block_actions",
            "trigger_id": trigger,
            "channel": {"id": message.channel},
            "actions": [message.button(label, index)],
        }
        self._send("interactive", payload | _sender(user, team), times)

    def submit(self, user, form, text, *, times=1):
        """Returns the errors that the form then shows."""
        [block] = form["blocks"]
        values = {block["block_id"]: {block["element"]["action_id"]: {"value": text or None}}}
        payload = {"type": "view_submission", "view": form | {"state": {"values": values}}}
        return self._send("interactive", payload | _sender(user, TEAM), times).get("errors")

    def command(self, user):
        payload = {"command": "/sayso", "team_id": TEAM, "user_id": user, "user_name": user.lower()}
        answer = self._send("slash_commands", payload, 1)
        check_blocks(answer["blocks"], 50)
        assert answer["response_type"] == "ephemeral"
        return Message("", "", answer)

    # Socket Mode

    def ask_to_reconnect(self):
        [old] = self.connections
        old.send(json.dumps({"type": "disconnect", "reason": "refresh_requested"}))
        eventually(lambda: self.connections and old not in self.connections)

    def drop_connections(self):
        """A new one may be there by the time that this returns."""
        for connection in (dropped := set(self.connections)):
            connection.close()
        eventually(lambda: dropped.isdisjoint(self.connections))

    def _send(self, type, payload, times):
        ids = [f"envelope-{next(self._numbers)}" for _ in range(times)]
        connection = eventually(lambda: self.connections[-1:])[0]
        for attempt, id in enumerate(ids):
            connection.send(
                json.dumps({"type": type, "envelope_id": id, "payload": payload, "retry_attempt": attempt})
            )
        eventually(lambda: all(id in self._acks for id in ids))
        return {name: value for id in ids for name, value in self._acks[id].items()}

    def _hold(self, connection):
        if len(self.connections) == MAX_CONNECTIONS:
            return
        connection.send(json.dumps({"type": "hello", "num_connections": len(self.connections) + 1}))
        self.connections.append(connection)
        with suppress(ConnectionClosed):
            for text in connection:
                ack = json.loads(text)
                self._acks[ack["envelope_id"]] = ack.get("payload", {})
        self.connections.remove(connection)

    # The Web API

    def answer(self, method, token, sent):
        with self._lock:
            if token != (APP_TOKEN if method == "apps.connections.open" else BOT_TOKEN):
                raise Declined("invalid_auth")
            self._count(method, None, PER_MINUTE.get(method, 1000), seconds=60)
            if method.startswith("chat."):
                check_blocks(sent["blocks"], 50)
                if len(sent["text"]) > 4000:
                    raise Declined("msg_too_long")
            return getattr(self, "_" + method.replace(".", "_").lower())(sent)

    def _count(self, method, channel, most, *, seconds):
        now = time.monotonic()
        if sum(call == (method, channel) and now - at < seconds for call, at in self._calls) >= most:
            raise TooFast
        self._calls.append(((method, channel), now))

    def _auth_test(self, sent):
        return {"team_id": self.team, "team": "Acme", "user_id": "U000SAYSO"}

    def _apps_connections_open(self, sent):
        return {
            "url": f"ws://127.0.0.1:{self._sockets.socket.getsockname()[1]}/link?ticket={next(self._numbers)}"
        }

    def _chat_postmessage(self, sent):
        channel = sent["channel"]
        if channel.startswith("U"):
            channel = f"D{channel}"
        elif (channel := channel.upper().replace("#", "C000")) not in self.channels:
            raise Declined("channel_not_found")
        self._count("chat.postMessage", channel, 1, seconds=1)
        self.messages.append(
            message := Message(channel, f"1700000000.{next(self._numbers):06}", sent, [sent])
        )
        return {"channel": channel, "ts": message.ts}

    def _chat_update(self, sent):
        for message in self.messages:
            if (message.channel, message.ts) == (sent["channel"], sent["ts"]):
                message.sent = sent
                message.versions.append(sent)
                return {}
        raise Declined("message_not_found")

    def _chat_postephemeral(self, sent):
        self.whispers.append(Message(sent["channel"], "", sent))
        return {}

    def _views_open(self, sent):
        view, made_at = sent["view"], self._triggers.pop(sent["trigger_id"], None)
        if made_at is None or time.monotonic() - made_at > TRIGGER_SECONDS:
            raise Declined("exchanged_trigger_id" if made_at is None else "expired_trigger_id")
        check_blocks(view["blocks"], 100)
        labels = (view[name]["text"] for name in ("title", "submit", "close"))
        if max(map(len, labels)) > 24 or len(view["private_metadata"]) > 3000:
            raise Declined("invalid_arguments")
        self.forms.append(view)
        return {}


def _sender(user, team):
    return {"team": {"id": team}, "user": {"id": user, "username": user.lower(), "team_id": team}}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        slack, body = self.server.slack, self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        if slack.is_down:
            return
        sent = json.loads(body) if "json" in self.headers.get("Content-Type", "") else dict(parse_qsl(body))
        token = self.headers.get("Authorization", "").removeprefix("Bearer ")
        status, answer = (
            slack.failures.pop(0) if slack.failures else 200,
            {"ok": False, "error": "ratelimited"},
        )
        try:
            if status == 200:
                answer = {"ok": True} | slack.answer(self.path.removeprefix("/api/"), token, sent)
        except TooFast:
            status = 429
            slack.declined.append("ratelimited")
        except Declined as error:
            answer["error"] = str(error)
            slack.declined.append(str(error))
        content = json.dumps(answer).encode() if status < 500 else b"<html>Something went wrong</html>"
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.send_header("x-oauth-scopes", slack.scopes)
        if status == 429:
            self.send_header("Retry-After", "30")
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass
