"""A mail server and an HTTP receiver on loopback, which keep what they are sent."""

import email
import email.policy
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from aiosmtpd.controller import Controller

from tests.support.processes import PATIENCE_SECONDS, free_port

HANG = "hang"


class MailServer:
    """Answers each message with the next of `answers`, and accepts it once they run out."""

    def __init__(self, **options):
        self.messages, self.answers, self.unknown = [], [], set()
        self.port = free_port()
        self._controller = Controller(
            self,
            "127.0.0.1",
            self.port,
            ready_timeout=PATIENCE_SECONDS,
            server_hostname="mail.test",
            **options,
        )

    def __enter__(self):
        self._controller.start()
        return self

    def __exit__(self, *_):
        self._controller.stop()

    async def handle_RCPT(self, server, session, envelope, address, options):  # noqa: N802
        if address in self.unknown:
            return "550 No such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        if self.answers:
            return self.answers.pop(0)
        self.messages.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"

    def to(self, name):
        return [message for message in self.messages if message["To"] == f"{name}@example.com"]

    def subjects(self, name):
        return [message["Subject"].removeprefix("[Sayso] ") for message in self.to(name)]

    def recipients(self):
        return sorted(message["To"].partition("@")[0] for message in self.messages)


def text_of(message, subtype="plain"):
    return message.get_body((subtype,)).get_content()


class Post(NamedTuple):
    path: str
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Receiver:
    """Answers each post with the next of `answers` (a status, a status and headers, or HANG), and then with 200."""

    def __init__(self, *answers, tls=None):
        self.posts, self.answers = [], list(answers)
        self._closing = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.receiver = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.port = self._server.server_port
        self.url = f"http://127.0.0.1:{self.port}/hook"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()

    def types(self):
        return [post.json["type"] for post in self.posts]

    def titles(self):
        return [post.json["title"] for post in self.posts]

    def answer(self, post):
        answer = self.answers.pop(0) if self.answers else 200
        self.posts.append(post)
        if answer == HANG:
            self._closing.wait(2 * PATIENCE_SECONDS)
        return answer


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        status = self.server.receiver.answer(Post(self.path, dict(self.headers), body))
        status, headers = status if isinstance(status, tuple) else (status, {})
        if status != HANG:
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.send_header("Location", "/elsewhere")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)  # As a careless receiver's error page would.

    def log_message(self, *_):
        pass
