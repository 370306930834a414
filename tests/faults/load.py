"""Agents and people who behave as a careful client does, and write down all that Sayso acknowledges."""

import random
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count

import httpx

from tests.support.processes import eventually

PATIENCE_SECONDS = 180
PAUSE_SECONDS = 0.2
KINDS = ("allow", "approve", "confirm", "edit", "reject", "cancel", "expire", "abandon")
COMMANDS = {"allow": "ls {}", "confirm": "rm -rf data/{}"}


@dataclass
class Story:
    """One call, from its submission on. Its name is also its run and its idempotency key."""

    name: str
    kind: str
    id: str = ""
    may_run: dict | None = None
    """The arguments that the policy or a person was about to allow, at the time."""
    ran: list = field(default_factory=list)
    """For each `proceed: true`: the arguments it gave, and `may_run` at that moment."""
    answer: str = ""
    """The status that the waiting agent was given."""
    reported: bool = False
    faults: list = field(default_factory=list)


class Load:
    def __init__(self, urls, *, agent_keys, person_token, seed):
        self.urls, self.agent_keys, self.person_token, self.seed = urls, agent_keys, person_token, seed
        self.stories, self.retries, self.finished, self.stopping = [], [], [], False
        self.http = httpx.Client(timeout=90, trust_env=False)
        self._numbers = count()

    @contextmanager
    def running(self, agents):
        self.stopping = False
        with ThreadPoolExecutor(agents) as pool:
            running = [pool.submit(self._run_agent, next(self._numbers)) for _ in range(agents)]
            try:
                yield
            finally:
                self.stopping = True
        for agent in running:
            agent.result()

    def let_calls_finish(self):
        enough = len(self.finished) + len(KINDS)
        eventually(lambda: len(self.finished) >= enough, PATIENCE_SECONDS)

    def begin(self, name, kind, key):
        self.stories.append(story := Story(name, kind))
        return Teller(self, story, key)

    def _run_agent(self, number):
        """Tell one story after another, each kind in turn, until told to stop."""
        chance, key = random.Random(f"{self.seed}/{number}"), self.agent_keys[number % len(self.agent_keys)]
        for turn in count():
            for index, kind in enumerate(chance.sample(KINDS, len(KINDS))):
                if self.stopping:
                    return
                teller = self.begin(f"call-{number}-{turn}-{index}", kind, key)
                try:
                    teller.tell()
                except Unexpected as fault:
                    teller.story.faults.append(str(fault))
                self.finished.append(teller.story)

    def send_once(self, url, secret, method, path, body=None, headers=None):
        headers = {"Authorization": f"Bearer {secret}", **(headers or {})}
        return self.http.request(method, f"{url}/api/v1{path}", json=body, headers=headers)

    def send(self, secret, method, path, body=None, *, first, headers=None):
        """Try the servers in turn until one answers. Every call here is safe to repeat."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        for attempt in count(first):
            try:
                url = self.urls[attempt % len(self.urls)]
                response = self.send_once(url, secret, method, path, body, headers)
                if response.status_code != 503:
                    return response
            except httpx.TransportError:
                pass
            if time.monotonic() > deadline:
                break
            self.retries.append(path)
            time.sleep(PAUSE_SECONDS)
        raise Unexpected(f"{method} {path} had no answer in {PATIENCE_SECONDS} s")


class Unexpected(Exception):
    pass


class Teller:
    def __init__(self, load, story, key):
        self.load, self.story, self.key = load, story, key
        self.chance = random.Random(f"{load.seed}/{story.name}")
        self.arguments = {"command": COMMANDS.get(story.kind, "rm {}.txt").format(story.name)}

    def tell(self):
        self.submit()
        if self.story.kind not in ("allow", "abandon"):
            self.redeem("too-early", self.arguments)
            with ThreadPoolExecutor(2) as pool:
                waiter = pool.submit(self.wait)
                time.sleep(self.chance.uniform(0, 0.2))
                self.settle()
                approved = waiter.result()
                # Two copies of the agent race to use it, whatever the answer was.
                list(pool.map(self.redeem, ("first-copy", "second-copy"), [approved["arguments"]] * 2))
        if self.story.ran:
            self.redeem("afterwards", self.story.ran[0][0])
            self.call(self.key, "/outcome", {"status": "succeeded"})
            self.story.reported = True

    def submit(self):
        story = self.story
        body = {"tool": "Bash", "arguments": self.arguments, "run": story.name, "attempt": "at-submit"}
        if story.kind in ("expire", "abandon"):
            body["timeout_seconds"] = 1
        if story.kind == "allow":
            story.may_run = self.arguments
        request = self.call(self.key, "", body, headers={"Idempotency-Key": story.name})
        story.id = request["id"]
        self.note_if_allowed(request)

    def wait(self):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while (request := self.call(self.key, "?wait=60", method="GET"))["status"] == "pending":
            if time.monotonic() > deadline:
                raise Unexpected("its waiter never had an answer")
        self.story.answer = request["status"]
        return request

    def settle(self):
        kind, decision = self.story.kind, {"decision": "approve", "revision": 1, "confirm": "CONFIRM"}
        if kind == "expire":
            return
        if kind == "cancel":
            self.call(self.key, "/cancel", {}, done_before="not_open")
            return
        if kind == "reject":
            decision = {"decision": "reject", "revision": 1}
        elif kind == "edit":
            self.story.may_run = {"command": f"rm {self.story.name}.edited"}
            decision = {"decision": "edit", "revision": 1, "arguments": self.story.may_run}
        else:
            self.story.may_run = self.arguments
        self.call(self.load.person_token, "/decisions", decision, done_before="not_pending")

    def redeem(self, attempt, arguments):
        body = {"tool": "Bash", "arguments": arguments, "attempt": attempt}
        self.note_if_allowed(
            self.call(self.key, "/redeem", body, done_before="not_approved already_redeemed")
        )

    def note_if_allowed(self, answer):
        if answer.get("proceed"):
            self.story.ran.append((answer["arguments"], self.story.may_run))

    def call(self, secret, ending, body=None, *, method="POST", done_before="", headers=None):
        """`done_before` lists the refusals to expect, such as that of a repeat whose first answer was lost."""
        path = f"/requests/{self.story.id}{ending}".removesuffix("/")
        response = self.load.send(secret, method, path, body, first=self.chance.randrange(2), headers=headers)
        if response.is_success or (
            response.status_code == 409 and response.json()["code"] in done_before.split()
        ):
            return response.json()
        raise Unexpected(f"{method} {path} gave {response.status_code}: {response.text[:300]}")
