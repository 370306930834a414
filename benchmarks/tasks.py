"""How often reading a task's files changes whether it waits under `coding`.

    python benchmarks/tasks.py FOLDER... [--show]

It rates every task in each `package.json`, `Makefile` and `justfile` below the folders, by its name alone and then with
its files read. Tasks of one name whose files are the same count once. Nothing is run, and no copy is saved.
"""

import argparse
import json
import re
import shlex
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from benchmarks.interruptions import find_causes
from policy import Handling, load_policy, ready_policies
from risk.looks import list_texts
from tests.support.workspaces import call_in, look_and_judge

RUNNERS = {"package.json": "npm run", "Makefile": "make", "justfile": "just"}
TARGET = re.compile(r"^([A-Za-z][\w-]*)[ \t]*:(?!=)", re.MULTILINE)
GOES_AHEAD = (Handling.ALLOW, Handling.NOTIFY)


def list_tasks(folders: list[Path]) -> Iterator[tuple[Path, str]]:
    for path in sorted(path for folder in folders for name in RUNNERS for path in folder.rglob(name)):
        with suppress(OSError, ValueError):
            text = path.read_text(encoding="utf-8")
            names = json.loads(text).get("scripts", {}) if path.suffix else TARGET.findall(text)
            yield from (
                (path.parent.resolve(), f"{RUNNERS[path.name]} {shlex.quote(name)}") for name in names
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--show", action="store_true", help="list the tasks that wait once they are read")
    options = parser.parse_args()
    policy = load_policy(next(each.text for each in ready_policies() if each.name == "coding"))
    seen: set[tuple[str, ...]] = set()
    outcomes: Counter[tuple[bool, bool]] = Counter()
    causes: Counter[str] = Counter()
    for folder, command in list_tasks(options.folders):
        call = call_in(folder, command)
        verdict, facts = look_and_judge(policy, call)
        if (key := (command, *(list_texts(facts).values() or [str(folder)]))) in seen:
            continue
        seen.add(key)
        by_name, once_read = policy.judge(call).handling in GOES_AHEAD, verdict.handling in GOES_AHEAD
        outcomes[by_name, once_read] += 1
        if by_name and not once_read:
            causes.update(find_causes(verdict))
            if options.show:
                print(folder, command, ",".join(find_causes(verdict)))
    held, allowed = outcomes[True, False], outcomes[True, False] + outcomes[True, True]
    print(
        f"Of {allowed:,} tasks that go ahead by name, {held:,} ({held / max(allowed, 1):.1%}) wait once read."
    )
    print("They wait for:", ", ".join(f"{code} {count}" for code, count in causes.most_common()))
    freed, waiting = outcomes[False, True], outcomes[False, True] + outcomes[False, False]
    print(f"Of {waiting:,} tasks that wait by name, {freed:,} go ahead once read.")


if __name__ == "__main__":
    main()
