"""The ways in which a part fails. Each yields what it saw go wrong while the part was failing."""

import time

from core.db.deadlines import IDLE_SECONDS
from tests.faults.checks import find_wrong_runs
from tests.support.processes import eventually
from tests.support.services import frozen

# No agent of the load has this run, so stopping it disturbs none of their calls.
SPARE_STOP = "/agents/agent-0/runs/spare/stop"


def kill(part, cluster, load, chance):
    if part.process.poll() is not None:
        yield "it had ended by itself"
    part.kill()
    time.sleep(chance.uniform(0.2, 1))
    part.start()
    if part is cluster.worker:
        part.wait_for_work()


def freeze(web, cluster, load, chance):
    (other,) = (each for each in cluster.webs if each is not web)
    with frozen(web.process):
        stop = load.send_once(other.url, load.person_token, "POST", SPARE_STOP, {})
        if not stop.is_success:
            yield f"the other process answered a stop with {stop.status_code}"
        time.sleep(IDLE_SECONDS)  # So that it wakes to find that its transaction has been ended.


def pause(postgresql, cluster, load, chance):
    with frozen(postgresql.process):
        stop = load.send_once(chance.choice(cluster.webs).url, load.person_token, "POST", SPARE_STOP, {})
        if stop.status_code != 503:
            yield f"a stop was answered with {stop.status_code}"


def fail_over(cluster, load, agents):
    """To a copy in which used approvals are unused. Calls are lost with it, so only wrong runs are faults."""
    first = len(load.stories)
    used = [load.begin(f"used-{number}", "approve", key) for number, key in enumerate(load.agent_keys)]
    with load.running(agents):
        for teller in used:
            teller.submit()
            teller.settle()
        cluster.postgresql.copy_data()
        for teller in used:
            teller.redeem("before-the-failover", teller.arguments)
        load.let_calls_finish()
        cluster.postgresql.fail_over_to_copy()
        try:
            for web in cluster.webs:
                yield from _check_refusals(web, load, used)
        finally:
            cluster.webs[0].run("audit", "restore", "--yes")
        for teller in used:
            teller.redeem("after-the-restore", teller.arguments)
        load.let_calls_finish()
    yield from find_wrong_runs(load.stories[first:])
    fresh = load.begin("after-the-restore", "approve", load.agent_keys[0])
    fresh.tell()
    if any(not teller.story.ran for teller in (*used, fresh)):
        yield "an approved call could not proceed"


def _check_refusals(web, load, used):
    def ask_to_read():
        return load.send_once(web.url, load.person_token, "GET", "/requests?limit=1")

    # A 503 would prove nothing while the process is still reconnecting.
    eventually(lambda: (answer := ask_to_read()).is_success or "sayso audit restore" in answer.text)
    for teller in used:
        body = {"tool": "Bash", "arguments": teller.arguments, "attempt": f"again-at-{web.port}"}
        answer = load.send_once(web.url, teller.key, "POST", f"/requests/{teller.story.id}/redeem", body)
        teller.note_if_allowed(answer.json())
    if web.is_ready():
        yield "/healthz passed on the older copy"
