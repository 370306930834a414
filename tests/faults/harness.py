import random
import time
from collections import Counter
from contextlib import closing, suppress
from dataclasses import dataclass, field

from tests.faults import outages
from tests.faults.checks import find_faults
from tests.faults.cluster import start_cluster
from tests.faults.load import Load
from tests.support.processes import eventually

OPEN_REQUESTS = "SELECT 1 FROM approvals_approvalrequest WHERE status IN ('pending', 'approved') LIMIT 1"


@dataclass
class Report:
    outages: list = field(default_factory=list)
    calls: Counter = field(default_factory=Counter)
    retries: int = 0
    verdicts: list = field(default_factory=list)
    faults: list = field(default_factory=list)


def run_faults(folder, *, seed, rounds, agents, say=print):
    """The seed fixes the calls and the order of the outages. Where each one lands is up to the scheduler."""
    report, chance = Report(), random.Random(seed)

    def undergo(name, outage):
        say(f"{name}, after {len(load.finished)} calls")
        report.outages.append(name)
        report.faults += [f"{name}: {fault}" for fault in outage]

    with start_cluster(folder) as cluster:
        web = cluster.webs[0]
        keys = [web.add_agent(f"agent-{number}") for number in range(2)]
        token = web.add_person("supervisor", "supervisor")
        load = Load([each.url for each in cluster.webs], agent_keys=keys, person_token=token, seed=seed)
        with closing(load.http):
            with load.running(agents):
                for outage, name in (step for _ in range(rounds) for step in _plan_round(cluster, chance)):
                    load.let_calls_finish()
                    time.sleep(chance.uniform(0, 0.3))
                    undergo(f"{outage.__name__} {name}", outage(cluster.parts[name], cluster, load, chance))
                load.let_calls_finish()
            with suppress(AssertionError):  # The checks name whatever the worker has left open.
                eventually(lambda: not cluster.query(OPEN_REQUESTS))
            report.faults += find_faults(load.stories, cluster.read_requests())
            undergo("fail over to an older copy", outages.fail_over(cluster, load, agents))
        report.calls, report.retries = Counter(story.kind for story in load.stories), len(load.retries)
        _verify(web, report)
    return report


def _plan_round(cluster, chance):
    steps = [(outages.kill, name) for name in cluster.parts]
    steps += [(outages.freeze, chance.choice(["web 1", "web 2"])), (outages.pause, "PostgreSQL")]
    return chance.sample(steps, len(steps))


def _verify(web, report):
    """The live log, and then an export of it as an auditor would: both replay every request."""
    key = web.run("audit", "key").stdout.strip()
    web.run("audit", "export", "evidence.zip")
    for arguments in ((), ("evidence.zip", "--key", key)):
        done = web.run("audit", "verify", *arguments, check=False)
        report.verdicts.append(done.stdout.partition("\n")[0])
        if done.returncode:
            report.faults.append(done.stderr.strip())
