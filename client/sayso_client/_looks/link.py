"""Where a path really leads. Every edit takes this look, so it reads no more than the path's own parts.

A subject is a path as `paths.Target` takes it, or a JSON pair of them for a source that is copied into a folder.
"""

import json
import stat

from . import Answer
from .paths import OVERWRITE, Target, fixed, has_other_names, is_within, list_replaced, read_status

MAX_PATHS = 20


def measure(subject: str, deadline: float) -> Answer:
    source, path = json.loads(subject) if subject.startswith("[") else (None, subject)
    target = Target(path, deadline)
    matches = list(list_replaced(source, target, deadline)) if source else target.matches
    links = sorted({link for match in matches for link in match.links})
    leaving = [(link, real) for link, real in links if not is_within(real, target.workspace)]
    reached = sorted({match.path for match in matches if match.links})
    paths = () if target.deletes else sorted({match.path for match in matches})
    written = {path: status for path in paths if (status := read_status(path))}
    filled = sum(stat.S_ISREG(status.st_mode) and status.st_size > 0 for status in written.values())
    answer = {
        "leaves": [target.show(path) for path in leaving[0]] if leaving else None,
        "reaches": [target.show(path) for path in reached[:MAX_PATHS]],
        "reaches_more": len(reached) > MAX_PATHS,
        "hard_links": [target.show(path) for path in written if has_other_names(written[path])][:MAX_PATHS],
        "replaces": target.action == OVERWRITE and fixed(filled),
    }
    return {name: value for name, value in answer.items() if value}
