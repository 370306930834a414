from functools import partial

import pytest
from django.db import transaction

from accounts.models import Team
from core.db import lockstep, rows
from core.db.lockstep import Job, Left, Lockstep

pytestmark = pytest.mark.usefixtures("db")


class Doubler(list):
    __hash__ = object.__hash__

    def __call__(self, numbers):
        self.append(numbers)
        return [2 * each for each in numbers]


def results(*works):
    jobs = [Job(work) for work in works]
    lockstep.run(jobs)
    return [job.result() for job in jobs]


def test_the_last_step_waits_for_the_slowest_job():
    early, last = Doubler(), Doubler()

    def work(number, steps):
        for _ in range(steps):
            number = lockstep.together(early, number, kind="early")
        return lockstep.together(last, number, last=True)

    assert results(partial(work, 1, 0), partial(work, 3, 1), partial(work, 5, 2)) == [2, 12, 40]
    assert (early, last) == ([[3, 5], [10]], [[1, 6, 20]])


def test_a_savepoint_rolls_back_only_its_own_job():
    def add(name, *, fail):
        with transaction.atomic():
            rows.insert(Team(name=name))
            transaction.set_rollback(fail)

    with transaction.atomic():
        results(partial(add, "lost", fail=True), partial(add, "kept", fail=False))
    assert list(Team.objects.values_list("name", flat=True)) == ["kept"]


def test_withdrawn_jobs_take_no_last_step_but_the_one_that_is_running_does():
    step, commit = Lockstep(), Doubler()

    def slow():
        step.withdraw()
        return lockstep.together(commit, 2, last=True)

    waiting, running = Job(partial(lockstep.together, commit, 1, last=True)), Job(slow)
    step.start(waiting)
    step.start(running)
    step.finish()
    assert (type(waiting.error), running.result(), commit) == (Left, 4, [[2]])


def test_a_withdrawn_job_does_no_more_work():
    step, query, worked = Lockstep(), Doubler(), []

    def work(number):
        worked.append(lockstep.together(query, number))
        step.withdraw()

    for job in (jobs := [Job(partial(work, 1)), Job(partial(work, 2))]):
        step.start(job)
    step.finish()
    assert (worked, type(jobs[1].error)) == ([2], Left)


def test_nothing_is_withdrawn_once_the_last_step_has_begun():
    step = Lockstep()

    def commit(items):
        step.withdraw()
        return items

    step.start(job := Job(partial(lockstep.together, commit, "done", last=True)))
    step.finish()
    assert (job.is_withdrawn, job.result()) == (False, "done")


def test_a_job_that_has_committed_cannot_leave():
    def work():
        lockstep.stay()
        lockstep.leave()
        return "stayed"

    assert results(work) == ["stayed"]
    with pytest.raises(Left):
        results(lockstep.leave)


def test_shared_queries_find_what_each_would_alone():
    Team.objects.bulk_create(Team(name=name) for name in ("b", "d", "a", "c"))
    condition = "name >= %s ORDER BY name DESC LIMIT %s"
    asked = [("a", 9), ("z", 9), ("d", 9), ("a", 2), ("a", 9), ("' OR %s", 1)]
    works = [partial(rows.select, Team, condition, *each) for each in asked]
    assert results(*works) == [work() for work in works]
    assert [len(work()) for work in works] == [4, 0, 1, 2, 4, 1]
