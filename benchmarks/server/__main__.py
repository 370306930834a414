import argparse
import os
import platform
import shutil
import sys
import time
import traceback

import uvloop

from benchmarks.server import calls, crowd, growth, hook_cost, storage, waking
from benchmarks.server.options import Options
from benchmarks.server.targets import Target, print_table

DATABASES = ("sqlite", "postgresql")
# Each prints its own figures, and returns those that have a target.
PARTS = {
    "calls": calls.compare_rates,
    "waking": waking.compare_wake_times,
    "crowd": crowd.compare_idle_with_crowded,
    "hook": hook_cost.compare_with_interpreter,
    "storage": storage.measure_calls,
    "growth": growth.compare_short_with_long,
}


def read_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/benchmark", description="Measures a running Sayso on loopback."
    )
    add = parser.add_argument
    add("--database", choices=DATABASES, action="append", help="default: both")
    add("--only", choices=PARTS, action="append", help="default: every part")
    add("--rounds", type=int, default=5, help="turns for each side of a comparison (default: %(default)s)")
    add("--waiters", type=int, default=5000, help="agents in the crowd (default: %(default)s)")
    add("--history", type=int, default=100_000, help="past requests in a long history (default: %(default)s)")
    add(
        "--tracekit",
        default=shutil.which("tracekit"),
        metavar="PROGRAM",
        help="the `tracekit` command, to time it too (default: the one on PATH, if any)",
    )
    return parser.parse_args()


def main() -> int:
    given = read_arguments()
    databases, failed = given.database or DATABASES, []
    figures: dict[tuple[Target, str], float] = {}
    print(f"Python {platform.python_version()} at {os.path.realpath(sys.executable)}, {os.cpu_count()} cores")
    for database in databases:
        options = Options(database, given.rounds, given.waiters, given.history, given.tracekit)
        for part in given.only or PARTS:
            print(f"\n== {part} on {database}, load average {os.getloadavg()[0]:.1f}")
            started = time.monotonic()
            try:
                figures |= {(target, database): figure for target, figure in uvloop.run(PARTS[part](options))}
            except (Exception, SystemExit):
                traceback.print_exc()
                failed.append(f"{part} on {database}")
            print(f"({time.monotonic() - started:.0f} s)")
    print_table(figures, databases)
    if failed:
        print(f"\nFailed: {', '.join(failed)}")
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main())
