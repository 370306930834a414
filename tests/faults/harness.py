import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass, field

from tests.faults.checks import find_faults
from tests.faults.cluster import start_cluster
from tests.faults.load import PATIENCE_SECONDS, Load
from tests.support.processes import eventually

OPEN_REQUESTS = "SELECT 1 FROM approvals_approvalrequest WHERE status IN ('pending', 'approved') LIMIT 1"


@dataclass
class Report:
    killed: list = field(default_factory=list)
    calls: Counter = field(default_factory=Counter)
    retries: int = 0
    verdicts: list = field(default_factory=list)
    faults: list = field(default_factory=list)


def run_faults(folder, *, seed, rounds, agents, say=print):
    """The seed fixes the calls and the order of the kills. Where each kill lands is up to the scheduler."""
    report = Report()
    with start_cluster(folder) as cluster:
        web = cluster.webs[0]
        keys = [web.add_agent(f"agent-{number}") for number in range(2)]
        token = web.add_person("supervisor", "supervisor")
        load = Load([each.url for each in cluster.webs], agent_keys=keys, person_token=token, seed=seed)
        with closing(load.http), ThreadPoolExecutor(agents) as pool:
            running = [pool.submit(load.run_agent, number) for number in range(agents)]
            try:
                _kill_in_turn(cluster, load, random.Random(seed), rounds, report, say)
            finally:
                load.stopping = True
        for agent in running:
            agent.result()
        with suppress(AssertionError):  # The checks name whatever the worker has left open.
            eventually(lambda: not cluster.query(OPEN_REQUESTS))
        report.calls, report.retries = Counter(story.kind for story in load.stories), len(load.retries)
        report.faults += find_faults(load.stories, cluster.read_requests())
        _verify(web, report)
    return report


def _kill_in_turn(cluster, load, chance, rounds, report, say):
    def let_calls_finish():
        enough = len(load.finished) + 8
        eventually(lambda: len(load.finished) >= enough, PATIENCE_SECONDS)

    for _ in range(rounds):
        for name, part in chance.sample(list(cluster.parts.items()), len(cluster.parts)):
            let_calls_finish()
            time.sleep(chance.uniform(0, 0.3))
            say(f"kill -9 {name}, after {len(load.finished)} calls")
            if part.process.poll() is not None:
                report.faults.append(f"{name} had ended by itself")
            part.kill()
            report.killed.append(name)
            time.sleep(chance.uniform(0.2, 1))
            part.start()
            if part is cluster.worker:
                part.wait_for_work()
    let_calls_finish()


def _verify(web, report):
    """The live log, and then an export of it as an auditor would: both replay every request."""
    key = web.run("audit", "key").stdout.strip()
    web.run("audit", "export", "evidence.zip")
    for arguments in ((), ("evidence.zip", "--key", key)):
        done = web.run("audit", "verify", *arguments, check=False)
        report.verdicts.append(done.stdout.partition("\n")[0])
        if done.returncode:
            report.faults.append(done.stderr.strip())
