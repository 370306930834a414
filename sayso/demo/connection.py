"""A simulated agent's way to the outside: the REST API, the console and the clock."""

import threading
from typing import Any

import click
import httpx

from core import jsontext
from core.visible_text import one_line

Json = dict[str, Any]

RETRY_SECONDS = 1
LINE_LENGTH = 220


class DemoOver(Exception):
    pass


class Refused(Exception):
    def __init__(self, status: int, problem: Json) -> None:
        super().__init__(problem["detail"])
        self.status = status


class Connection:
    def __init__(self, name: str, http: httpx.Client, over: threading.Event) -> None:
        self.name, self._http, self._over = name, http, over

    def get(self, path: str) -> Json:
        return self._call("GET", path, None, {})

    def post(self, path: str, body: Json | None = None, *, idempotency_key: str = "") -> Json:
        headers = {"Idempotency-Key": idempotency_key} if idempotency_key else {}
        return self._call("POST", path, jsontext.dumps(body or {}), headers)

    def say(self, text: str) -> None:
        """People's reasons and edits pass through here, and must not be able to drive the terminal."""
        click.echo(f"{click.style(f'{self.name:>14}', bold=True)}  {one_line(text, LINE_LENGTH)}")

    def pause(self, seconds: float) -> None:
        if self._over.wait(seconds):
            raise DemoOver

    def _call(self, method: str, path: str, content: str | None, headers: dict[str, str]) -> Json:
        """Every route that an agent uses is safe to repeat, so a lost answer is simply asked for again."""
        self.pause(0)
        while (response := self._send(method, path, content, headers)) is None:
            self.pause(RETRY_SECONDS)
        answer: Json = jsontext.loads(response.text)
        if response.is_error:
            raise Refused(response.status_code, answer)
        return answer

    def _send(
        self, method: str, path: str, content: str | None, headers: dict[str, str]
    ) -> httpx.Response | None:
        try:
            response = self._http.request(method, path, content=content, headers=headers)
        except httpx.TransportError:
            return None
        return None if response.is_server_error else response


def connect(address: str, key: str) -> httpx.Client:
    # Sayso answers to "localhost" whatever its public name is. The address is plain HTTP on this machine,
    # so there is no proxy to use and no certificate to check.
    headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json", "Host": "localhost"}
    return httpx.Client(
        base_url=f"{address}/api/v1", headers=headers, timeout=30, trust_env=False, verify=False
    )
