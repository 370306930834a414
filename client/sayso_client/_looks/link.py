"""Where a path really leads. Every edit takes this look, so it reads no more than the path's own parts."""

import stat

from . import Answer
from .paths import OVERWRITE, Target, fixed, is_within, read_status

MAX_PATHS = 20


def measure(subject: str, deadline: float) -> Answer:
    target = Target(subject, deadline)
    links = sorted({link for match in target.matches for link in match.links})
    leaving = [(link, real) for link, real in links if not is_within(real, target.workspace)]
    reached = sorted({match.path for match in target.matches if match.is_indirect})
    answer = {
        "leaves": [target.show(path) for path in leaving[0]] if leaving else None,
        "reaches": [target.show(path) for path in reached[:MAX_PATHS]],
        "reaches_more": len(reached) > MAX_PATHS,
        "replaces": target.action == OVERWRITE and fixed(sum(map(_holds_something, target.paths))),
    }
    return {name: value for name, value in answer.items() if value}


def _holds_something(path: str) -> bool:
    status = read_status(path)
    return status is not None and stat.S_ISREG(status.st_mode) and status.st_size > 0
