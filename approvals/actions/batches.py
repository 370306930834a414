"""The writes of calls that are served in lockstep share one transaction, and one query of each kind.

A commit, with its sync and its turn at the log's head, costs more than the write in it. A batch never waits for a
person's or an agent's lock, and never commits part of a write. What it cannot do is handed back, to run alone.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from typing import Any, cast

from accounts.locks import lock_those_free
from audit import log
from core.db import lockstep
from core.db.lockstep import Job, Result
from core.errors import Refusal


@dataclass(frozen=True, eq=False, slots=True)
class _Write:
    change: Callable[[], Any]
    agent_id: int
    people: Collection[int]
    caller: Job[Any] | None


class _Failed(Exception):
    def __init__(self, jobs: dict[_Write, Job[Any]]) -> None:
        self.jobs = jobs


def write(change: Callable[[], Result], *, agent_id: int, people: Collection[int] = ()) -> Result:
    """Run `change` in a `log.transaction()`, and return its result once that has committed.

    It may lock only this agent and these people. It may be rolled back and run again, so it must leave what it was
    given as it found it.
    """
    own = _Write(change, agent_id, people, lockstep.get_job())
    is_nested = lockstep.get_database().in_atomic_block
    if not is_nested and (job := lockstep.together(_write_batch, own, last=True)):
        if _may_commit(job):
            lockstep.stay()
        return cast(Result, job.result())
    with log.transaction():  # A caller in lockstep leaves here, and comes back on a thread of its own.
        return change()


def _write_batch(batch: list[_Write]) -> list[Job[Any] | None]:
    """None for each that is handed back. If the commit fails, it may have gone through, so nothing is run again."""
    trying = batch
    while trying:
        people, agents = {id for each in trying for id in each.people}, {each.agent_id for each in trying}
        try:
            with log.transaction(), lock_those_free(people, agents) as held:
                jobs = _run([each for each in trying if held.covers(each.people, each.agent_id)])
            return [jobs.get(each) for each in batch]
        except _Failed as failed:
            if len(batch) == 1:
                return [*failed.jobs.values()]
            # Each may have failed only because of another's change, which has now been rolled back.
            # Its agent's other writes go with it, so that one agent costs the rest one more try at most.
            refused = {each.agent_id for each in failed.jobs}
            trying = [each for each in trying if each.agent_id not in refused]
    return [None] * len(batch)


def _run(writes: list[_Write]) -> dict[_Write, Job[Any]]:
    jobs: dict[_Write, Job[Any]] = {}
    for wave in _split_by_agent(writes):
        jobs |= {each: Job(partial(log.keep_in_a_row, each.change), payer=each.caller) for each in wave}
        lockstep.run(jobs[each] for each in wave)
        if failed := {each: jobs[each] for each in wave if not _may_commit(jobs[each])}:
            raise _Failed(failed)
    return jobs


def _split_by_agent(writes: list[_Write]) -> Collection[list[_Write]]:
    """Every agent's first write, then every agent's second. Each must see those of its agent that came before it."""
    waves, earlier = defaultdict(list), Counter[int]()
    for each in writes:
        waves[earlier[each.agent_id]].append(each)
        earlier[each.agent_id] += 1
    return waves.values()


def _may_commit(job: Job[Any]) -> bool:
    return job.error is None or (isinstance(job.error, Refusal) and job.error.commits)
