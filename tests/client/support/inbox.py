"""One agent on a real server, and the person who answers it."""

import sys
from dataclasses import dataclass
from pathlib import Path

import httpx
import simplejson
from sayso_client import Gate

from tests.support.processes import eventually

PROGRAM = str(Path(sys.executable).with_name("sayso-client"))


@dataclass
class Inbox:
    url: str
    agent: str
    key: str
    token: str
    http: httpx.Client

    def gate(self, **options):
        return Gate(self.url, self.key, **options)

    def requests(self, status=None):
        """Oldest first."""
        query = f"agent={self.agent}" + (f"&status={status}" if status else "")
        return sorted(
            self.call("GET", f"/requests?{query}")["results"], key=lambda found: found["created_at"]
        )

    def pending(self):
        return self.all_pending(1)[0]

    def all_pending(self, count):
        return eventually(lambda: found if len(found := self.requests("pending")) == count else None)

    def statuses(self):
        return [request["status"] for request in self.requests()]

    def outcomes(self):
        return [(request["outcome"] or {}).get("status") for request in self.requests()]

    def approve(self, request=None, **more):
        return self._decide(request, decision="approve", confirm="CONFIRM", **more)

    def reject(self, reason="Not today.", request=None):
        return self._decide(request, decision="reject", reason=reason)

    def edit(self, arguments, request=None):
        return self._decide(request, decision="edit", arguments=arguments, confirm="CONFIRM")

    def send_back(self, text):
        request = self.pending()
        return self.call(
            "POST", f"/requests/{request['id']}/ask", {"text": text, "revision": request["revision"]}
        )

    def questions(self, status=""):
        """Newest first."""
        return self.call("GET", f"/questions?agent={self.agent}&status={status}")["results"]

    def pending_question(self):
        [question] = eventually(lambda: self.questions("pending"))
        return question

    def answer(self, text):
        return self.call("POST", f"/questions/{self.pending_question()['id']}/answer", {"text": text})

    def stop(self, run):
        self.call("POST", f"/agents/{self.agent}/runs/{run}/stop", {"reason": "Enough."})

    def steer(self, run, text):
        self.call("POST", f"/agents/{self.agent}/runs/{run}/steer", {"text": text})

    def call(self, method, path, body=None):
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}
        content = None if body is None else simplejson.dumps(body)
        response = self.http.request(method, f"{self.url}/api/v1{path}", content=content, headers=headers)
        assert response.is_success, response.text
        return simplejson.loads(response.text, use_decimal=True)

    def _decide(self, request, **decision):
        request = request or self.pending()
        return self.call(
            "POST", f"/requests/{request['id']}/decisions", {"revision": request["revision"], **decision}
        )
