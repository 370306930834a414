from core.db import lockstep
from core.db.lockstep import Job, Left


def run(*works):
    jobs = [Job(work) for work in works]
    lockstep.run(jobs)
    return jobs


def together(*works):
    """As the server does it: whatever leaves the batch starts afresh, alone."""
    jobs = run(*works)
    return [
        work() if isinstance(job.error, Left) else job.result() for work, job in zip(works, jobs, strict=True)
    ]
